/** Asking back: sending a message or putting it elsewhere, and showing the exchange. */

import { showTimes } from "../clock.js";
import { fetchText, ignoreOfflineOrGone, request } from "../connection.js";
import { all, one, parse, reconcile } from "../dom.js";
import { errorMessage } from "../feedback.js";
import { t } from "../i18n.js";
import { load, store } from "../storage.js";

/** @typedef {import("../form.js").AskForm} AskForm */

/** @param {AskForm} form */
export async function refresh(form) {
  const html = await fetchText(`/ui/asks/${form.id}/thread`).catch(ignoreOfflineOrGone);
  if (html) reconcile(one(form.element, ".thread"), all(parse(html), ":scope > *"));
  showTimes();
}

/** One of the buttons beside the message. None of them submits. @param {AskForm} form @param {HTMLElement} button */
export function press(form, button) {
  /** @type {HTMLTextAreaElement} */
  const box = one(form.element, "[name=message]");
  if (!button.closest("#unsent")) return send(form, box);
  const text = box.value.trim();
  box.value = "";
  one(form.element, "#unsent").hidden = true;
  one(form.element, ".ask-back").hidden = true;
  const question = form.current ?? form.questions.at(-1);
  if (button.dataset.move === "reason") {
    append(one(form.element, "#reason"), text);
    form.toggleDecline(true);
  } else if (button.dataset.move && question) {
    append(question.note, text);
    one(question.element, ".note").setAttribute("open", "");
    form.changed(question);
    form.goTo(form.step);
  } else form.goTo(form.step);
  form.save();
}

/** @param {HTMLTextAreaElement} box @param {string} text */
function append(box, text) {
  box.value = [box.value.trimEnd(), text].filter(Boolean).join("\n");
}

/** @param {AskForm} form @param {HTMLTextAreaElement} box */
async function send(form, box) {
  const [text, error] = [box.value, one(form.element, "#message-error")];
  if (!text.trim()) return box.focus();
  // The same words keep their key until they are known to have arrived, so sending twice says them once.
  const earlier = load("message");
  const message = earlier?.text === text ? earlier : { text, key: `${Date.now()}-${Math.random()}` };
  store("message", message);
  error.textContent = "";
  try {
    await request("POST", `/api/v1/asks/${form.id}/messages`, message);
  } catch (failure) {
    error.textContent = t("page.not_stored", { error: errorMessage(failure) });
    return;
  }
  store("message", null);
  if (box.value.startsWith(text)) box.value = box.value.slice(text.length);
  one(form.element, "#unsent").hidden = true;
  form.save();
}
