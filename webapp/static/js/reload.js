/** Reloading for a daemon of another build, at a moment when that costs the person nothing. */

import { all, isTextBox } from "./dom.js";
import { hasOverflow } from "./storage.js";

const PAUSE_MS = 1500;
/** Boxes whose text comes back after a reload, or is not worth waiting for. */
const KEPT = ".form [name], .comment *, .reply *, [data-filter]";
/** Boxes that get the focus back. What is typed on for any other would be taken for shortcuts. */
const REFOCUSED = "[data-entry], .reply *";
let timer = 0;

/** @param {HTMLInputElement} box */
function isInUse(box) {
  if (!box.offsetParent || !isTextBox(box)) return false;
  if (box === document.activeElement && document.hasFocus() && !box.matches(REFOCUSED)) return true;
  return box.value !== box.defaultValue && !box.matches(KEPT);
}

export function reloadWhenIdle() {
  for (const type of ["keydown", "input", "pointerdown"]) addEventListener(type, reloadWhenIdle, true);
  clearTimeout(timer);
  timer = setTimeout(() => {
    const boxes = /** @type {HTMLInputElement[]} */ (all(document, "input, textarea"));
    if (hasOverflow() || boxes.some(isInUse)) reloadWhenIdle();
    else location.reload();
  }, PAUSE_MS);
}
