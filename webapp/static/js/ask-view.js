/** The page of one ask, kept in step with the daemon. */

import { showTimes } from "./clock.js";
import { fetchJson, fetchText, ignoreOfflineOrGone, request } from "./connection.js";
import { all, closest, coalesced, isTextBox, maybe, one, parse, reconcile } from "./dom.js";
import { sendDraft } from "./drafts.js";
import { hasAction, showDraftExtras, showSettled, thread } from "./extras.js";
import { confirmDeletion, showError, toast } from "./feedback.js";
import { AskForm } from "./form.js";
import { loadStrings, t } from "./i18n.js";
import { expectStrayKeys } from "./key-guard.js";
import { addStyles, importLazily } from "./lazy.js";
import { agentRows, openCount, refreshList } from "./list.js";
import { isInFlight } from "./outbox.js";
import { showQuestionReminder } from "./question-reminder.js";
import { currentView, load, navigate } from "./router.js";

const LIST_FILES_FROM = 4;
const GROUP_BLOCKS_FROM = 300;
const PROMPT_OUTCOME_MS = 2500; // for someone who was about to decide it to see that it has ended
/** @type {typeof import("./extras/scroll-positions.js") | undefined} */
let scrollPositions;

/** @param {string} id */
export async function openAsk(id) {
  await sendDraft(id);
  const element = parse(await fetchText(`/ui/asks/${id}`));
  if (maybe(element, ".locked")) await addStyles("settled");
  await prepareContext(element).catch(ignoreOfflineOrGone);
  if (!element.matches(".prompt")) return new AskView(id, element, AskForm);
  const [{ PromptForm }] = await Promise.all([importLazily("extras/prompt"), addStyles("prompt")]);
  return new AskView(id, element, PromptForm);
}

/** Bring in what only some contexts need. @param {HTMLElement} page */
async function prepareContext(page) {
  const [reading, diffs] = [maybe(page, ".reading"), all(page, ".reading .diff")];
  if (maybe(page, ".callout, .steps, .card, .tree")) await addStyles("blocks");
  if (reading && reading.childElementCount >= GROUP_BLOCKS_FROM)
    (await importLazily("extras/contents")).groupBlocks(reading);
  if (diffs.length >= LIST_FILES_FROM) (await importLazily("extras/contents")).list(diffs);
}

/** @param {string} id @param {string} thenTo */
export async function deleteAsk(id, thenTo) {
  if (!(await confirmDeletion(1))) return;
  await request("DELETE", `/ui/asks/${id}`);
  toast(t("page.deleted", { count: 1 }));
  if (history.state?.from === thenTo)
    history.back(); // to the same search, and the same place in it
  else await navigate(thenTo, { replace: true });
}

class AskView {
  wasAnsweredHere = false;
  #endedWhileShown = false;
  #outcomeWasSeen = false;

  /** @param {string} id @param {HTMLElement} element @param {typeof AskForm} Form */
  constructor(id, element, Form) {
    this.askId = id;
    this.element = element;
    const form = element.querySelector("form");
    const { draft = "null", uploaded = "[]" } = one(element, ".answer").dataset;
    loadStrings(one(element, ".answer"));
    this.form = form && new Form(id, form, JSON.parse(draft), JSON.parse(uploaded));
    element.classList.toggle("commentable", Boolean(this.form && hasAction(this.form, "comment")));
    element.addEventListener("click", (event) => this.#onClick(event).catch(showError));
  }

  get isIdle() {
    const isDone = this.#outcomeWasSeen || (this.#endedWhileShown && !document.hasFocus());
    return this.wasAnsweredHere || (isDone && !maybe(this.element, ".unsent-draft"));
  }

  /** @param {boolean} browsing */
  shown(browsing) {
    one(this.element, "[data-live]").role = this.form ? null : "status";
    // On a phone, a focused text box would raise the keyboard over the question.
    this.form?.focus(!browsing && matchMedia("(pointer: fine)").matches);
    if (this.form) showDraftExtras(this.form);
    else showSettled(this.askId, this.element);
    if (maybe(this.element, ".thread-message")) this.#refreshThread();
    if (this.form) showQuestionReminder(this.form, this.element);
    scrollPositions?.restorePosition(this.askId);
  }

  async leaving() {
    const hasMoved = all(document, "main, .reading").some((pane) => pane.scrollTop);
    if (hasMoved) scrollPositions ??= await importLazily("extras/scroll-positions").catch(ignoreOfflineOrGone);
    if (this.element.isConnected) scrollPositions?.savePosition(this.askId);
  }

  /** @param {import("./connection.js").Message} message */
  onMessage({ type, id, agent }) {
    if (type === "agent" && this.isIdle) this.#makeWayForTurn(agent);
    if (type !== "ready" && id !== this.askId) return;
    if (type === "deleted") return void load();
    if (type === "drafted" || type === "ready") this.#refreshDraft();
    if (type === "remarked" || type === "ready") this.#refreshThread();
    if (type !== "drafted") this.#refreshStatus();
  }

  /** A turn's last message is news, and the record of an answer is not. @param {string} agentId */
  async #makeWayForTurn(agentId) {
    const state = () => agentRows().find(({ dataset }) => dataset.key === `agents/${agentId}`)?.dataset.state;
    if (state() === "idle") return;
    await refreshList();
    if (state() === "idle" && !openCount && currentView() === this && this.isIdle) navigate("/");
  }

  #refreshThread = coalesced(async () => {
    const form = this.form;
    if (form && hasAction(form, "ask-back")) await thread().then(({ refresh }) => refresh(form), ignoreOfflineOrGone);
  });

  #refreshDraft = coalesced(async () => {
    if (this.form)
      this.form.loadDraft(await fetchJson("GET", `/ui/asks/${this.askId}/draft`).catch(ignoreOfflineOrGone));
  });

  #refreshStatus = coalesced(async () => {
    const html = await fetchText(`/ui/asks/${this.askId}/status`).catch(ignoreOfflineOrGone);
    if (!html || isInFlight(this.askId) || currentView() !== this) return;
    const status = parse(html);
    if (this.form && status.dataset.status !== "open") await this.#lock().catch(ignoreOfflineOrGone);
    reconcile(one(this.element, "[data-live]"), [status]);
    showTimes();
  });

  /** Swap the form for the record of it. The context stays as it is, scrolled and folded. */
  async #lock() {
    if (isTextBox(document.activeElement) && this.element.isConnected) expectStrayKeys();
    this.form?.freeze();
    await Promise.all([sendDraft(this.askId), addStyles("settled")]);
    const settled = parse(await fetchText(`/ui/asks/${this.askId}?context=no`));
    this.form = null;
    this.element.classList.remove("commentable");
    maybe(this.element, ".jump")?.remove();
    one(this.element, ".answer").replaceWith(one(settled, ".answer"));
    one(this.element, "[data-live]").role = "status";
    this.#endedWhileShown = true;
    showSettled(this.askId, this.element);
    if (this.isIdle) refreshList(); // which brings up an ask that was already waiting
    if (this.element.matches(".from-client")) setTimeout(() => this.#makeWayForAsks(), PROMPT_OUTCOME_MS);
  }

  /** A client's prompt that was settled elsewhere leaves nothing to read, even in a tab that has the focus. */
  #makeWayForAsks() {
    this.#outcomeWasSeen = true;
    if (currentView() === this) refreshList();
  }

  /** @param {MouseEvent} event */
  async #onClick(event) {
    // Folding a file by its stuck name would otherwise leave the reader far below it.
    const name = closest(event, ".reading .diff summary");
    if (name && name.offsetTop > 2) name.parentElement?.scrollIntoView();
    const button = closest(event, "[data-action]");
    const action = button?.dataset.action;
    if (action === "withdraw") {
      await request("POST", `/api/v1/asks/${this.askId}/cancel`, {});
      this.wasAnsweredHere = true;
      await refreshList();
    } else if (action === "delete") {
      await deleteAsk(this.askId, "/history");
    } else if (action === "copy" && button?.previousElementSibling) {
      await copy(button.previousElementSibling);
    }
  }
}

/** @param {Element} element */
export async function copy(element) {
  // Selected first: where the clipboard is out of reach (plain HTTP, or refused), the person's own keys can copy it.
  getSelection()?.selectAllChildren(element);
  await navigator.clipboard?.writeText(element.textContent ?? "").then(
    () => toast(t("page.copied")),
    () => undefined,
  );
}
