/** Connecting a chat service from the settings: its tokens, the pairing code, and then a test message. */

import { ApiError, fetchJson, ignoreOfflineOrGone, request } from "../connection.js";
import { all, closest, coalesced, maybe, one, parse } from "../dom.js";
import { confirmed, errorMessage, toast } from "../feedback.js";
import { t } from "../i18n.js";

/**
 * @param {HTMLElement} section one service's
 * @returns {() => void} to call when its status may have changed
 */
export function setUpChat(section) {
  const name = section.dataset.chat;
  const path = `/api/v1/chats/${name}`;
  /** @type {HTMLFormElement} */
  const form = one(section, "form");
  /** @type {HTMLInputElement[]} */
  const boxes = all(form, "input");
  const error = Object.assign(document.createElement("p"), { className: "error", role: "alert" });
  let expiry = 0;
  let lastStep = Promise.resolve();
  const unfinished = new Set();

  /** @param {string} text */
  function showFailure(text) {
    error.textContent = text;
    section.append(error);
  }

  function close() {
    clearTimeout(expiry);
    maybe(section, ".pairing")?.remove();
    form.reset();
    form.hidden = true;
    error.remove();
  }

  function askForTokens() {
    form.hidden = false;
    boxes[0]?.focus();
  }

  /** A step waits its turn, and a double click is one step. @param {() => Promise<unknown>} step */
  function attempt(step) {
    if (unfinished.has(step)) return;
    unfinished.add(step);
    lastStep = lastStep.then(() => run(step)).finally(() => unfinished.delete(step));
  }

  /** @param {() => Promise<unknown>} step */
  async function run(step) {
    section.ariaBusy = "true";
    error.remove();
    try {
      await step();
    } catch (failure) {
      showFailure(errorMessage(failure));
      if (failure instanceof ApiError && failure.body.problem === "unauthorized") askForTokens();
    } finally {
      section.ariaBusy = null;
    }
  }

  async function pair() {
    const panel = parse(await (await request("POST", `/ui/chats/${name}/pairing`)).text());
    close();
    form.after(panel);
    panel.focus();
    const lapse = () => {
      close();
      showFailure(panel.dataset.lapsed ?? "");
    };
    // A little early, since a code that has lapsed looks like one that was used.
    expiry = setTimeout(lapse, (Number(panel.dataset.seconds) - 5) * 1000);
  }

  async function cancel() {
    close();
    await request("DELETE", `${path}/pairing`);
  }

  const saveTokens = () => request("PUT", `${path}/tokens`, { tokens: boxes.map((box) => box.value) }).then(pair);
  const sendTest = () => request("POST", `${path}/test`).then(() => toast(t("page.test_sent")));
  const disconnect = () => request("DELETE", path).then(close);

  const finishIfPaired = coalesced(async () => {
    const panel = maybe(section, ".pairing");
    if (!panel) return;
    /** @type {{chats: {name: string, paired: boolean, pairing: boolean}[]}} */
    const { chats } = await fetchJson("GET", "/api/v1/chats");
    const status = chats.find((chat) => chat.name === name);
    if (status?.pairing || !panel.isConnected) return;
    close();
    if (status?.paired) attempt(sendTest);
  });

  // The page saves every other box as it changes.
  for (const type of ["input", "change"]) form.addEventListener(type, (event) => event.stopPropagation());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(saveTokens);
  });
  section.addEventListener("click", async (event) => {
    const { action, confirm = "" } = closest(event, "[data-action]")?.dataset ?? {};
    if (action === "tokens") askForTokens();
    else if (action === "pair") attempt(pair);
    else if (action === "close") close();
    else if (action === "cancel") attempt(cancel);
    else if (action === "disconnect" && (await confirmed(confirm))) attempt(disconnect);
  });

  return () => finishIfPaired().catch(ignoreOfflineOrGone);
}
