/** Where in an ask's context a comment is: from a selection to what a comment says of it, and back. */

import { all } from "../dom.js";

/**
 * @typedef {object} Comment
 * @property {string} text
 * @property {string} quote
 * @property {string} [file]
 * @property {"old" | "new"} [side]
 * @property {number} [startLine]
 * @property {number} [endLine]
 * @property {number[]} anchor [diff, first row, last row], or for a passage [block, offset, block, offset]
 */

export const INSERTED_UI = ".comment, .comment-button, .picker-hint, .contents, askd-diagram summary";
export const UNITS = "p, li, .heading, pre, tr, .line, .card, .node";
const MAX_QUOTE_LENGTH = 100_000;

/** @param {Node} node */
export const elementOf = (node) => (node instanceof Element ? node : node.parentElement);

/** @param {HTMLElement} reading */
const blocksOf = (reading) =>
  all(reading, `:scope > :not(${INSERTED_UI}, .block-group), .block-group > :not(${INSERTED_UI})`);

/** The agent's text under `root`, without what commenting has added. @param {Node} root */
function textsIn(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  return texts.filter((text) => !text.parentElement?.closest(INSERTED_UI));
}

/** A hidden character is quoted as itself, not as the page spells it. @param {Text} text */
function raw(text, from = 0, to = text.length) {
  if (!text.parentElement?.matches(".invisible")) return text.data.slice(from, to);
  return String.fromCodePoint(Number.parseInt(text.data.slice(3), 16));
}

/** @param {string} quote */
const bounded = (quote) => [...quote].slice(0, MAX_QUOTE_LENGTH).join("");

/** The rows of one side: the new one, unless only the old one was changed. @param {HTMLElement[]} rows */
function oneSide(rows) {
  const has = (/** @type {string} */ kind) => rows.some((row) => row.matches(kind));
  const isOld = has(".removed") && !has(".added");
  const code = rows.filter((row) => row.matches(isOld ? ".removed, .context" : ".added, .context"));
  /** @type {Comment["side"]} */
  const side = isOld ? "old" : "new";
  return code.length ? { rows: code, side } : { rows };
}

/**
 * A blank comment on the rows of a diff from one to another.
 * @param {HTMLElement} reading @param {HTMLElement} one @param {HTMLElement} other
 * @returns {Comment | null} none unless both are rows of one file
 */
export function commentOnRows(reading, one, other) {
  const diff = /** @type {HTMLElement | null} */ (one.closest(".diff"));
  const every = diff ? all(diff, ".line") : [];
  const ends = [every.indexOf(one), every.indexOf(other)];
  if (!diff || ends.includes(-1)) return null;
  const [first, last] = [Math.min(...ends), Math.max(...ends)];
  const { rows, side } = oneSide(every.slice(first, last + 1));
  const numbers = rows.flatMap((row) => (side && row.dataset[side] ? Number(row.dataset[side]) : []));
  numbers.sort((a, b) => a - b); // a model's hunks may be out of order
  const lines = rows.map((row) => textsIn(row).reduce((line, text) => line + raw(text), ""));
  return {
    text: "",
    quote: bounded(lines.join("\n")),
    file: diff.dataset.path || undefined,
    side,
    startLine: numbers[0],
    endLine: numbers.at(-1),
    anchor: [all(reading, ".diff").indexOf(diff), first, last],
  };
}

/** The end of a range of rows that stays when the range is taken to row `to`. @param {number[]} ends @param {number} to */
export const fixedEnd = ([first = 0, last = 0], to) => (to < first ? last : first);

/** Every row of the diff that a comment is on; none for a passage. @param {HTMLElement} reading @param {Comment} comment */
export function rowsAround(reading, { anchor }) {
  const diff = anchor.length === 3 && all(reading, ".diff")[anchor[0] ?? 0];
  return diff ? all(diff, ".line") : [];
}

/**
 * A blank comment on what `range` covers of the context.
 * @param {HTMLElement} reading @param {Range} range
 * @returns {Comment | null}
 */
export function commentOnRange(reading, range) {
  const parts = blocksOf(reading).flatMap((block, index) => {
    let offset = 0;
    return (range.intersectsNode(block) ? textsIn(block) : []).flatMap((text) => {
      offset += text.length;
      const from = text === range.startContainer ? range.startOffset : 0;
      const to = text === range.endContainer ? range.endOffset : text.length;
      const unit = /** @type {HTMLElement} */ (text.parentElement?.closest(`td, th, ${UNITS}`) ?? block);
      const isIn = from < to && range.comparePoint(text, from) === 0;
      return isIn ? { words: raw(text, from, to), unit, index, at: offset - text.length, from, to } : [];
    });
  });
  const [first, last] = [parts[0], parts.at(-1)];
  if (!first || !last) return null;
  const inDiff = commentOnRows(reading, (parts.find(({ unit }) => !unit.matches(".diff")) ?? first).unit, last.unit);
  if (inDiff) return inDiff;
  const pieces = parts.map(({ words, unit }, index) => {
    const before = parts[index - 1];
    const isBreak = before && before.unit !== unit && !before.words.endsWith("\n") && !words.startsWith("\n");
    return isBreak ? `\n${words}` : words;
  });
  const quote = bounded(pieces.join("").replace(/^\n+|\n+$/g, ""));
  const anchor = [first.index, first.at + first.from, last.index, last.at + last.to];
  return quote.trim() ? { text: "", quote, anchor } : null;
}

/** @param {HTMLElement | undefined} block @param {number} offset @returns {[Node, number] | null} */
function pointIn(block, offset) {
  let left = offset;
  for (const text of block ? textsIn(block) : []) {
    if (left <= text.length) return [text, left];
    left -= text.length;
  }
  return block ? [block, block.childNodes.length] : null;
}

/**
 * Where a comment belongs: the rows or the range that it is on, and what it goes after.
 * @param {HTMLElement} reading @param {Comment} comment
 * @returns {{rows?: HTMLElement[], range?: Range, after?: Element | null}}
 */
export function locate(reading, comment) {
  const [start = 0, from = 0, end = 0, to] = comment.anchor;
  if (to === undefined) {
    const rows = rowsAround(reading, comment).slice(from, end + 1);
    return { rows: oneSide(rows).rows, after: rows.at(-1) };
  }
  const blocks = blocksOf(reading);
  const [first, last] = [pointIn(blocks[start], from), pointIn(blocks[end], to)];
  if (!first || !last) return {};
  const range = new Range();
  range.setStart(...first);
  range.setEnd(...last);
  return { range, after: elementOf(last[0])?.closest("li:not(.tree li)") ?? blocks[end] };
}
