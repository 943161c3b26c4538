/** Notices that attachments, comments, diagrams or asking back are wanted, and only then fetches their code. */

import { Offline } from "./connection.js";
import { all, closest, isTextBox, maybe, one, parse } from "./dom.js";
import { showError } from "./feedback.js";
import { loadStrings, t } from "./i18n.js";
import { importLazily, wasRequested } from "./lazy.js";
import { currentView } from "./router.js";

/** @typedef {import("./form.js").AskForm} AskForm */

const RETRY_MS = 500;

/** @returns {Promise<typeof import("./extras/files.js")>} */
const files = () => importLazily("extras/files");
/** @returns {Promise<typeof import("./extras/comments.js")>} */
const comments = () => importLazily("extras/comments");
/** @returns {Promise<typeof import("./extras/thread.js")>} */
export const thread = () => importLazily("extras/thread");

/** @param {AskForm} form @param {string} action */
export const hasAction = (form, action) => Boolean(maybe(form.element, `[data-action=${action}]`));

/** @param {AskForm} form @param {string | undefined} action */
export function startAction(form, action, question = form.current) {
  if (!action || !hasAction(form, action)) return false;
  if (action === "attach") question && one(question.element, "[type=file]").click();
  else if (action === "comment") comments().then((module) => module.startComment(form), showError);
  else if (action === "ask-back") {
    one(form.element, ".ask-back").hidden = false;
    one(form.element, "[name=message]").focus();
    thread().catch(() => undefined); // now, so that the message can be moved or discarded if the daemon goes away
  } else return false;
  return true;
}

if (!CSS.supports("field-sizing", "content")) importLazily("extras/text-boxes").catch(showError);

function fitEditables() {
  for (const box of all(document, ".fitted")) box.dataset.text = box.querySelector("textarea")?.value;
}
for (const type of ["input", "click"])
  document.addEventListener(type, (event) => closest(event, ".editable") && fitEditables());

/** Show the attachments and comments that the form now holds. @param {AskForm} form */
export function showDraftExtras(form) {
  fitEditables();
  if (form.questions.some(({ files }) => files.length) || maybe(form.element, ".files li"))
    files().then((module) => module.show(form), showError);
  if (form.comments.length || maybe(form.element, ".comments li"))
    comments().then((module) => module.show(form), showError);
}

/** The same for an ask that has ended. @param {string} id @param {HTMLElement} page */
export function showSettled(id, page) {
  const answer = one(page, ".answer");
  const saved = JSON.parse(answer.dataset.comments ?? "[]");
  loadStrings(answer);
  if (maybe(answer, "[data-file]")) files().then((module) => module.showStored(id, answer), showError);
  if (saved.length || maybe(page, ".comment, .comment-button, .picker-hint"))
    comments().then((module) => module.showSettled(page, saved), showError);
}

/** @param {AskForm} form @param {Event} event @param {FileList | null | undefined} list */
function attach(form, event, list) {
  const question = form.questionOf(event) ?? form.current ?? form.questions.at(-1);
  const chosen = [...(list ?? [])];
  if (!question || !chosen.length) return;
  event.preventDefault();
  if (question.element.hidden) form.goTo(form.questions.indexOf(question));
  one(question.element, "[data-file-error]").textContent = "";
  form.waitFor(uploadAll(form, question, chosen).catch((error) => void showError(error)));
}

/**
 * Files wait here while the daemon is away, since their own module may then be out of reach too.
 * @param {AskForm} form @param {import("./question.js").Question} question @param {File[]} chosen
 */
async function uploadAll(form, question, chosen) {
  let isWhole = true;
  const waiting = new Map(chosen.map((file) => [file, newChip(form, file.name)]));
  for (const [file, chip] of waiting) {
    chip.className = "waiting";
    one(chip, "a").append(t("files.waiting"));
    one(chip, "button").addEventListener("click", () => waiting.delete(file) && chip.remove());
  }
  const warn = (/** @type {Event} */ event) => waiting.size && event.preventDefault();
  addEventListener("beforeunload", warn);
  for (const [file, chip] of waiting) {
    while (waiting.has(file)) {
      try {
        if (document.body.matches(".is-offline")) throw new Offline();
        const { upload } = await files();
        chip.remove();
        if (waiting.has(file)) isWhole = (await upload(form, question, file)) && isWhole;
        waiting.delete(file);
      } catch (error) {
        if (!(error instanceof Offline)) throw error;
        one(question.element, ".files").append(...[...waiting.values()].filter((each) => !each.parentNode));
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
  removeEventListener("beforeunload", warn);
  return isWhole;
}

/** @param {AskForm} form @param {string} name */
export function newChip(form, name) {
  const chip = parse(one(form.element.parentElement ?? document, "[data-template=file]").innerHTML);
  one(chip, "bdi").textContent = name;
  one(chip, "button").ariaLabel = t("files.remove", { name });
  return chip;
}

/** @param {string} action @param {string[]} types @param {(form: AskForm, event: any) => void} handle */
function onFormEvent(action, types, handle) {
  for (const type of types) {
    document.addEventListener(type, (event) => {
      const form = currentView()?.form;
      if (form && !form.isLocked && hasAction(form, action)) handle(form, event);
    });
  }
}

onFormEvent("attach", ["paste"], (form, event) => {
  const { types, files } = event.clipboardData;
  // Office programs copy a picture of the text along with it.
  const isText = isTextBox(event.target) && types.includes("text/plain") && types.includes("text/html");
  if (!isText) attach(form, event, files);
});
onFormEvent("attach", ["change"], (form, event) => {
  if (!closest(event, "[type=file]")) return;
  attach(form, event, event.target.files);
  event.target.value = "";
});
onFormEvent("attach", ["dragover", "dragleave", "drop"], (form, event) => {
  for (const element of all(form.element, ".dropping")) element.classList.remove("dropping");
  if (event.type === "drop") attach(form, event, event.dataTransfer.files);
  else if (event.type === "dragover" && event.dataTransfer.types.includes("Files")) {
    event.preventDefault();
    (form.questionOf(event) ?? form.current)?.element.classList.add("dropping");
  }
});
// Fetched at the first sign of use, so that commenting goes on if the daemon goes away.
onFormEvent("comment", ["pointerdown", "keydown", "selectionchange", "click"], (form, event) => {
  if (event.type === "selectionchange" && getSelection()?.isCollapsed && !wasRequested("extras/comments")) return;
  comments().then(
    (module) => module.onEvent(form, event),
    () => undefined,
  );
});

const diagrams = document.getElementsByTagName("askd-diagram");
new MutationObserver(() => diagrams[0] && importLazily("extras/diagrams").catch(() => undefined)).observe(
  document.body,
  { childList: true, subtree: true },
);
