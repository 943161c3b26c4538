/** Brief words to the person: toasts, and the one confirmation. */

import { ApiError, Offline } from "./connection.js";
import { one } from "./dom.js";
import { t } from "./i18n.js";

const TOAST_MS = 3500;
let timer = 0;

/** @param {string} text */
export function toast(text) {
  const element = one(document, "#toast");
  element.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => element.replaceChildren(), TOAST_MS);
}

/**
 * For `catch`, on something that the person asked for.
 * @param {unknown} error
 */
export function showError(error) {
  toast(errorMessage(error));
}

/** @param {unknown} error */
export function errorMessage(error) {
  if (error instanceof Offline) return t("page.offline");
  if (error instanceof ApiError) return error.message;
  throw error;
}

/** @param {number} count */
export const confirmDeletion = (count) => confirmed(t("page.confirm_delete", { count }));

/**
 * @param {string} question whether to delete something
 * @returns {Promise<boolean>}
 */
export function confirmed(question) {
  /** @type {HTMLDialogElement} */
  const dialog = one(document, "#confirm");
  one(dialog, "p").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "delete"), { once: true });
  });
}
