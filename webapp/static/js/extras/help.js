/** The list of keys. */

import { fetchText } from "../connection.js";
import { parse } from "../dom.js";
import { addStyles } from "../lazy.js";
import { labelModifierKey } from "../placing.js";

/** @type {HTMLDialogElement | undefined} */
let dialog;

export async function show() {
  if (!dialog) {
    const [html] = await Promise.all([fetchText("/ui/keys"), addStyles("keys")]);
    dialog ??= document.body.appendChild(/** @type {HTMLDialogElement} */ (parse(html)));
    labelModifierKey(dialog);
  }
  dialog.showModal();
}
