/** One question's controls: reading, checking and changing them. */

import { all, maybe, one } from "./dom.js";
import { t } from "./i18n.js";

/**
 * @typedef {object} Rules
 * @property {string} id
 * @property {"choice" | "multi" | "text" | "number" | "boolean" | "approve"} kind
 * @property {boolean} required
 * @property {number | null} minimum
 * @property {number | null} maximum
 * @property {boolean} integer
 * @property {"never" | "on_reject" | "always"} noteRequired
 * @property {string[]} options
 */
/** @typedef {{id: string, selected?: string[], freeText?: string, value?: number | boolean, approved?: boolean, note?: string, text?: string, attachments?: string[]}} Answer */
/** @typedef {{problem: string, values?: Record<string, unknown>}} Problem */

export class Question {
  /** What Approve or Reject said, where those are the form's own buttons. @type {boolean | undefined} */
  decision;
  /** The ids of its attachments. @type {string[]} */
  files = [];

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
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

  /** @returns {Answer} */
  answer() {
    const { id, kind, options } = this.rules;
    const base = { id, note: this.note.value.trim() ? this.note.value : undefined, attachments: this.files };
    if (!this.isFilled) return base;
    const said = this.decision ?? this.checked[0]?.value === "true";
    if (kind === "approve") return { ...base, approved: said, text: this.edit };
    if (kind === "boolean") return { ...base, value: said };
    if (kind === "number") return { ...base, value: Number(this.entry?.value) };
    if (kind === "text") return { ...base, freeText: this.entry?.value };
    const selected = this.checked.flatMap((pick) => options[Number(pick.value)] ?? []);
    return { ...base, selected, freeText: this.otherPick?.checked ? this.other?.value : undefined };
  }

  /** The answer in words. */
  summary() {
    /** @param {HTMLInputElement} pick */
    const label = (pick) =>
      pick === this.otherPick ? this.other?.value : pick.parentElement?.querySelector(".label")?.textContent;
    return this.entry ? this.entry.value : this.checked.map(label).join(", ");
  }

  /**
   * What the daemon would refuse, found early. It checks again, and alone checks formats.
   * @returns {Problem | null}
   */
  problem() {
    const { kind, required, integer, noteRequired } = this.rules;
    if (this.entry?.validity.badInput) return { problem: kind === "number" ? "not_number" : "not_date" };
    if (!this.isFilled) return required ? { problem: "required" } : null;
    if (this.otherPick?.checked && !this.other?.value.trim()) return { problem: "other_empty" };
    const { value, freeText, approved, note } = this.answer();
    if (approved && this.edit?.trim() === "") return { problem: "text_empty" };
    if (kind === "number" && integer && !Number.isInteger(value)) return { problem: "not_integer" };
    const outOfBounds =
      (kind === "number" && this.#bounds(Number(value), "too_small", "too_big")) ||
      (kind === "text" && freeText?.trim() && this.#bounds([...(freeText ?? "")].length, "too_short", "too_long")) ||
      (kind === "multi" && this.#bounds(this.checked.length, "pick_more", "pick_fewer"));
    const needsNote = noteRequired === "always" || (noteRequired === "on_reject" && approved === false);
    return outOfBounds || (needsNote && !note ? { problem: "note_required" } : null);
  }

  /** @param {number} amount @param {string} below @param {string} above */
  #bounds(amount, below, above) {
    const { minimum, maximum } = this.rules;
    if (minimum !== null && amount < minimum) return { problem: below, values: { count: minimum, bound: minimum } };
    if (maximum !== null && amount > maximum) return { problem: above, values: { count: maximum, bound: maximum } };
    return null;
  }

  /** @param {Problem | null} found */
  showProblem(found) {
    one(this.element, ".error").textContent = found ? t(`problem.${found.problem}`, found.values) : "";
    for (const box of [this.entry, this.other, this.note, this.editable]) box?.removeAttribute("aria-invalid");
    if (!found) return;
    const boxes = { note_required: this.note, other_empty: this.other, text_empty: this.editable };
    const box = boxes[/** @type {keyof typeof boxes} */ (found.problem)] ?? this.entry;
    box?.setAttribute("aria-invalid", "true");
    if (box === this.note) this.openNote();
    else (box ?? this.element).focus();
    one(this.element, ".error").scrollIntoView({ block: "nearest" });
  }

  openNote() {
    one(this.element, ".note").setAttribute("open", "");
    this.note.focus();
  }

  /** Tick the recommended options, unless the person has chosen already. @param {boolean} chosenByHand */
  pickRecommended(chosenByHand) {
    const recommended = this.picks.filter((pick) => pick.parentElement?.querySelector("[data-recommended]"));
    if (!recommended.length || (chosenByHand && this.isFilled)) return;
    const wanted = this.rules.kind === "multi" ? recommended : recommended.slice(0, 1);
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
