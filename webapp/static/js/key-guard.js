/**
 * Keys and taps meant for something else. A page can appear under the hands of someone who is typing, so it is "armed"
 * only once it has been in view for a moment in which no prose was typed at it.
 * Whatever puts a decision on screen calls `guard`, and lets a key decide only while `isArmed`.
 */

import { all, isTextBox } from "./dom.js";

const QUIET_MS = 600;
const PAUSE_MS = 1500; // longer, since a writer stops between words
const TAP_MS = 800; // longer than a slow double tap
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
 * These buttons have just appeared, perhaps under a finger on its way down. They take no tap for a moment, which each
 * early tap starts again, or until something in `root` is filled in.
 * @param {Element} root @param {string} selector
 */
export function guard(root, selector) {
  const buttons = all(root, selector);
  let tapTimer = 0;
  let isEarly = false;
  const release = () => {
    for (const button of buttons) button.ariaDisabled = null;
  };
  const hold = () => {
    for (const button of buttons) button.ariaDisabled = "true";
    clearTimeout(tapTimer);
    tapTimer = setTimeout(release, TAP_MS);
  };
  /** A click with no count comes from a key. @param {MouseEvent} event */
  const drop = (event) => {
    if (!isEarly || !event.detail) return;
    event.preventDefault(); // on mousedown, so that the button does not take the focus either
    event.stopPropagation();
  };
  for (const button of buttons) {
    button.addEventListener("pointerdown", () => {
      isEarly = Boolean(button.ariaDisabled);
      if (isEarly) hold();
    });
    button.addEventListener("mousedown", drop);
    button.addEventListener("click", drop);
  }
  root.addEventListener("input", release);
  hold();
  disarm();
}

/** @param {KeyboardEvent} event */
const isProse = ({ key }) => /^\D$/u.test(key) || ["Backspace", "Process"].includes(key);

/**
 * Keep the page unarmed for as long as the typing that it interrupted goes on.
 * @param {KeyboardEvent} event
 */
export function trackKey(event) {
  if (!isArmed() && (event.repeat || (isProse(event) && !isTextBox(event.target)))) disarm();
}

/** What is typed next is meant for something else, such as a text box that is going away. */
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
