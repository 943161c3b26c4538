/** Answers on their way. Each is stored before it is sent, and stays until the daemon has said yes or no. */

import { ApiError, fetchJson, Offline } from "./connection.js";
import { sendDraft } from "./drafts.js";
import { load, store, storedUnder } from "./storage.js";

/** @typedef {{action: "answer" | "decline", state: import("./drafts.js").FormState, key?: string, body?: object}} Submission */
/** @typedef {"answer" | "decline" | "queued" | ApiError} Result */

/** @type {Set<string>} */
const inFlight = new Set();
/** @type {((id: string, result: Result, notice?: string) => void)[]} */
const listeners = [];

/** @param {(id: string, result: Result, notice?: string) => void} listener */
export function onResult(listener) {
  listeners.push(listener);
}

/** @param {string} id */
export const isQueued = (id) => load(`outbox.${id}`) !== null;

/** @param {string} id */
export const isInFlight = (id) => inFlight.has(id);

/** @param {string} id */
export function unqueue(id) {
  if (!inFlight.has(id)) store(`outbox.${id}`, null);
}

/**
 * @param {string} id
 * @param {Submission} submission
 */
export function submit(id, submission) {
  // By the key, the daemon knows a submission that it already has: after a reload, or from another tab.
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  store(`outbox.${id}`, { ...submission, key });
  return send(id);
}

export async function sendQueued() {
  await Promise.all(storedUnder("outbox.").map(send));
}

/** @param {string} id */
async function send(id) {
  /** @type {Submission | null} */
  const submission = load(`outbox.${id}`);
  if (!submission || inFlight.has(id)) return;
  /** @type {Result} */
  let result = submission.action;
  let notice;
  inFlight.add(id);
  try {
    await sendDraft(id); // first, so that the text can be copied if the answer comes too late
    const { action, state, key, body } = submission; // 0.1.0 queued a body for the API
    const path = `${body ? "/api/v1" : "/ui"}/asks/${id}/${action}`;
    notice = (await fetchJson("POST", path, body ?? { ...state, key })).notice;
  } catch (error) {
    if (!(error instanceof Offline || error instanceof ApiError)) throw error;
    result = error instanceof ApiError ? error : "queued";
  } finally {
    inFlight.delete(id);
  }
  if (result !== "queued") unqueue(id);
  for (const listener of listeners) listener(id, result, notice);
}
