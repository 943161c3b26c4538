/** The list beside the page: pending asks, oldest first, then recent ones. */

import { setCount } from "./attention.js";
import { showTimes } from "./clock.js";
import { fetchText, hasSession, ignoreOfflineOrGone } from "./connection.js";
import { all, coalesced, markCurrent, one, parse, reconcile } from "./dom.js";

const list = one(document, "#list");
/** @type {(() => void)[]} */
const listeners = [];
export let openCount = 0;

/** @param {() => void} listener */
export function onListChange(listener) {
  listeners.push(listener);
}

/** @param {string} selector */
const idsOf = (selector) => all(list, selector).map((row) => row.dataset.key ?? "");

export const pendingIds = () => idsOf(".pending");
export const listedIds = () => idsOf(".row");

export function markCurrentRow() {
  for (const row of all(list, ".row")) markCurrent(row, "page", row.getAttribute("href") === location.pathname);
}

/** @param {HTMLElement[]} rows @param {number} count */
function show(rows, count) {
  openCount = count;
  reconcile(list, rows);
  setCount(count);
  markCurrentRow();
  showTimes();
}

export const clearList = () => show([], 0);

export const refreshList = coalesced(async () => {
  const html = await fetchText("/ui/list").catch(ignoreOfflineOrGone);
  if (!html || !hasSession()) return;
  const fresh = parse(html);
  show(all(fresh, ":scope > *"), Number(fresh.dataset.openCount));
  for (const listener of listeners) listener();
});
