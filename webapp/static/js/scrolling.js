/** Scrolling what is being read, wherever the focus is. */

import { all, closest, isTextBox, one } from "./dom.js";

const main = one(document, "main");
const LINE = 48;
const PAGE = 0.85; // of the pane, which leaves room for what sticks to its edges
let animationFrame = 0;

/** @param {Element | null} pane */
export const overflows = (pane) =>
  Boolean(pane && pane.scrollHeight > pane.clientHeight + 1 && getComputedStyle(pane).overflowY === "auto");

/** The context if there is more of it, or else whatever there is more of. */
export const paneToScroll = () => [...all(main, ".reading, .answer, .page-body"), main].find(overflows);

/** @param {KeyboardEvent} event @param {string} key */
export function scrollByKey(event, key) {
  if (!/^( |Page.*|Home|End|Arrow(Up|Down))$/.test(key) || (event.shiftKey && key !== " ")) return false;
  const target = /** @type {Element} */ (event.target);
  if (isTextBox(target) && (!key.startsWith("Page") || target.matches("select") || overflows(target))) return false;
  if (key === " " && closest(event, "button:not([name=q0]), summary, input")) return false;
  // From inside a list that scrolls, the browser scrolls that list.
  const isInList = closest(event, ".options, [data-filter], .answer[tabindex]") && overflows(closest(event, ".answer"));
  const pane = !isInList && !closest(event, ".list, .reading, .routing, .page-body") && paneToScroll();
  if (!pane) return false;
  const distance = key.startsWith("Arrow") ? LINE : /Home|End/.test(key) ? pane.scrollHeight : pane.clientHeight * PAGE;
  cancelAnimationFrame(animationFrame);
  pane.scrollBy(0, event.shiftKey || /Up|Home/.test(key) ? -distance : distance);
  if (key === "End") scrollToEnd(pane, 5);
  return true;
}

/** The end moves as guessed heights give way to real ones. @param {Element} pane @param {number} frames */
function scrollToEnd(pane, frames) {
  animationFrame = requestAnimationFrame(() => {
    pane.scrollTo(0, pane.scrollHeight);
    if (frames) scrollToEnd(pane, frames - 1);
  });
}
