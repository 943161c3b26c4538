/** Choosing paragraphs or lines with no selection: one cursor, so that a long diff gains no tab stops. */

import { all, closest, one } from "../dom.js";
import { commentOnRange, commentOnRows, fixedEnd, INSERTED_UI, UNITS } from "./anchors.js";
import { firstBelow } from "./scroll-positions.js";

/** @type {Record<string, number>} */
const MOVES = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity };
/** Where the cursor was left. @type {WeakMap<HTMLElement, HTMLElement | undefined>} */
const lastPicked = new WeakMap();

/**
 * @param {HTMLElement} reading
 * @param {HTMLElement} hint shown meanwhile, with a button that leaves
 * @param {(comment: import("./anchors.js").Comment | null) => void} done
 * @param {HTMLElement[]} [rows] a range of a diff, whose end is to be moved
 * @returns {() => void} stops it, without calling `done`
 */
export function pick(reading, hint, done, rows = []) {
  const units = all(rows[0]?.closest(".diff") ?? reading, UNITS).filter(
    (unit) =>
      !unit.closest(`${INSERTED_UI}, .diff:not([open])`) &&
      (unit.matches(".line") || (unit.textContent?.trim() && !unit.matches("li:has(> :is(p, .node)), .card p"))),
  );
  const top = Math.max(reading.getBoundingClientRect().top, one(document, "main").getBoundingClientRect().top);
  let at = units.indexOf(rows.at(-1) ?? lastPicked.get(reading) ?? reading);
  if (at < 0) at = firstBelow(units, top);
  let from = at;
  const ends = [rows[0], rows.at(-1)].flatMap((row) => (row ? units.indexOf(row) : []));
  /** @type {HTMLElement[]} */
  let picked = [];
  const listening = new AbortController();
  const { signal } = listening;

  /** @param {number} to @param {boolean} extending */
  function move(to, extending) {
    at = Math.max(0, Math.min(to, units.length - 1));
    if (rows.length) from = fixedEnd(ends, at);
    else if (!extending) from = at;
    for (const unit of picked) unit.classList.remove("picked");
    picked = units.slice(Math.min(from, at), Math.max(from, at) + 1);
    for (const unit of picked) unit.classList.add("picked");
    units[at]?.scrollIntoView({ block: "nearest" });
    one(document, "#announcer").textContent = units[at]?.textContent?.slice(0, 300) ?? "";
  }

  function stop() {
    listening.abort();
    hint.remove();
    for (const unit of picked) unit.classList.remove("picked");
    lastPicked.set(reading, units[at]);
  }

  /** @param {boolean} chosen */
  function finish(chosen) {
    stop();
    const [first, last] = [picked[0], picked.at(-1)];
    if (!chosen || !first || !last) return done(null);
    const range = new Range();
    range.setStart(first, 0);
    range.setEndAfter(last);
    done(commentOnRows(reading, first, last) ?? commentOnRange(reading, range));
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.target !== reading || event.key === "Tab") return;
    event.stopPropagation(); // no key answers the form from here
    const key = event.code.startsWith("Key") && event.key > "~" ? event.code.slice(3) : event.key;
    const name = key.length === 1 ? key.toLowerCase() : key;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (MOVES[name]) move(at + MOVES[name], event.shiftKey);
    else if (["Enter", "c", "Escape"].includes(name)) event.repeat || finish(name !== "Escape");
    else return;
    event.preventDefault();
  }

  /** @param {MouseEvent} event */
  function onClick(event) {
    const index = units.findLastIndex((unit) => event.target instanceof Node && unit.contains(event.target));
    if (closest(event, ".picker-hint button")) finish(false);
    else if (index >= 0 && !closest(event, `a, ${INSERTED_UI}`) && (event.shiftKey || getSelection()?.isCollapsed)) {
      event.stopPropagation();
      move(index, event.shiftKey);
      finish(true);
    }
  }

  reading.addEventListener("keydown", onKey, { signal });
  reading.addEventListener("click", onClick, { signal });
  document.addEventListener("focusin", (event) => closest(event, ".reading") || stop(), { signal });
  reading.append(hint);
  reading.focus({ preventScroll: true });
  move(at, false);
  return stop;
}
