/** An open ask's form: its steps, its draft, and submitting it. */

import { fetchJson, ignoreOfflineOrGone } from "./connection.js";
import { all, closest, maybe, one } from "./dom.js";
import { saveDraft, unsentDraft } from "./drafts.js";
import { showDraftExtras, startAction, thread } from "./extras.js";
import { showError } from "./feedback.js";
import { t } from "./i18n.js";
import { importLazily } from "./lazy.js";
import { isQueued, submit, unqueue } from "./outbox.js";
import { Question } from "./question.js";
import { showSteps } from "./steps.js";

/** @typedef {import("./drafts.js").Draft} Draft */
/** @typedef {import("./question.js").Problem} Problem */

export class AskForm {
  /** The question on show or in focus; one past the last is the review. */
  step = 0;
  /** The questions that the person has changed since the form appeared. @type {Set<Question>} */
  touched = new Set();
  /** @type {import("./extras/anchors.js").Comment[]} */
  comments = [];
  /** What the pressed button adds to the answer. */
  extraFields = {};
  /** Uploads and removals under way; each says whether it worked. @type {Set<Promise<boolean | undefined>>} */
  #transfers = new Set();
  #draftAt = 0;
  /** @type {{state: string, reply: Promise<any>} | undefined} */
  #checked;

  /**
   * @param {string} id
   * @param {HTMLFormElement} element
   * @param {Draft | null} draft
   * @param {import("./extras/files.js").Stored[]} uploaded
   */
  constructor(id, element, draft, uploaded) {
    this.uploaded = new Map(uploaded.map((file) => [file.id, file]));
    this.id = id;
    this.element = element;
    this.questions = all(element, ".question").map((question) => new Question(question));
    this.review = maybe(element, ".review");
    /** Approve and Reject, where they submit the form themselves. */
    this.decisions = all(element, ".actions [name=q0]");
    element.classList.add("live");
    element.addEventListener("input", (event) => this.#onInput(event));
    element.addEventListener("click", (event) => this.#onClick(event));
    element.addEventListener("submit", (event) => event.preventDefault());
    element.addEventListener("focusin", (event) => {
      const question = this.questionOf(event);
      if (question) this.step = this.questions.indexOf(question);
      // A decision that waits for its note is dropped once the person goes back to the buttons or the text.
      if (this.current && closest(event, ".actions, [data-editable]")) this.current.decision = undefined;
    });
    this.#showStep();
    this.loadDraft(draft);
    this.loadDraft(unsentDraft(id));
    // A file that no draft names still counts toward the limit, so it is shown, where it can be removed.
    const named = this.questions.flatMap(({ files }) => files);
    (this.current ?? this.questions[0])?.files.push(
      ...[...this.uploaded.keys()].filter((file) => !named.includes(file)),
    );
    this.showQueue();
    if (maybe(element, ".date"))
      importLazily("date-picker").then(({ addDatePickers }) => addDatePickers(element), ignoreOfflineOrGone);
    if (this.review && this.#draftAt) this.#check();
  }

  /** @returns {Question | undefined} none on the review */
  get current() {
    return this.questions[this.step];
  }

  get isLocked() {
    return one(this.element, "fieldset").hasAttribute("disabled");
  }

  /**
   * For a kind of form that has keys of its own.
   * @param {KeyboardEvent} _event @param {string} _key
   * @returns {boolean | undefined} whether the key is dealt with; nothing if it is as on any form
   */
  handleKey(_event, _key) {
    return undefined;
  }

  /** @param {boolean} intoTextBox */
  focus(intoTextBox) {
    const target = (intoTextBox && this.current?.entry) || this.current?.element || this.review;
    target?.focus({ preventScroll: true });
  }

  /** @param {number} step */
  goTo(step) {
    this.step = Math.max(0, Math.min(step, this.questions.length - (this.review ? 0 : 1)));
    this.#showStep();
    if (this.#draftAt) this.save();
    if (this.review) this.#check();
    if (this.current) this.focus(true);
    else this.#focusSubmit();
    (this.current?.element ?? this.review)?.scrollIntoView({ block: "nearest" });
  }

  /**
   * Leave the current question for the next, or for the submit button. The next key may be on its way, so this does
   * not wait for the daemon: it comes back to an invalid answer, unless the person has gone on.
   */
  async advance() {
    const question = this.current;
    if (question?.isMissing) return this.#showProblems([question], []);
    if (this.review || this.step < this.questions.length - 1) this.goTo(this.step + 1);
    else this.#focusSubmit();
    const step = this.step;
    if (!(await this.#check()) || !question?.problems.length || this.isLocked) return;
    if (this.step === step) this.#showProblems([question]);
    else question.showProblems();
  }

  /** Ask the daemon what is wrong. @returns {Promise<boolean>} whether it has said, and nothing has changed since */
  async #check() {
    const state = this.#stateToSend();
    const reply = await this.#problemsIn(JSON.stringify(state));
    if (!reply || JSON.stringify(state) !== JSON.stringify(this.#stateToSend())) return false;
    for (const question of this.questions) question.setProblems(reply.problems);
    this.#showStep();
    return true;
  }

  /** One request for each state. @param {string} state @returns {Promise<{problems: Problem[]} | undefined>} */
  #problemsIn(state) {
    if (this.#checked?.state !== state) {
      const reply = fetchJson("POST", `/ui/asks/${this.id}/check`, JSON.parse(state)).catch(() => {
        this.#checked = undefined; // submitting will say why
      });
      this.#checked = { state, reply };
    }
    return this.#checked.reply;
  }

  pickRecommended() {
    if (!maybe(this.element, "[data-recommended]")) return;
    for (const question of this.questions) question.pickRecommended(this.touched.has(question));
    this.save();
    if (this.review) this.goTo(this.questions.length);
    else this.#focusSubmit();
  }

  /** Fill in what was answered before. Approve and Reject only take the focus. @param {Question} question */
  usePreviousAnswer(question) {
    const prefill = JSON.parse(maybe(question.element, "[data-prefill]")?.dataset.prefill ?? "null");
    if (!prefill) return;
    question.fill(prefill);
    this.changed(question);
    const decision = this.decisions[prefill.picks[0] === "true" ? 0 : 1];
    (decision ?? question.element).focus();
  }

  /** @param {Question} question */
  changed(question) {
    this.touched.add(question);
    question.problems = [];
    question.showProblems();
    this.save();
    this.#showStep();
  }

  /** @param {Promise<boolean | undefined>} transfer */
  waitFor(transfer) {
    this.#transfers.add(transfer);
    transfer.finally(() => this.#transfers.delete(transfer));
  }

  /** @param {HTMLElement | null | undefined} button */
  async #submitAfterTransfers(button) {
    this.#lock(true);
    const worked = await Promise.all(this.#transfers).finally(() => this.#lock(false));
    const failed = this.questions.findIndex(({ element }) => maybe(element, "[data-file-error]:not(:empty)"));
    if (worked.every(Boolean)) this.submit(button);
    else this.goTo(failed < 0 ? this.step : failed);
  }

  /** The ask has ended. Take no more input, so that the draft is the whole of what was typed. */
  freeze() {
    this.#lock(true);
  }

  /** @param {boolean} isLocked */
  #lock(isLocked) {
    const page = this.element.closest(".ask") ?? this.element;
    for (const part of all(page, "fieldset, .comment textarea")) part.toggleAttribute("disabled", isLocked);
  }

  /** @param {boolean} [open] */
  toggleDecline(open) {
    const panel = maybe(this.element, ".decline");
    if (!panel) return maybe(this.element, "[name=decline]")?.focus(); // handing back takes no reason
    const isWanted = open ?? !panel.classList.contains("open");
    // A reason goes along with an answer too, so it stays in sight.
    const isOpen = panel.classList.toggle("open", isWanted || Boolean(this.#state().texts.reason?.trim()));
    one(this.element, "[data-action=decline]").ariaExpanded = String(isOpen);
    if (isWanted) one(panel, "textarea").focus();
    else this.focus(false);
  }

  /** @param {HTMLElement | null} [button] Approve or Reject, if that is what was pressed */
  submit(button) {
    if (this.#transfers.size) {
      this.#submitAfterTransfers(button);
      return;
    }
    if (this.current && button && this.decisions.includes(button)) {
      this.current.decision = button.matches("[value=true]");
    }
    if (this.questions.some(({ isMissing }) => isMissing)) {
      for (const question of this.questions) if (question.isMissing) question.problems = [];
      this.#showProblems(this.questions);
      const focused = document.activeElement;
      this.#check().then((isNew) => isNew && document.activeElement === focused && this.#showProblems(this.questions));
    } else if (!this.#blockedByUnsentMessage("note")) this.#send("answer");
  }

  decline() {
    if (!this.#blockedByUnsentMessage("reason")) this.#send("decline");
  }

  /**
   * An unsent message may be a condition of the answer, so nothing goes without it unless the person says so.
   * @param {"note" | "reason"} place where it could go instead
   */
  #blockedByUnsentMessage(place) {
    const box = this.#controls().find(({ name }) => name === "message");
    if (!box?.value.trim()) return false;
    this.#dropDecision();
    for (const button of all(this.element, "[data-move]")) button.hidden = button.dataset.move !== place;
    one(this.element, "#unsent").hidden = false;
    startAction(this, "ask-back");
    one(this.element, ".ask-back").scrollIntoView({ block: "center" });
    return true;
  }

  /** @param {import("./connection.js").ApiError} refusal */
  showApiError({ body: { problems = [] }, message }) {
    // Unless only its note is missing, the next try takes a fresh press of Approve or Reject.
    if (problems[0]?.control !== "note") this.#dropDecision();
    if (problems[0]?.message) this.#showProblems(this.questions, problems);
    else one(this.element, "[data-form-error]").textContent = t("page.not_stored", { error: message });
  }

  /** Lock the form while its answer waits for the daemon. */
  showQueue() {
    const queued = isQueued(this.id);
    this.#lock(queued);
    if (queued) this.#dropDecision();
    one(this.element, "[data-queued]").hidden = !queued;
  }

  /**
   * Show a draft, if it is newer than what is here.
   * @param {Draft | null} draft
   */
  loadDraft(draft) {
    if (!draft || !(draft.at > this.#draftAt)) return;
    this.#draftAt = draft.at;
    for (const control of this.#controls()) {
      if (control.matches(".pick > input"))
        control.checked = Boolean(draft.picks[control.name]?.includes(control.value));
      else
        control.value = draft.texts[control.name] ?? (control.matches("[data-editable]") ? control.defaultValue : "");
    }
    for (const question of this.questions) {
      if (question.note.value) one(question.element, ".note").setAttribute("open", "");
      question.files = [...(draft.attachments?.[question.name] ?? [])];
      question.problems = [];
    }
    this.comments = draft.comments ?? [];
    if (this.element.isConnected) showDraftExtras(this);
    if (draft.texts.message) maybe(this.element, ".ask-back")?.removeAttribute("hidden");
    if (draft.texts.reason) maybe(this.element, ".decline")?.classList.add("open");
    if (this.review) this.step = Math.max(0, Math.min(draft.step, this.questions.length));
    this.#showStep();
  }

  /** @returns {HTMLInputElement[]} */
  #controls() {
    return all(this.element, "input[name], textarea[name]");
  }

  /** @returns {import("./drafts.js").FormState} */
  #state() {
    const attachments = Object.fromEntries(this.questions.map(({ name, files }) => [name, files]));
    /** @type {import("./drafts.js").FormState} */
    const state = { picks: {}, texts: {}, attachments, comments: this.comments, locale: navigator.language };
    for (const control of this.#controls()) {
      if (control.matches("[data-editable]") && control.value === control.defaultValue) continue;
      if (!control.matches(".pick > input")) state.texts[control.name] = control.value;
      else if (control.checked) state.picks[control.name] = [...(state.picks[control.name] ?? []), control.value];
    }
    return state;
  }

  /** With the press of Approve or Reject, which is never drafted. */
  #stateToSend() {
    const state = this.#state();
    for (const { name, decision } of this.questions) if (decision !== undefined) state.picks[name] = [`${decision}`];
    return state;
  }

  #dropDecision() {
    for (const question of this.questions) question.decision = undefined;
  }

  save() {
    this.#draftAt = Math.max(Date.now(), this.#draftAt + 1);
    saveDraft(this.id, { ...this.#state(), step: this.step, at: this.#draftAt });
  }

  /** @param {"answer" | "decline"} action */
  #send(action) {
    one(this.element, "[data-form-error]").textContent = "";
    this.#lock(true);
    submit(this.id, { action, state: { ...this.#stateToSend(), ...this.extraFields } });
  }

  /** Mark those of the questions that are invalid, and go to the first. @param {Question[]} questions */
  #showProblems(questions, found = questions.flatMap(({ problems }) => problems)) {
    for (const question of questions) question.setProblems(found);
    for (const question of questions) question.showProblems();
    const first = questions.find(({ problems }) => problems.length);
    if (!first) return;
    this.goTo(this.questions.indexOf(first));
    first.focusProblem();
  }

  #focusSubmit() {
    maybe(this.element, "[data-submit]")?.focus();
  }

  #showStep() {
    for (const { element, edit } of this.questions) {
      maybe(element, "[data-edited]")?.toggleAttribute("hidden", edit === undefined);
    }
    if (this.review) showSteps(this, this.review);
  }

  /** @param {Event} event */
  questionOf(event) {
    const element = closest(event, ".question");
    return this.questions.find((question) => question.element === element);
  }

  /** @param {Event} event */
  #onInput(event) {
    const question = this.questionOf(event);
    const control = /** @type {HTMLInputElement} */ (event.target);
    if (control.matches("[data-filter]")) return question?.filter(control.value);
    if (question?.otherPick && event.target === question.other) {
      question.otherPick.checked = control.value !== "" || !question.takesSeveral;
    }
    if (control.name === "message" && !control.value) one(this.element, "#unsent").hidden = true;
    if (question) this.changed(question);
    else this.save();
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const question = this.questionOf(event);
    if (question?.otherPick?.checked && event.target === question.otherPick) question.other?.focus();
    const button = closest(event, "button");
    if (!button) return;
    const { step, action } = button.dataset;
    if (startAction(this, action, question)) return;
    if (step) {
      this.goTo(Number(step));
      // From the keyboard, a tab keeps the focus, so that Tab can go on to the links in its question.
      if (!event.detail && button.closest(".tabs")) button.focus();
    } else if (action === "next") this.advance();
    else if (action === "recommended") this.pickRecommended();
    else if (action === "earlier" && question) this.usePreviousAnswer(question);
    else if (button.closest(".ask-back")) thread().then(({ press }) => press(this, button), showError);
    else if (action === "decline") this.toggleDecline();
    else if (action === "clear" && question) {
      for (const pick of question.picks) pick.checked = false;
      this.#onInput(event);
    } else if (action === "restore" && question?.editable) {
      question.editable.value = question.editable.defaultValue;
      question.editable.focus();
      this.#onInput(event);
    } else if (action === "unqueue") {
      unqueue(this.id);
      this.showQueue();
    } else if (button.matches(":not([type=button])") && event.detail <= 1) {
      // The second half of a double click was aimed at whatever stood here before.
      if (button.matches("[name=decline]")) this.decline();
      else this.submit(button);
    }
  }
}
