/** Every key goes through here: first to the open form, then to the keys that move around. */

import { all, isTextBox, maybe, one } from "./dom.js";
import { showError, toast } from "./feedback.js";
import { handleFormKey } from "./form-keys.js";
import { t } from "./i18n.js";
import { disarm, expectStrayKeys, isArmed, isStray, trackKey } from "./key-guard.js";
import { importLazily } from "./lazy.js";
import { listedPaths, pressAgentKey } from "./list.js";
import { currentView, navigate } from "./router.js";
import { scrollByKey } from "./scrolling.js";

/** @type {Record<string, string>} */
const PAGE_KEYS = { i: "/", h: "/history", u: "/rules", s: "/settings" };
const showHelp = () =>
  importLazily("extras/help")
    .then(({ show }) => show())
    .catch(showError);

/**
 * The key's name. On a layout with other letters, such as Russian, it is the Latin letter in the same place.
 * @param {KeyboardEvent} event
 */
function nameOf({ key, code }) {
  if (key.length > 1) return key;
  return (key > "~" && code.startsWith("Key") ? code.slice(3) : key).toLowerCase();
}

/** @param {number} direction */
function moveThroughAsks(direction) {
  const records = all(document, ".record, .overview .agent-row").filter((row) => row.offsetParent);
  if (records.length) {
    records[Math.max(0, records.findIndex((record) => record.matches(":focus")) + direction)]?.focus();
    return;
  }
  const paths = listedPaths();
  const next = paths[Math.max(0, paths.indexOf(location.pathname) + direction)];
  if (next) navigate(next, { browsing: true });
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

/** Whether the key would be text, if it had anywhere to go. @param {KeyboardEvent} event @param {string} key */
const isTyping = ({ ctrlKey, metaKey, altKey }, key) =>
  /^(\S|Backspace)$/u.test(key) && !(ctrlKey || metaKey || altKey || isTextBox(document.activeElement));

export function listenForKeys() {
  one(document, "#show-keys").addEventListener("click", showHelp);
  document.addEventListener("keydown", (event) => {
    // Safari ends a composition before its Enter arrives, and marks that Enter only by this code.
    if (event.isComposing || event.keyCode === 229 || !event.key || maybe(document, "dialog[open]")) return;
    if (isStray(event)) {
      if (event.key === "Enter" || event.key === " ") event.preventDefault(); // or the browser would press a button
      return;
    }
    trackKey(event);
    const [key, view] = [nameOf(event), currentView()];
    // An earlier character may have been a shortcut to a button, and the line may end in Enter.
    if (isTyping(event, key) && maybe(document, ".away:focus")) one(document, "main").focus();
    if (view?.form ? handleFormKey(view.form, event, key) : view?.onKey?.(event, key)) return event.preventDefault();
    if (isTyping(event, key) && view?.form && maybe(view.form.element, "button:focus, .pick :focus"))
      view.form.focus(false);
    if (handlePageKey(event, key)) event.preventDefault();
    else if (isTyping(event, key) && isArmed() && view && !view.onKey) {
      expectStrayKeys();
      toast(t("page.typing"));
    }
  });
}
