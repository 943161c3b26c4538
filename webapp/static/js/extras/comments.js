/** Comments on the context: making them, and showing them in place and beside the form. */

import { all, closest, maybe, one, parse } from "../dom.js";
import { t } from "../i18n.js";
import { addStyles } from "../lazy.js";
import { commentOnRange, commentOnRows, elementOf, fixedEnd, INSERTED_UI, locate, rowsAround } from "./anchors.js";
import { pick } from "./picker.js";

/** @typedef {import("../form.js").AskForm} AskForm */
/** @typedef {import("./anchors.js").Comment} Comment */

const MAX_COMMENTS = 500;
const GUTTER_PAST_TEXT = 24; // the sign counts as part of the gutter
await addStyles("comments");

/** What is on the page for each comment. @type {Map<Comment, {card: HTMLElement} & ReturnType<typeof locate>>} */
const placed = new Map();
let stopPicking = () => {};
/** Of the comment last worked on, which Shift extends. A draft from elsewhere replaces the comment itself. */
let lastAnchor = "";

/** @param {AskForm} form */
const readingOf = (form) => maybe(form.element.closest(".ask") ?? form.element, ".reading");

/** @param {string} name */
const cloneTemplate = (name) => parse(one(document, `[data-template=${name}]`).innerHTML);

/** @param {string} tag @param {string} className @param {string} textContent */
const make = (tag, className, textContent) =>
  Object.assign(document.createElement(tag), { className, textContent, dir: "auto" });

/** @param {Comment} comment */
function locationOf({ file, side, startLine, endLine, quote }) {
  const lines = startLine === endLine ? startLine : `${startLine}–${endLine}`;
  const words = [...quote.slice(0, 400).trim().replace(/\s+/g, " ")];
  const place = [file, lines].filter(Boolean).join(":") || `“${words.slice(0, 60).join("")}${words[60] ? "…" : ""}”`;
  return side === "old" ? `${place} (${t("comments.old")})` : place;
}

/**
 * Make the page show these comments, leaving alone those that it already shows.
 * @param {HTMLElement} reading @param {Comment[]} comments @param {(comment: Comment) => HTMLElement} cardFor
 */
function showCards(reading, comments, cardFor) {
  for (const [comment, { card, rows }] of placed) {
    if (comments.includes(comment) && reading.contains(card)) continue;
    placed.delete(comment);
    card.remove();
    for (const row of rows ?? []) row.classList.remove("commented");
  }
  for (const comment of comments.filter((each) => !placed.has(each))) {
    const [card, where] = [cardFor(comment), locate(reading, comment)];
    let after = where.after;
    while (after?.nextElementSibling?.matches(".comment")) after = after.nextElementSibling;
    if (!after || after.matches("li")) (after ?? reading).append(card);
    else after.after(card);
    placed.set(comment, { card, ...where });
  }
  const places = [...placed.values()];
  for (const row of places.flatMap(({ rows }) => rows ?? [])) row.classList.add("commented");
  CSS.highlights?.set("commented", new Highlight(...places.flatMap(({ range }) => range ?? [])));
}

/** @param {HTMLElement} page @param {Comment[]} comments */
export function showSettled(page, comments) {
  stopPicking();
  maybe(page, ".comment-button")?.remove();
  if (page.isConnected)
    showCards(one(page, ".reading"), comments, ({ text }) => make("div", "comment user-text", text));
}

/** @param {AskForm} form */
export function show(form) {
  const reading = readingOf(form);
  if (!reading?.isConnected) return;
  showCards(reading, form.comments, (comment) => editorFor(form, comment));
  list(form);
}

/** @param {AskForm} form */
function list(form) {
  const rows = form.comments
    .filter(({ text }) => text.trim())
    .map((comment) => {
      const button = Object.assign(make("button", "link", locationOf(comment)), { type: "button" });
      button.addEventListener("click", () => edit(comment));
      const row = document.createElement("li");
      row.append(button, make("span", "user-text", comment.text));
      return row;
    });
  one(form.element, ".comments ol").replaceChildren(...rows);
  one(form.element, ".comments").hidden = !rows.length;
}

/** @param {Comment} comment */
function edit(comment) {
  const card = placed.get(comment)?.card;
  card?.closest(".diff")?.setAttribute("open", "");
  const box = card?.querySelector("textarea");
  box?.focus();
  box?.setSelectionRange(box.value.length, box.value.length);
}

/** @param {AskForm} form @param {Comment} comment */
function editorFor(form, comment) {
  const card = cloneTemplate("comment");
  /** @type {HTMLTextAreaElement} */
  const box = one(card, "textarea");
  box.value = comment.text;
  box.disabled = form.isLocked;
  box.ariaLabel = t("comments.on", { place: locationOf(comment) });
  box.placeholder = t("comments.add");
  one(card, ".location").textContent = locationOf(comment);
  if (comment.anchor.length === 3) {
    const button = Object.assign(make("button", "quiet", t("comments.lines")), { type: "button" });
    button.dataset.extend = "";
    one(card, "[data-done]").after(button);
  }
  card.addEventListener("focusin", () => {
    lastAnchor = String(comment.anchor);
  });
  /** @param {boolean} keep */
  const leave = (keep) => {
    if (!keep || !comment.text.trim()) change(form, (each) => each !== comment);
    form.focus(false);
  };
  box.addEventListener("input", () => {
    comment.text = box.value;
    form.save();
    list(form);
  });
  card.addEventListener("keydown", (event) => {
    event.stopPropagation(); // Ctrl+Enter here ends the comment, and must not submit the form
    const ends = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
    if (ends && !event.isComposing) leave(true);
  });
  card.addEventListener("mousedown", (event) => closest(event, "button") && event.preventDefault());
  card.addEventListener("click", (event) => {
    if (!closest(event, "button") || form.isLocked) return;
    if (closest(event, "[data-extend]")) startExtending(form, comment);
    else leave(!closest(event, "[data-remove]"));
  });
  return card;
}

/** @param {AskForm} form @param {(comment: Comment) => unknown} keep @param {Comment[]} more */
function change(form, keep, ...more) {
  form.comments = [...form.comments.filter(keep), ...more];
  form.save();
  show(form);
}

/** @param {AskForm} form @param {Comment | null} comment */
function add(form, comment) {
  stopPicking();
  maybe(document, ".comment-button")?.remove();
  if (!comment || form.comments.length >= MAX_COMMENTS) return form.focus(false);
  getSelection()?.removeAllRanges();
  change(form, ({ text }) => text.trim(), comment);
  edit(comment);
}

/** Move a comment to other rows, with its text. @param {AskForm} form @param {Comment} comment @param {Comment} place */
function move(form, comment, place) {
  const moved = { ...place, text: comment.text };
  stopPicking();
  getSelection()?.removeAllRanges();
  form.comments = form.comments.map((each) => (each === comment ? moved : each));
  change(form, () => true);
  edit(moved);
}

/** What Shift does, for a finger or the keyboard. @param {AskForm} form @param {Comment} comment */
function startExtending(form, comment) {
  const reading = readingOf(form);
  if (!reading) return;
  const [, first = 0, last = 0] = comment.anchor;
  const hint = cloneTemplate("picker-hint");
  hint.firstChild?.replaceWith(t("comments.lines_how"));
  const rows = rowsAround(reading, comment).slice(first, last + 1);
  stopPicking();
  stopPicking = pick(reading, hint, (place) => (place ? move(form, comment, place) : edit(comment)), rows);
}

/** @param {HTMLElement} reading */
function selectedIn(reading) {
  const selection = getSelection();
  const range = selection?.isCollapsed === false ? selection.getRangeAt(0) : null;
  const start = range && elementOf(range.startContainer);
  return range && reading.contains(start) && !start?.closest(INSERTED_UI) ? range : null;
}

/** Comment on the selection or, with none, start choosing a place. @param {AskForm} form */
export function startComment(form) {
  const reading = readingOf(form);
  if (!reading) return;
  const range = selectedIn(reading);
  stopPicking();
  if (range) add(form, commentOnRange(reading, range));
  else stopPicking = pick(reading, cloneTemplate("picker-hint"), (comment) => add(form, comment));
}

/** @param {AskForm} form @param {Event} event */
export function onEvent(form, event) {
  const reading = readingOf(form);
  if (!reading?.isConnected) return;
  if (event.type === "selectionchange") showCommentButton(form, reading);
  const row = event.type === "click" && closest(event, ".line");
  if (!row || !(event instanceof MouseEvent) || (selectedIn(reading) && !event.shiftKey)) return;
  if (event.clientX > one(row, "*").getBoundingClientRect().left + GUTTER_PAST_TEXT) return;
  const comment = event.shiftKey && form.comments.findLast(({ anchor }) => String(anchor) === lastAnchor);
  const rows = comment ? rowsAround(reading, comment) : [];
  const from = comment && rows[fixedEnd(comment.anchor.slice(1), rows.indexOf(row))];
  const place = from && commentOnRows(reading, from, row);
  if (comment && place) move(form, comment, place);
  else add(form, commentOnRows(reading, row, row));
}

/** Keep a Comment button under the end of the selection. @param {AskForm} form @param {HTMLElement} reading */
function showCommentButton(form, reading) {
  const range = selectedIn(reading);
  let button = all(reading, ":scope > .comment-button")[0];
  if (!range) return button?.remove();
  if (!button) {
    button = reading.appendChild(cloneTemplate("comment-button"));
    button.addEventListener("mousedown", (event) => event.preventDefault()); // or the selection would go
    button.addEventListener("click", () => startComment(form));
  }
  const end = range.cloneRange();
  end.collapse(false);
  const inside = reading.contains(end.endContainer) ? end.endContainer : range.startContainer;
  const at = (inside === end.endContainer && end.getClientRects()[0]) || elementOf(inside)?.getBoundingClientRect();
  const frame = reading.getBoundingClientRect();
  const clearance = matchMedia("(pointer: coarse)").matches ? 28 : 6; // for the selection's handles
  const left = Math.min((at?.left ?? 0) - frame.left, reading.clientWidth - button.offsetWidth - 8);
  button.style.left = `${Math.max(8, left)}px`;
  button.style.top = `${(at?.bottom ?? 0) - frame.top + reading.scrollTop + clearance}px`;
}
