/** In place of ../router.js: a frame has one view and no address. */

import { one } from "../dom.js";
import { place } from "../placing.js";

const main = one(document, "main");
/** @type {import("../router.js").View | null} */
let view = null;

export const currentView = () => view;

/** @param {import("../router.js").View | null} next */
export function show(next) {
  view = next;
  if (!next) return main.replaceChildren();
  // What is inert takes no focus. The person may be writing to the agent, and those keys are not for this form.
  main.inert = true;
  place(next, true);
  main.inert = false;
}
