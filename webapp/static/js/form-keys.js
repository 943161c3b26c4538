/** The keys that answer a form. */

import { closest, isTextBox, maybe, one } from "./dom.js";
import { startAction } from "./extras.js";
import { isArmed } from "./key-guard.js";
import { scrollByKey } from "./scrolling.js";

/** @typedef {import("./form.js").AskForm} AskForm */
/** @typedef {import("./question.js").Question} Question */

/**
 * @param {AskForm} form
 * @param {KeyboardEvent} event
 * @param {string} key
 * @returns {boolean} whether the key is dealt with
 */
export function handleFormKey(form, event, key) {
  if (form.isLocked) return false;
  const handled = form.handleKey(event, key);
  if (handled !== undefined) return handled;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return reviewOrSubmit(form, event);
  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  if (key === "Tab") return tab(form, event);
  if (isTextBox(event.target)) return inTextBox(form, event, key);
  if (/^[1-9]$/.test(key)) return event.repeat || digit(form, Number(key));
  if (event.target === form.current?.otherPick && /^\S$/u.test(key)) {
    form.current.other?.focus(); // the letter then lands in the box
    return false;
  }
  // Elsewhere on the page these keys scroll, and follow links.
  const isOurs = event.target === document.body || closest(event, ".form") || maybe(document, "main:focus");
  if (isOurs && (key === "Enter" || key === " ")) return activate(form, event, key);
  if (isOurs && key.startsWith("Arrow")) return arrow(form, event, key);
  return isArmed() && letter(form, key);
}

/**
 * Before the page is armed, only a batch that was answered question by question, and approves nothing, can be sent.
 * @param {AskForm} form
 * @param {KeyboardEvent} event
 */
function maySubmit(form, event) {
  const isDeliberate = form.touched.size > 1 && form.questions.every(({ rules }) => rules.kind !== "approve");
  return !event.repeat && (isArmed() || isDeliberate);
}

/** @param {AskForm} form @param {KeyboardEvent} event */
function reviewOrSubmit(form, event) {
  const edited = closest(event, "[data-editable]") && form.current;
  if (closest(event, ".ask-back")) one(form.element, ".ask-back button").click();
  else if (edited && !edited.isFilled) (form.decisions[0] ?? edited.picks[0])?.focus();
  else if (closest(event, ".decline")) {
    if (maySubmit(form, event)) form.decline();
  } else if (form.review && form.current) form.goTo(form.questions.length);
  else if (maySubmit(form, event)) form.submit(closest(event, "button"));
  return true;
}

/**
 * Tab leaves an answer for the next question. Past either end it is the browser's again, so it traps nobody.
 * @param {AskForm} form @param {KeyboardEvent} event
 */
function tab(form, event) {
  const onAnswer = closest(event, ".pick, [data-entry]") || event.target === form.current?.element;
  if (!form.review || !onAnswer || (event.shiftKey && form.step === 0)) return false;
  form.goTo(form.step + (event.shiftKey ? -1 : 1));
  return true;
}

/** @param {AskForm} form @param {KeyboardEvent} event @param {string} key */
function inTextBox(form, event, key) {
  const question = form.current;
  if (key === "Escape") {
    if (closest(event, ".decline")) form.toggleDecline(false);
    else form.focus(false);
    return true;
  }
  if (closest(event, "[data-filter]")) {
    if (key !== "Enter" && key !== "ArrowDown") return false;
    question?.visibleOptions[0]?.focus();
    return true;
  }
  if (key === "ArrowUp" && question && event.target === question.other && question.other?.selectionEnd === 0) {
    question.visibleOptions.at(-2)?.focus();
    return true;
  }
  if (key !== "Enter" || event.shiftKey || !closest(event, "input, [data-enter-advances]")) return false;
  if (form.questions.length > 1) form.advance();
  else if (maySubmit(form, event)) form.submit();
  return true;
}

/** @param {AskForm} form @param {number} number */
function digit(form, number) {
  const question = form.current;
  if (!question || (question.rules.kind === "approve" && !isArmed())) return true;
  const [decision, pick] = [form.decisions[number - 1], question.visibleOptions[number - 1]];
  decision?.focus();
  if (pick) choose(form, question, pick, true);
  return Boolean(decision || pick);
}

/** @param {AskForm} form @param {Question} question @param {HTMLInputElement} pick @param {boolean} advance */
function choose(form, question, pick, advance) {
  pick.focus();
  pick.click();
  if (advance && pick.type === "radio" && pick !== question.otherPick) form.advance();
}

/** @param {AskForm} form @param {KeyboardEvent} event @param {string} key */
function activate(form, event, key) {
  // People press Space to read on, so it never approves or rejects.
  if (key === " " && closest(event, ".actions [name=q0]")) return scrollByKey(event, key) || true;
  if (closest(event, "button:not([type=button])")) return !maySubmit(form, event);
  if (closest(event, "button, a, summary")) return false;
  const question = form.current;
  const pick = question?.picks.find((each) => each === event.target);
  if (!pick && key === " ") return false;
  if (event.repeat || (question?.rules.kind === "approve" && !isArmed())) return true;
  if (key === "Enter" && pick?.type === "checkbox" && pick.checked) form.advance();
  else if (question && pick) choose(form, question, pick, key === "Enter");
  else if (question?.entry) question.entry.focus();
  else if (!question) form.goTo(form.step);
  else if (question.picks.length && (question.isFilled || !question.rules.required)) form.advance();
  return true;
}

/** @param {AskForm} form @param {KeyboardEvent} event @param {string} key */
function arrow(form, event, key) {
  const direction = key === "ArrowDown" || key === "ArrowRight" ? 1 : -1;
  if (form.questions.length > 1 && (key === "ArrowLeft" || key === "ArrowRight")) {
    form.goTo(form.step + direction);
    return true;
  }
  if (form.decisions.length) {
    // People press arrows to read on, so they lead away from Approve and never to it.
    const isOnApprove = event.target === form.decisions[0];
    if (isOnApprove) form.decisions[1]?.focus();
    return isOnApprove;
  }
  // The focus moves and nothing is selected, which is not what radio buttons do by themselves.
  const stops = form.current?.visibleOptions ?? [];
  if (!stops.length) return false;
  const at = stops.indexOf(/** @type {HTMLInputElement} */ (event.target));
  stops.at(at < 0 ? Math.min(direction, 0) : (at + direction) % stops.length)?.focus();
  return true;
}

/** @param {AskForm} form @param {string} key */
function letter(form, key) {
  const question = form.current;
  if (key === "r") form.pickRecommended();
  else if (key === "d") form.toggleDecline(true);
  else if (key === "n" && question) question.openNote();
  else if (key === "e" && question?.editable) question.editable.focus();
  else if (key === "o" && question?.other) question.other.focus();
  else if (key === "p" && question) form.usePreviousAnswer(question);
  else return startAction(form, { a: "ask-back", c: "comment", f: "attach" }[key]);
  return true;
}
