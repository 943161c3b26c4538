/** Every key goes through here: first to the open form, then to the keys of the page around it. */

import { isTextBox, maybe, one } from "./dom.js";
import { toast } from "./feedback.js";
import { handleFormKey } from "./form-keys.js";
import { t } from "./i18n.js";
import { expectStrayKeys, isArmed, isStray, trackKey } from "./key-guard.js";
import { currentView } from "./router.js";

/**
 * The key's name. On a layout with other letters, such as Russian, it is the Latin letter in the same place.
 * @param {KeyboardEvent} event
 */
function nameOf({ key, code }) {
  if (key.length > 1) return key;
  return (key > "~" && code.startsWith("Key") ? code.slice(3) : key).toLowerCase();
}

/** Whether the key would be text, if it had anywhere to go. @param {KeyboardEvent} event @param {string} key */
const isTyping = ({ ctrlKey, metaKey, altKey }, key) =>
  /^(\S|Backspace)$/u.test(key) && !(ctrlKey || metaKey || altKey || isTextBox(document.activeElement));

/** @param {(event: KeyboardEvent, key: string) => boolean} handlePageKey true if the key is dealt with */
export function listenForKeys(handlePageKey) {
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
