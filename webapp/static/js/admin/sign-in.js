/** Signing in with the owner's token, which is traded for the browser's own and never stored. */

import { ApiError, connect, startSession } from "../connection.js";
import { one } from "../dom.js";
import { showError } from "../feedback.js";

/** @param {HTMLElement} page the signed-out page */
export function offerTokenSignIn(page) {
  const form = one(page, "form");
  /** @type {HTMLInputElement} */
  const box = one(form, "input");
  form.hidden = false;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    startSession("/ui/admin/signin", { token: box.value }).then(connect, (error) => {
      if (error instanceof ApiError) one(form, ".error").textContent = error.message;
      else showError(error);
    });
  });
  box.focus();
}
