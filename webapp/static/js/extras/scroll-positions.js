/** Where the reader was in each ask, for when they come back to it. */

import { all, maybe, one } from "../dom.js";
import { overflows } from "../scrolling.js";

const main = one(document, "main");
/** Not in pixels, since rows that have never been on screen have only a guessed height. */
const MARKS = ":is(.reading, .block-group) > :not(.comment, .comment-button, .picker-hint), .reading .line";
/** @type {Map<string, {index: number, top: number, folded: boolean[]}>} */
const positions = new Map();

/** @param {string} id the ask on show */
export function savePosition(id) {
  const pane = [maybe(main, ".reading"), main].find((each) => each?.scrollTop);
  const marks = all(main, MARKS);
  const shown = marks.filter((mark) => !mark.matches(".diff:not([open]) .line"));
  const mark = pane && shown[Math.max(0, firstBelow(shown, pane.getBoundingClientRect().top) - 1)];
  const folded = all(main, ".reading .diff").map((diff) => !diff.hasAttribute("open"));
  positions.set(id, { index: mark ? marks.indexOf(mark) : -1, top: mark?.getBoundingClientRect().top ?? 0, folded });
}

/** @param {string} id */
export function restorePosition(id) {
  const position = positions.get(id);
  if (!position) return;
  for (const [index, diff] of all(main, ".reading .diff").entries())
    diff.toggleAttribute("open", !position.folded[index]);
  const mark = all(main, MARKS)[position.index];
  mark?.scrollIntoView();
  if (mark) [one(main, ".reading"), main].find(overflows)?.scrollBy(0, mark.getBoundingClientRect().top - position.top);
}

/** A binary search, since measuring a row lays out its part of the diff. @param {HTMLElement[]} units @param {number} top */
export function firstBelow(units, top) {
  let [low, high] = [0, units.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((units[middle]?.getBoundingClientRect().top ?? 0) < top) low = middle + 1;
    else high = middle;
  }
  return low;
}
