/** Finding the ask that this frame was drawn for, showing it, and keeping it in step with the daemon. */

import { openAsk } from "../ask-view.js";
import { ApiError, Offline } from "../connection.js";
import { closest, one } from "../dom.js";
import { sendDrafts } from "../drafts.js";
import { toast } from "../feedback.js";
import { t } from "../i18n.js";
import { listenForKeys } from "../key-listener.js";
import { onResult, sendQueued } from "../outbox.js";
import { scrollByKey } from "../scrolling.js";
import { followHost } from "./appearance.js";
import { askHost, notifyHost, onHost } from "./host.js";
import { carryRequests, claim, reader, send } from "./link.js";
import { currentView, show } from "./router.js";

const RESULT_MS = 100; // the result of a call that has ended comes this soon after its arguments
const RETRY_MS = 1000;
const MAX_RETRY_MS = 30_000;

const toInbox = one(document, "#to-inbox");
/** The ask that is on show or on its way. */
let askId = "";
let hasCallEnded = false;
let interruptWatch = () => {};

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {string} [text] with `code` in backticks */
function notice(text = "") {
  const code = (/** @type {string} */ textContent) => Object.assign(document.createElement("code"), { textContent });
  one(document, "#notice").replaceChildren(...text.split("`").map((part, index) => (index % 2 ? code(part) : part)));
}

/** @param {unknown} error */
function showFailure(error) {
  if (!(error instanceof Offline || error instanceof ApiError)) throw error;
  askId = "";
  show(null);
  toInbox.hidden = true;
  notice(t(error instanceof ApiError && error.status === 404 ? "frame.gone" : "frame.cannot_show"));
}

/** @param {import("./link.js").Grant} grant */
async function open({ ask, progress }) {
  askId = ask;
  const view = await openAsk(ask);
  if (askId !== ask) return;
  show(view);
  notice();
  toInbox.hidden = false;
  await watch(view, progress);
}

/** Until the call ends, its arguments are all there is to go by. @param {object} known */
async function findBlockedCall(known) {
  await pause(RESULT_MS);
  while (!hasCallEnded) {
    const grant = await claim(known).catch((error) => (hasCallEnded ? null : Promise.reject(error)));
    if (grant && !hasCallEnded) return open(grant);
  }
}

/** Its ticket is certain, and overrules what the arguments led to. @param {any} result */
async function onCallEnded(result) {
  const ticket = result._meta?.["askd/ticket"];
  hasCallEnded = true;
  if (!ticket) return askId || notice(result.isError ? t("frame.no_ask") : t("frame.cannot_show"));
  if (askId && ticket.startsWith(askId)) return;
  askId = "";
  show(null);
  const grant = await claim({ ticket });
  if (grant) await open(grant);
}

/** @param {import("../router.js").View} view @param {import("./link.js").Progress | null} known */
async function watch(view, known) {
  const id = view.askId ?? "";
  let delay = RETRY_MS;
  while (currentView() === view) {
    const interrupted = new Promise((resolve) => {
      interruptWatch = () => resolve(null);
    });
    const polled = send(id, "POST /watch", known).catch((error) => (error instanceof Offline ? null : error));
    const reply = await Promise.race([polled, interrupted]);
    if (currentView() !== view) return;
    if (reply instanceof Error) throw reply;
    document.body.classList.toggle("is-offline", !reply);
    if (!reply) {
      known = null; // so that the next poll is answered at once
      notice(t("frame.offline"));
      await pause(delay);
      delay = Math.min(delay * 2, MAX_RETRY_MS);
      continue;
    }
    /** @type {import("./link.js").Progress} */
    const now = JSON.parse(reply);
    if (known) delay = RETRY_MS;
    else notice();
    const changes = /** @type {const} */ (["drafted", "remarked", "waiting"]).filter((it) => now[it] !== known?.[it]);
    for (const type of changes) view.onMessage?.({ type, id });
    if (!now.open && view.form) one(document, "main").scrollTo(0, 0); // to where it says how the ask ended
    known = now;
    await sendDrafts().then(sendQueued);
    if (!now.open && (now.delivered || !changes.length) && !view.form) return;
    // The form is still up if the request for what replaces it has failed.
    if (!now.open && !changes.length) view.onMessage?.({ type: "settled", id });
  }
}

/** @param {string} id @param {import("../outbox.js").Result} result */
function afterSubmit(id, result) {
  const view = currentView();
  if (view?.askId !== id) return;
  if (result === "queued") return view.form?.showQueue();
  if (result instanceof ApiError && result.status !== 409) {
    view.form?.showQueue();
    return view.form?.showApiError(result);
  }
  if (result instanceof ApiError) toast(t("page.too_late"));
  view.onMessage?.({ type: "settled", id });
}

/** Whether the host has opened it. @param {string} url */
const openLink = (url) =>
  askHost("ui/open-link", { url }).then(
    ({ isError }) => !isError,
    () => false,
  );

async function openInbox() {
  await sendDrafts();
  const reply = await send(askId, "POST /inbox").then(JSON.parse, () => null);
  if (!reply || (reply.url && !(await openLink(reply.url)))) notice(t("frame.run_open"));
}

/** A sandbox follows no link and saves no file. @param {MouseEvent} event */
async function onClick(event) {
  if (closest(event, "[type=file]")) {
    event.preventDefault();
    return notice(t("frame.no_files"));
  }
  const link = closest(event, "a");
  if (!link) return;
  event.preventDefault();
  const href = link.getAttribute("href") ?? "";
  if (link.closest(".files")) notice(t("frame.no_files"));
  else if (href.startsWith("#")) document.getElementById(href.slice(1))?.scrollIntoView();
  else if (!(await openLink(href))) notice(t("frame.no_link"));
}

/** @param {Record<string, any>} context the host's */
export function start(context) {
  Object.assign(reader, { locale: context.locale ?? navigator.language, onPhone: context.platform === "mobile" });
  carryRequests(
    () => askId,
    () => interruptWatch(),
  );
  onResult(afterSubmit);
  listenForKeys((event, key) => !(event.ctrlKey || event.metaKey || event.altKey) && scrollByKey(event, key));
  document.addEventListener("click", onClick);
  toInbox.addEventListener("click", openInbox);
  toInbox.textContent = t("frame.to_inbox");
  notice(t("frame.waiting"));

  onHost("ui/notifications/tool-input", (input) => {
    findBlockedCall({ arguments: input.arguments ?? {}, requestId: context.toolInfo?.id }).catch(showFailure);
  });
  onHost("ui/notifications/tool-result", (result) => onCallEnded(result).catch(showFailure));
  onHost("ui/notifications/tool-cancelled", () => onCallEnded({ isError: true }));
  onHost("ui/notifications/host-context-changed", followHost);
  onHost("ui/resource-teardown", sendDrafts);
  notifyHost("ui/notifications/initialized", {});
  followHost(context);
}
