/** Drafts: in this browser from the first keystroke, and with the daemon a moment later. */

import { ApiError, Offline, request } from "./connection.js";
import { load, store, storedUnder } from "./storage.js";

/**
 * What has been entered, by the name of each control.
 * @typedef {object} FormState
 * @property {Record<string, string[]>} picks
 * @property {Record<string, string>} texts
 * @property {Record<string, string[]>} [attachments]
 * @property {import("./extras/anchors.js").Comment[]} [comments]
 * @property {string} [locale] by which numbers are read
 */
/** @typedef {FormState & {step: number, at: number}} Draft */

const SEND_AFTER_MS = 400;
let timer = 0;

/**
 * The draft that the daemon does not have yet.
 * @param {string} id
 * @returns {Draft | null}
 */
export const unsentDraft = (id) => load(`draft.${id}`);

/**
 * @param {string} id
 * @param {Draft} draft
 */
export function saveDraft(id, draft) {
  store(`draft.${id}`, draft);
  timer ||= setTimeout(sendDrafts, SEND_AFTER_MS);
}

/** @param {string} id */
export async function sendDraft(id) {
  const draft = unsentDraft(id);
  if (!draft) return;
  try {
    await request("PUT", `/ui/asks/${id}/draft`, draft);
  } catch (error) {
    if (!(error instanceof Offline || error instanceof ApiError)) throw error;
    if (error instanceof Offline || error.status !== 404) return;
  }
  if (unsentDraft(id)?.at === draft.at) store(`draft.${id}`, null);
}

export async function sendDrafts() {
  clearTimeout(timer);
  timer = 0;
  await Promise.all(storedUnder("draft.").map(sendDraft));
}

document.addEventListener("visibilitychange", sendDrafts);
