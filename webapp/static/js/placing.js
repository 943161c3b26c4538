/** Putting a view on the page, in the inbox and in a frame alike. */

import { showTimes } from "./clock.js";
import { all, one } from "./dom.js";
import { guard } from "./key-guard.js";

const isApple = /Mac|iPhone|iPad/.test(navigator.platform);

/** @param {ParentNode} root */
export function labelModifierKey(root) {
  if (isApple) for (const key of all(root, "kbd[data-modifier]")) key.textContent = "⌘ ↵";
}

/** @param {import("./router.js").View} view @param {boolean} browsing */
export function place(view, browsing) {
  const main = one(document, "main");
  labelModifierKey(view.element);
  main.replaceChildren(view.element);
  main.ariaBusy = null;
  main.scrollTop = 0;
  main.focus({ preventScroll: true });
  showTimes();
  guard(view.element, ".form button:not([type=button])");
  view.shown?.(browsing);
}
