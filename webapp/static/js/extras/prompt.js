/** A permission prompt's form. One key moves to a decision and Enter makes it, so no single key approves. */

import { request } from "../connection.js";
import { all, closest, coalesced, isTextBox, maybe, one, parse } from "../dom.js";
import { errorMessage, toast } from "../feedback.js";
import { AskForm } from "../form.js";
import { loadStrings, t } from "../i18n.js";
import { isArmed } from "../key-guard.js";
import { paneToScroll } from "../scrolling.js";

const PAGE = 0.85; // of the pane
const WORD_MS = 600; // shortcuts that follow each other this fast spell a word, such as "app"

export class PromptForm extends AskForm {
  /** The pattern and the command that the offer on screen is for. */
  #offerFor = "{}";
  #movedAt = -WORD_MS;

  /** @param {ConstructorParameters<typeof AskForm>} parts */
  constructor(...parts) {
    super(...parts);
    const { element } = this;
    loadStrings(element);
    this.question = /** @type {import("../question.js").Question} */ (this.questions[0]);
    /** @type {HTMLTextAreaElement | null} */
    this.pattern = element.querySelector("#pattern textarea");
    element.addEventListener("input", () => this.#refreshOffer());
    element.addEventListener("click", (event) => {
      const action = closest(event, "[data-action]")?.dataset.action;
      if (action === "edit") this.#edit();
      else if (action === "pattern") this.#editPattern();
      else if (action === "restore") this.#refreshOffer();
    });
    this.question.note.addEventListener("blur", () => element.classList.remove("rejecting"));
    this.#showState();
  }

  /** @param {import("../drafts.js").Draft | null} draft */
  loadDraft(draft) {
    super.loadDraft(draft);
    if (this.question) this.#showState(); // not while the base class is being built
  }

  #showState() {
    if (this.question.edit !== undefined) this.#showEditor();
    this.#refreshOffer();
  }

  /** @param {KeyboardEvent} event @param {string} key */
  handleKey(event, key) {
    if (isTextBox(event.target)) return key === "Enter" && !event.shiftKey ? this.#enterInBox(event) : undefined;
    if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
    const button = all(this.element, "[data-shortcut]").find(({ dataset }) => dataset.shortcut === key);
    if (!button && !/^[re1-9]$/.test(key)) return undefined;
    if (event.repeat || !isArmed()) return true;
    if (closest(event, "[data-shortcut]") && event.timeStamp - this.#movedAt < WORD_MS) return false;
    this.#movedAt = event.timeStamp;
    if (key === "2") this.#askReason();
    else if (key === "r" && maybe(this.element, "[data-action=pattern]:not([hidden])")) this.#editPattern();
    else if (key === "e" && this.question.editable) this.#edit();
    else if (!button || button.matches(":disabled")) return false;
    else if (key === "d" || !this.#scrollToUnread()) {
      button.focus();
      button.closest(".remember")?.scrollIntoView({ block: "nearest" });
    }
    return true;
  }

  /** In a text box, Enter can reject and never approves. @param {KeyboardEvent} event */
  #enterInBox(event) {
    if (event.target === this.question.note && this.element.matches(".rejecting")) {
      if (!event.repeat) this.submit(this.decisions[1]);
    } else if (event.target === this.pattern || event.ctrlKey || event.metaKey) this.focus(false);
    else return false;
    return true;
  }

  #askReason() {
    this.question.openNote();
    this.element.classList.add("rejecting");
  }

  /** A call is allowed only once its end has been on screen. A diff or a plan is read as far as the person likes. */
  #scrollToUnread() {
    const [reading, pane] = [maybe(document, ".prompt:not(.split) .reading"), paneToScroll()];
    if (!reading || !pane || reading.getBoundingClientRect().bottom <= pane.getBoundingClientRect().bottom)
      return false;
    pane.scrollBy(0, pane.clientHeight * PAGE);
    toast(t("prompt.page.read_on"));
    return true;
  }

  #showEditor() {
    one(this.element, ".editor").hidden = false;
    one(this.element, "[data-action=edit]").hidden = true;
  }

  #edit() {
    const box = this.question.editable;
    this.#showEditor();
    box?.focus();
    box?.setSelectionRange(box.value.length, box.value.length);
  }

  #editPattern() {
    one(this.element, "#pattern").hidden = false;
    one(this.element, "[data-action=pattern]").ariaExpanded = "true";
    this.pattern?.focus();
    this.pattern?.setSelectionRange(this.pattern.value.length, this.pattern.value.length);
  }

  get #offerWanted() {
    const pattern = this.pattern?.value === this.pattern?.defaultValue ? undefined : this.pattern?.value;
    return JSON.stringify({ pattern, text: this.question.edit });
  }

  /** No rule can be made while the words on screen are about another. */
  #refreshOffer() {
    const offer = maybe(this.element, "#offer > *");
    if (!offer) return;
    const isCurrent = this.#offerFor === this.#offerWanted;
    const scopes = isCurrent ? (offer.dataset.scopes ?? "").split(" ") : [];
    for (const button of all(this.element, "[data-scope]"))
      button.toggleAttribute("disabled", !scopes.includes(button.dataset.scope ?? ""));
    // An edit can make a rule possible where the agent's command had none.
    if (this.question.edit !== undefined) one(this.element, "[data-action=pattern]").hidden = false;
    if (!isCurrent) this.#fetchOffer();
  }

  #fetchOffer = coalesced(async () => {
    const [wanted, place] = [this.#offerWanted, one(this.element, "#offer")];
    if (wanted === this.#offerFor) return;
    try {
      const reply = await request("POST", `/ui/asks/${this.id}/offer`, JSON.parse(wanted));
      place.replaceChildren(parse(await reply.text()));
    } catch (error) {
      return toast(errorMessage(error));
    }
    this.#offerFor = wanted;
    this.#refreshOffer();
  });

  /** @param {HTMLElement | null} [button] */
  submit(button) {
    if (!button || !this.decisions.includes(button) || button.matches(":disabled")) return;
    const { scope, mode } = button.dataset;
    const remember = scope && { scope, pattern: one(this.element, "#offer > *").dataset.pattern };
    this.extraFields = { mode, remember };
    super.submit(button);
  }
}
