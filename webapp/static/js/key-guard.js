/**
 * Keys meant for something else. A page can appear under the hands of someone who is typing, so it is "armed" only
 * once it has been in view for a moment in which no prose was typed at it.
 */

import { isTextBox } from "./dom.js";

const QUIET_MS = 600;
const PAUSE_MS = 1500; // longer, since a writer stops between words
let timer = 0;
let strayUntil = 0;

export const isArmed = () => document.body.hasAttribute("data-armed");

export function disarm() {
  strayUntil = 0;
  document.body.removeAttribute("data-armed");
  clearTimeout(timer);
  timer = setTimeout(() => document.body.setAttribute("data-armed", ""), QUIET_MS);
}

/**
 * Keep the page unarmed for as long as the typing that it interrupted goes on.
 * @param {KeyboardEvent} event
 */
export function trackKey(event) {
  const isProse = /^\D$/u.test(event.key) || ["Backspace", "Process"].includes(event.key);
  if (!isArmed() && (event.repeat || (isProse && !isTextBox(event.target)))) disarm();
}

/** The text box in use is going away, and what is typed next was meant for it. */
export function expectStrayKeys() {
  strayUntil = performance.now() + PAUSE_MS;
}

/** Whether the key continues such typing, which a pause, Escape, Tab or a click ends. @param {KeyboardEvent} event */
export function isStray(event) {
  if (["Escape", "Tab"].includes(event.key)) strayUntil = 0;
  if (performance.now() >= strayUntil) return false;
  expectStrayKeys();
  return true;
}

addEventListener("pointerdown", () => {
  strayUntil = 0;
});
addEventListener("focus", disarm);
document.addEventListener("visibilitychange", disarm);
