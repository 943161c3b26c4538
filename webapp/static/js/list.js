/** The list beside the page: pending asks by agent, then agents, then recent asks. */

import { setCount } from "./attention.js";
import { showTimes } from "./clock.js";
import { fetchText, hasSession, ignoreOfflineOrGone } from "./connection.js";
import { all, closest, coalesced, markCurrent, maybe, one, parse, reconcile } from "./dom.js";
import { showError } from "./feedback.js";
import { addStyles, importLazily } from "./lazy.js";

const list = one(document, "#list");
/** @type {(() => void)[]} */
const listeners = [];
export let openCount = 0;
/** Open asks that the person went past with J. They stay in the list, but do not come up by themselves. */
export const skippedIds = new Set();

/** @param {() => void} listener */
export function onListChange(listener) {
  listeners.push(listener);
}

/** @param {string} selector */
const idsOf = (selector) => all(list, selector).map((row) => row.dataset.key ?? "");

export const pendingIds = () => idsOf(".pending");
export const desertedIds = () => idsOf(".deserted");
export const listedPaths = () => all(list, ".row, .agent-row").map((row) => row.getAttribute("href"));
export const agentRows = () => all(list, ".agent-row");

export function markCurrentRow() {
  for (const row of all(list, ".row, .agent-row"))
    markCurrent(row, "page", row.getAttribute("href") === location.pathname);
}

/** @param {HTMLElement[]} rows @param {number} count */
function show(rows, count) {
  openCount = count;
  reconcile(list, rows);
  setCount(count, all(list, "[data-state=terminal]").length);
  markCurrentRow();
  showTimes();
}

export const clearList = () => show([], 0);

export const refreshList = coalesced(async () => {
  const html = await fetchText("/ui/list").catch(ignoreOfflineOrGone);
  if (!html) return;
  const fresh = parse(html);
  if (maybe(fresh, ".agent-row")) await addStyles("agents");
  if (maybe(fresh, ".asker")) await Promise.all([addStyles("askers"), importLazily("extras/askers").catch(showError)]);
  if (!hasSession()) return;
  show(all(fresh, ":scope > *"), Number(fresh.dataset.openCount));
  for (const listener of listeners) listener();
});

/** @param {string} key G, T or W */
export const pressAgentKey = (key) =>
  importLazily("extras/agents")
    .then(({ press }) => press(key))
    .catch(showError);

list.addEventListener("click", (event) => closest(event, ".away") && pressAgentKey("w"));
