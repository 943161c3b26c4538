/** A form of several questions: one on show at a time, their tabs, and the review. */

import { all, markCurrent, one } from "./dom.js";
import { t } from "./i18n.js";

/** @param {import("./form.js").AskForm} form @param {HTMLElement} review */
export function showSteps(form, review) {
  review.hidden = Boolean(form.current);
  one(form.element, "[data-submit]").hidden = Boolean(form.current);
  for (const button of all(form.element, "[data-action=next], [data-action=recommended]"))
    button.hidden = !form.current;
  const rows = all(review, "li");
  all(form.element, ".tabs button").forEach((tab, index) => {
    markCurrent(tab, "step", index === form.step);
    const [question, row] = [form.questions[index], rows[index]];
    if (!question || !row) return;
    const instead = question.isFilled ? question.problems[0]?.message : "";
    const problem = Boolean(instead) || question.isMissing;
    question.element.hidden = index !== form.step;
    tab.classList.toggle("invalid", Boolean(one(question.element, ".error").textContent));
    tab.classList.toggle("done", question.isFilled && !problem);
    row.className = problem ? "invalid" : question.isFilled ? "" : "skipped";
    const names = question.files.map((file) => form.uploaded.get(file)?.name);
    one(row, "[data-answer]").textContent =
      instead ||
      [question.summary(), ...names].filter(Boolean).join(", ") ||
      t(problem ? "page.unanswered" : "page.skipped");
    one(row, "[data-note]").textContent = [question.editable?.value, question.note.value].filter(Boolean).join("\n");
  });
}
