/** One question's controls: reading and changing them. What they mean, and whether that is valid, is for the daemon. */

import { all, maybe, one } from "./dom.js";
import { t } from "./i18n.js";

/** @typedef {{id: string, kind: string, required: boolean}} Rules */
/** @typedef {{question: string, control?: "other" | "note" | "text" | null, message: string}} Problem */

export class Question {
  /** What Approve or Reject said, where those are the form's own buttons. @type {boolean | undefined} */
  decision;
  /** The ids of its attachments. @type {string[]} */
  files = [];
  /** What the daemon found wrong with it, until it is changed. @type {Problem[]} */
  problems = [];

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    this.name = element.dataset.name ?? "";
    /** @type {Rules} */
    this.rules = JSON.parse(element.dataset.rules ?? "");
    /** @type {HTMLInputElement[]} */
    this.picks = all(element, ".pick > input");
    /** @type {HTMLInputElement | null} */
    this.entry = element.querySelector("[data-entry]");
    /** @type {HTMLTextAreaElement | null} */
    this.other = element.querySelector(".other textarea");
    /** @type {HTMLTextAreaElement} */
    this.note = one(element, ".note textarea");
    /** @type {HTMLTextAreaElement | null} */
    this.editable = element.querySelector("[data-editable]");
    this.otherPick = this.picks.find((pick) => pick.value === "other");
  }

  get checked() {
    return this.picks.filter((pick) => pick.checked);
  }

  /** The picks that the filter has left. */
  get visibleOptions() {
    return this.picks.filter((pick) => !pick.closest(".option[hidden]"));
  }

  get isFilled() {
    const isShown = this.rules.kind === "text" && this.files.length;
    return Boolean(this.checked.length || this.entry?.value.trim() || isShown) || this.decision !== undefined;
  }

  /** The approval's text, if the person has changed it. */
  get edit() {
    return this.editable?.value === this.editable?.defaultValue ? undefined : this.editable?.value;
  }

  get isMissing() {
    return this.rules.required && !this.isFilled;
  }

  get takesSeveral() {
    return this.picks[0]?.type === "checkbox";
  }

  /** The answer in words. */
  summary() {
    /** @param {HTMLInputElement} pick */
    const label = (pick) =>
      pick === this.otherPick ? this.other?.value : pick.parentElement?.querySelector(".label")?.textContent;
    return this.entry ? this.entry.value : this.checked.map(label).join(", ");
  }

  /** A required answer that is missing shows without the daemon's word. @param {Problem[]} found in the whole form */
  setProblems(found) {
    const own = found.filter(({ question }) => question === this.rules.id);
    const missing = this.isMissing ? [{ question: this.rules.id, message: t("problem.required") }] : [];
    this.problems = own.length ? own : missing;
  }

  showProblems() {
    one(this.element, ".error").textContent = this.problems.map(({ message }) => message).join(" ");
    const invalid = this.problems.map((problem) => this.#boxOf(problem));
    for (const box of all(this.element, "[aria-invalid]")) box.removeAttribute("aria-invalid");
    for (const box of invalid) box?.setAttribute("aria-invalid", "true");
    if (invalid.includes(this.note)) one(this.element, ".note").setAttribute("open", "");
  }

  focusProblem() {
    (this.#boxOf(this.problems[0]) ?? this.element).focus();
    one(this.element, ".error").scrollIntoView({ block: "nearest" });
  }

  /** @param {Problem | undefined} problem */
  #boxOf(problem) {
    return problem?.control ? { note: this.note, other: this.other, text: this.editable }[problem.control] : this.entry;
  }

  openNote() {
    one(this.element, ".note").setAttribute("open", "");
    this.note.focus();
  }

  /** Tick the recommended options, unless the person has chosen already. @param {boolean} chosenByHand */
  pickRecommended(chosenByHand) {
    const recommended = this.picks.filter((pick) => pick.parentElement?.querySelector("[data-recommended]"));
    if (!recommended.length || (chosenByHand && this.isFilled)) return;
    const wanted = this.takesSeveral ? recommended : recommended.slice(0, 1);
    for (const pick of this.picks) pick.checked = wanted.includes(pick);
  }

  /** @param {{picks: string[], text: string}} values */
  fill({ picks, text }) {
    for (const pick of this.picks) pick.checked = picks.includes(pick.value);
    const box = this.entry ?? this.other;
    if (box && text) box.value = text;
  }

  /** Hide the options that lack any of the words, and give the digits to those that are left. @param {string} text */
  filter(text) {
    const words = text.toLowerCase().split(/\s+/);
    let shown = 0;
    for (const option of all(this.element, ".option:not(.other)")) {
      const label = one(option, ".pick-text").textContent?.toLowerCase() ?? "";
      option.hidden = !words.every((word) => label.includes(word));
      if (!option.hidden) one(option, ".pick > kbd").textContent = ++shown <= 9 ? String(shown) : "";
    }
    const noMatch = maybe(this.element, "[data-no-match]");
    if (noMatch) noMatch.hidden = shown > 0;
  }
}
