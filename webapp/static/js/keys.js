/** The keys that move around the inbox. */

import { all, isTextBox, maybe, one } from "./dom.js";
import { showError } from "./feedback.js";
import { disarm, isArmed } from "./key-guard.js";
import { listenForKeys } from "./key-listener.js";
import { importLazily } from "./lazy.js";
import { listedPaths, pressAgentKey, skippedIds } from "./list.js";
import { currentView, navigate } from "./router.js";
import { scrollByKey } from "./scrolling.js";

/** @type {Record<string, string>} */
const PAGE_KEYS = { i: "/", h: "/history", u: "/rules", s: "/settings" };
const showHelp = () =>
  importLazily("extras/help")
    .then(({ show }) => show())
    .catch(showError);

/** @param {number} direction */
function moveThroughAsks(direction) {
  const records = all(document, ".record, .overview .agent-row").filter((row) => row.offsetParent);
  if (records.length) {
    records[Math.max(0, records.findIndex((record) => record.matches(":focus")) + direction)]?.focus();
    return;
  }
  const paths = listedPaths();
  const next = paths[Math.max(0, paths.indexOf(location.pathname) + direction)];
  if (!next) return;
  if (direction > 0 && currentView()?.form) skippedIds.add(currentView()?.askId);
  navigate(next, { browsing: true });
}

/** @param {KeyboardEvent} event @param {string} key */
function handlePageKey(event, key) {
  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  if (scrollByKey(event, key)) return true;
  if (isTextBox(document.activeElement)) {
    if (key === "Escape") one(document, "main").focus();
    return false;
  }
  const filter = maybe(currentView()?.form?.current?.element ?? document, "[data-filter]");
  const path = PAGE_KEYS[key];
  if (key === "?") showHelp();
  else if (key === "/" && filter) filter.focus();
  else if (key === "j" || key === "k") moveThroughAsks(key === "j" ? 1 : -1);
  else if (!isArmed()) return false;
  else if (key === "w") maybe(document, "#list .away")?.focus();
  else if (key === "g" || key === "t") pressAgentKey(key);
  else if (path) navigate(path);
  else return false;
  if (key === "w" || (key !== "/" && currentView()?.form)) disarm(); // it may be the first letter of a word
  return true;
}

export function listenForInboxKeys() {
  one(document, "#show-keys").addEventListener("click", showHelp);
  listenForKeys(handlePageKey);
}
