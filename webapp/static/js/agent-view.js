/** The page of one agent: what it last said, and the person's reply. */

import { setPageTitle } from "./attention.js";
import { showTimes } from "./clock.js";
import { fetchText, ignoreOfflineOrGone, request } from "./connection.js";
import { all, closest, coalesced, isTextBox, maybe, one, parse, reconcile } from "./dom.js";
import { errorMessage, toast } from "./feedback.js";
import { t } from "./i18n.js";
import { disarm, expectStrayKeys, isArmed, isStray } from "./key-guard.js";
import { addStyles } from "./lazy.js";
import { refreshList } from "./list.js";
import { currentView } from "./router.js";
import { load, store } from "./storage.js";

/** @param {string} id */
export async function openAgent(id) {
  const [html] = await Promise.all([fetchText(`/ui/agents/${id}`), addStyles("agents")]);
  return new AgentView(id, parse(html));
}

class AgentView {
  #wasRepliedHere = false;
  #isSending = false;
  #wasTypedAt = false;

  /** @param {string} id @param {HTMLElement} element */
  constructor(id, element) {
    this.agentId = id;
    this.element = element;
    this.reply = /** @type {HTMLFormElement} */ (one(element, ".reply"));
    this.box = /** @type {HTMLTextAreaElement} */ (one(this.reply, "textarea"));
    this.renaming = /** @type {HTMLFormElement} */ (one(element, ".rename"));
    this.titleBox = /** @type {HTMLInputElement} */ (one(this.renaming, "input"));
    this.box.value = load(`reply.${id}`)?.text ?? "";
    this.#showReplyBox();
    for (const part of all(element, "[data-live]")) reconcile(part, all(part, ":scope > *")); // notes each as it came
    this.box.addEventListener("input", () => this.#saveDraft());
    this.renaming.addEventListener("reset", () => this.#showRenaming(false));
    element.addEventListener("click", (event) => this.#onClick(event));
    element.addEventListener("submit", (event) => {
      event.preventDefault();
      if (event.target === this.reply) this.#send();
      else this.#rename();
    });
  }

  /** Once a reply from here has arrived, the next ask may take the page. */
  get isIdle() {
    const hasArrived = all(this.element, "[data-status]").at(-1)?.dataset.status === "delivered";
    return this.#wasRepliedHere && hasArrived && !this.box.value && Boolean(this.renaming.hidden);
  }

  /** @param {boolean} browsing */
  shown(browsing) {
    // On a phone, a focused text box would raise the keyboard over the message.
    if (!browsing && !maybe(this.element, ".agent-ask") && matchMedia("(pointer: fine)").matches)
      this.box.focus({ preventScroll: true });
  }

  /** An agent starts and stops waiting with its asks' own messages. @param {import("./connection.js").Message} message */
  onMessage({ type, agent }) {
    if (agent === this.agentId || ["ready", "presence", "opened", "settled", "waiting"].includes(type)) this.#refresh();
  }

  /** @param {KeyboardEvent} event @param {string} key @returns {boolean} whether it was this page's */
  onKey(event, key) {
    const hasModifier = event.ctrlKey || event.metaKey;
    // An ask that comes while the box has the focus shows this key too.
    const isEnterInEmptyBox = key === "Enter" && event.target === this.box && !this.box.value;
    if (key === "Enter" && hasModifier && this.renaming.hidden) this.#send();
    else if (key === "Escape" && !this.renaming.hidden) this.#showRenaming(false);
    else if (hasModifier || event.altKey || (isTextBox(event.target) && !isEnterInEmptyBox)) return false;
    else if (this.#isEarlyTyping(key)) return true;
    else if (key === "Enter" && !closest(event, "a, button, summary")) {
      if (isArmed()) maybe(this.element, ".agent-ask")?.click();
      this.box.focus();
    } else if (key === "r") this.box.focus();
    else if (key === "e" && isArmed()) this.#showRenaming(true);
    else if (key === "t" && isArmed()) this.#jump();
    else return false;
    return true;
  }

  /** Until the page is armed, an R, J or K inside a word must not open the box or another page. @param {string} key */
  #isEarlyTyping(key) {
    if (isArmed()) this.#wasTypedAt = false;
    if (isArmed() || !/^\S$/u.test(key) || (!this.#wasTypedAt && "rjk?".includes(key))) return false;
    if (this.#wasTypedAt) {
      expectStrayKeys();
      toast(t("page.typing"));
    }
    this.#wasTypedAt = true;
    return true;
  }

  #refresh = coalesced(async () => {
    const html = await fetchText(`/ui/agents/${this.agentId}`).catch(ignoreOfflineOrGone);
    if (!html || currentView() !== this) return;
    const fresh = parse(html);
    const parts = all(this.element, "[data-live]");
    for (const [index, part] of all(fresh, "[data-live]").entries())
      reconcile(/** @type {HTMLElement} */ (parts[index]), all(part, ":scope > *"));
    Object.assign(this.element.dataset, fresh.dataset);
    this.reply.toggleAttribute("data-closed", one(fresh, ".reply").hasAttribute("data-closed"));
    this.#showReplyBox();
    setPageTitle(fresh.dataset.title ?? "");
    showTimes();
    if (this.isIdle) refreshList();
  });

  /** A draft stays in view, to be copied, when the agent can no longer take it. */
  #showReplyBox() {
    const isClosed = this.reply.hasAttribute("data-closed");
    if (isClosed && !this.box.value && document.activeElement === this.box) expectStrayKeys();
    this.reply.hidden = isClosed && !this.box.value;
    /** @type {HTMLButtonElement} */ (one(this.reply, "button")).disabled = isClosed;
  }

  /** The same words keep their key until they are known to have arrived, so sending twice says them once. */
  #saveDraft() {
    const [text, earlier] = [this.box.value, load(`reply.${this.agentId}`)];
    const draft = earlier?.text === text ? earlier : { text, key: `${Date.now()}-${Math.random()}` };
    store(`reply.${this.agentId}`, text ? draft : null);
    return draft;
  }

  async #send() {
    if (this.#isSending || this.reply.hasAttribute("data-closed")) return;
    if (!this.box.value.trim()) return this.box.focus();
    const draft = this.#saveDraft();
    this.#isSending = true;
    // Now, and not once it is stored, or the next shortcut could still land in the box.
    this.element.parentElement?.focus({ preventScroll: true });
    this.#wasTypedAt = false;
    disarm();
    const wasStored = await this.#attempt("#reply-error", "POST", "/messages", draft);
    this.#isSending = false;
    if (!wasStored) return;
    if (this.box.value.startsWith(draft.text)) this.box.value = this.box.value.slice(draft.text.length);
    store(`reply.${this.agentId}`, null);
    this.#saveDraft();
    await this.#refresh();
    this.#wasRepliedHere = true;
    if (this.isIdle) refreshList();
    this.element.parentElement?.scrollTo(0, this.element.scrollHeight);
  }

  /** @param {HTMLElement} message */
  async #withdraw(message) {
    const id = message.dataset.message;
    const tooLate = one(message, "[data-too-late]").dataset.tooLate ?? "";
    const wasWithdrawn = await this.#attempt("#reply-error", "POST", `/messages/${id}/withdraw`, {});
    if (wasWithdrawn) {
      store(`reply.${this.agentId}`, null); // its key would name the withdrawn message
      this.box.value ||= one(message, ".user-text").textContent ?? "";
      this.#saveDraft();
      this.#showReplyBox();
      this.box.focus();
    }
    await this.#refresh();
    // The daemon's reason is in English.
    if (!wasWithdrawn && maybe(this.element, `[data-message="${id}"]:is([data-status=taken], [data-status=delivered])`))
      one(this.element, "#reply-error").textContent = tooLate;
  }

  #jump() {
    this.#attempt("#agent-error", "POST", "/jump", {});
  }

  async #rename() {
    if (await this.#attempt("#agent-error", "PATCH", "", { title: this.titleBox.value })) this.#showRenaming(false);
  }

  /** @param {boolean} isOpen */
  #showRenaming(isOpen) {
    this.renaming.hidden = !isOpen;
    one(this.element, ".agent-heading").hidden = isOpen;
    if (!isOpen) return this.element.parentElement?.focus();
    this.titleBox.value = this.element.dataset.givenTitle ?? "";
    this.titleBox.focus();
    this.titleBox.select();
  }

  /**
   * Whether the request succeeded. If not, the element at `selector` says why.
   * @param {string} selector @param {string} method @param {string} action @param {object} body
   */
  async #attempt(selector, method, action, body) {
    const error = one(this.element, selector);
    error.textContent = "";
    try {
      await request(method, `/api/v1/agents/${this.agentId}${action}`, body);
      return true;
    } catch (failure) {
      error.textContent = errorMessage(failure);
      return false;
    }
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const action = closest(event, "[data-action]")?.dataset.action;
    const message = closest(event, "[data-message]");
    if (action === "jump") this.#jump();
    else if (action === "withdraw" && message) this.#withdraw(message);
    else if (action === "rename") this.#showRenaming(true);
    else if (action === "reuse") {
      const text = message?.querySelector(".user-text")?.textContent;
      this.box.value = [this.box.value.trimEnd(), text].filter(Boolean).join("\n");
      this.#saveDraft();
      this.box.focus();
    }
  }
}

// A character that no shortcut has taken starts a reply, or the rest of its word would be taken for shortcuts.
addEventListener("keydown", (event) => {
  const [view, isTaken] = [currentView(), event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey];
  if (!(view instanceof AgentView) || isTaken || isTextBox(event.target)) return;
  if (isArmed() && /^\S$/u.test(event.key) && !isStray(event)) view.box.focus();
});
