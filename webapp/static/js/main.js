/** Starts the inbox, and decides what follows from each thing that the daemon says. */

import { openAsk } from "./ask-view.js";
import { notify, withdraw } from "./attention.js";
import { ApiError, connect, hasSession, ignoreOfflineOrGone, listen, sendMessage, signIn } from "./connection.js";
import { fromTemplate, one } from "./dom.js";
import { sendDrafts } from "./drafts.js";
import { toast } from "./feedback.js";
import { t } from "./i18n.js";
import { listenForInboxKeys } from "./keys.js";
import { importLazily } from "./lazy.js";
import {
  agentRows,
  clearList,
  desertedIds,
  onListChange,
  openCount,
  pendingIds,
  refreshList,
  skippedIds,
} from "./list.js";
import { onResult, sendQueued } from "./outbox.js";
import { reloadWhenIdle } from "./reload.js";
import { currentView, load, navigate, notifyView, show, startRouter } from "./router.js";

const root = document.documentElement;
const hasRoomForBoth = matchMedia("(min-width: 761px)");
let closeTab = false;
let linkWasUsed = false;
let hasConnected = false;

const admin = () => import("./admin/main.js");

/** @returns {Promise<import("./router.js").View>} */
async function openHome() {
  skippedIds.clear();
  await refreshList();
  const element = fromTemplate("home");
  const heading = one(element, "h1");
  const allClear = heading.textContent;
  const showCount = async () => {
    element.classList.toggle("busy", openCount > 0);
    heading.textContent = openCount ? t("page.waiting", { count: openCount }) : allClear;
    if (agentRows().length || element.matches(".has-agents"))
      await importLazily("extras/agents").then(({ showOverview }) => showOverview(element), ignoreOfflineOrGone);
  };
  element.dataset.title = "";
  await showCount();
  return { element, isIdle: true, shown: fillIdlePage, onMessage: () => void refreshList().then(showCount) };
}

/** @param {string} id */
function openListedAsk(id) {
  skippedIds.delete(id);
  return openAsk(id);
}

/** Bring up the oldest pending ask if nothing else is being read. On a phone, home is the list itself. */
function fillIdlePage() {
  const view = currentView();
  if (!view || !(view.askId || hasRoomForBoth.matches)) return;
  const [others, deserted] = [pendingIds().filter((id) => id !== view.askId && !skippedIds.has(id)), desertedIds()];
  const awaited = others.find((id) => !deserted.includes(id));
  const givesWay = deserted.includes(view.askId ?? "") && !document.hasFocus();
  const next = view.isIdle ? (awaited ?? others[0]) : givesWay && awaited;
  if (!next) return;
  // A tab with no past is one that a script may close.
  navigate(`/asks/${next}`, { replace: !view.askId || closeTab });
}

/** @param {string} id @param {import("./outbox.js").Result} result @param {string} [notice] */
async function afterSubmit(id, result, notice) {
  const view = currentView()?.askId === id ? currentView() : null;
  if (result === "queued") return view?.form?.showQueue();
  if (result instanceof ApiError && result.status !== 409 && view?.form) {
    view.form.showQueue();
    return view.form.showApiError(result);
  }
  if (result instanceof ApiError) {
    toast(result.status === 409 ? t("page.too_late") : t("page.not_stored", { error: result.message }));
    return view?.onMessage?.({ type: "settled", id });
  }
  toast(notice ?? t(result === "answer" ? "page.sent" : "page.declined"));
  if (!view) return;
  view.wasAnsweredHere = true;
  await refreshList();
  view.onMessage?.({ type: "settled", id });
  if (closeTab && openCount === 0) close();
}

function showSignedOut() {
  showOffline(false);
  // Each retry comes here again, and must not wipe a token that is being typed.
  if (currentView()?.element.matches(".signed-out")) return;
  const element = fromTemplate("signed-out");
  one(element, "[data-link-used]").hidden = !linkWasUsed;
  document.body.dataset.page = "signed-out";
  clearList();
  show({ element });
  if (location.pathname.startsWith("/admin")) admin().then(({ offerTokenSignIn }) => offerTokenSignIn(element));
}

/** @param {boolean} isOffline */
function showOffline(isOffline) {
  one(document, "#offline span").hidden = !isOffline;
  document.body.classList.toggle("is-offline", isOffline);
}

async function catchUp() {
  hasConnected = true;
  showOffline(false);
  if (navigator.userActivation?.hasBeenActive) sendMessage({ type: "used" });
  if (!currentView()?.onMessage) load();
  await Promise.all([sendDrafts().then(sendQueued), refreshList()]);
  const pending = pendingIds();
  if (pending.length === openCount) withdraw((id) => !pending.includes(id));
  currentView()?.form?.showQueue();
}

/** @param {import("./connection.js").Message} message */
function onMessage(message) {
  const { type } = message;
  notifyView(message);
  if (type === "ready") catchUp();
  else if (type === "signed-out" || (type === "stranger" && !hasConnected)) showSignedOut();
  else if (type === "offline" || type === "stranger") {
    showOffline(true);
    if (!hasConnected) show({ element: fromTemplate("unreachable") });
  } else if (type === "settings") {
    root.dataset.theme = message.theme;
    closeTab = message.closeTab;
    if (message.language !== root.dataset.languageSetting) location.reload();
    else if (message.build !== root.dataset.build) reloadWhenIdle();
  } else if (type === "alert") {
    if (message.chime) importLazily("extras/chime").then(({ chime }) => chime(), ignoreOfflineOrGone);
    const [ids, section] = message.agent ? [[`agents/${message.agent}`], "/"] : [message.ids, "/asks/"];
    if (message.notify) notify(message.title, message.body, ids, (id) => navigate(section + id));
  } else if (type === "show") {
    importLazily("extras/show").then(({ showPage }) => showPage(message.path), ignoreOfflineOrGone);
  } else if (type === "check") {
    refreshList().then(() => sendMessage({ type: "confirm" }));
  } else if (type !== "drafted") {
    if (type === "settled") withdraw((id) => id === message.id);
    refreshList();
  }
}

startRouter([
  [/^\/asks\/([^/]+)$/, openListedAsk],
  [/^\/agents\/([^/]+)$/, async (id) => (await importLazily("agent-view")).openAgent(id)],
  [/^\/history$/, async () => (await importLazily("history-view")).openHistory()],
  [/^\/rules$/, async () => (await importLazily("extras/rules-view")).openRules()],
  [/^\/settings$/, async () => (await importLazily("settings-view")).openSettings()],
  [/^\/admin(\/.*)?$/, async (path) => (await admin()).openAdmin(path)],
  [/^/, openHome],
]);
// After the router, or a click on a link would leave the page with the code spent and no session.
const code = /^\/signin\/(.+)/.exec(location.pathname)?.[1];
if (code) {
  const target = await signIn(code);
  linkWasUsed = !target && !hasSession();
  if (location.pathname.startsWith("/signin/")) history.replaceState(null, "", target ?? "/");
}
listenForInboxKeys();
onListChange(fillIdlePage);
onListChange(() => {
  const stopped = agentRows().filter((row) => row.matches("[data-state=idle], [data-state=terminal]"));
  withdraw((id) => id.startsWith("agents/") && !stopped.some(({ dataset }) => dataset.key === id));
});
onResult(afterSubmit);
listen(onMessage);
addEventListener("pointerdown", () => sendMessage({ type: "used" }));
addEventListener("keydown", () => sendMessage({ type: "used" }), { once: true });
connect();
