/** Attachments: uploading, showing and removing them. */

import { ApiError, fetchJson, ignoreOfflineOrGone, Offline, request } from "../connection.js";
import { all, one } from "../dom.js";
import { newChip } from "../extras.js";
import { errorMessage } from "../feedback.js";
import { t } from "../i18n.js";

/** @typedef {import("../form.js").AskForm} AskForm */
/** @typedef {import("../question.js").Question} Question */
/** @typedef {{id: string, name: string, kind: string, note?: string}} Stored */

const MAX_FILES = 10;
const MAX_BYTES = 10 * 1024 * 1024;
/** Blob URLs by path, for one ask at a time. @type {Map<string, string>} */
const addresses = new Map();

/** @param {string} askId @param {string} [id] */
const pathOf = (askId, id = "") => `/api/v1/asks/${askId}/attachments/${id}`;

/**
 * Make a chip a download, with a thumbnail for an image. Only a script can send the token, hence the blob.
 * @param {string} askId @param {HTMLElement} chip
 */
async function link(askId, chip) {
  const path = pathOf(askId, chip.dataset.file);
  for (const [other, address] of addresses) {
    if (other.startsWith(pathOf(askId))) continue;
    URL.revokeObjectURL(address);
    addresses.delete(other);
  }
  const blob = addresses.has(path) ? null : await request("GET", path).catch(ignoreOfflineOrGone);
  if (blob) addresses.set(path, URL.createObjectURL(blob));
  const href = addresses.get(path);
  if (!href) return;
  Object.assign(one(chip, "a"), { href, download: one(chip, "bdi").textContent });
  if (chip.dataset.kind !== "image") return;
  const thumbnail = Object.assign(new Image(), { src: href, alt: "" });
  // Few browsers show HEIC or TIFF.
  thumbnail.addEventListener("error", () => showCopy(thumbnail, `${path}?scaled`), { once: true });
  one(chip, "a > *").replaceWith(thumbnail);
}

/** @param {HTMLImageElement} thumbnail @param {string} path */
async function showCopy(thumbnail, path) {
  const blob = addresses.has(path) ? null : await request("GET", path).catch(ignoreOfflineOrGone);
  if (blob) addresses.set(path, URL.createObjectURL(blob));
  thumbnail.src = addresses.get(path) ?? "";
}

/** @param {string} askId @param {HTMLElement} root */
export function showStored(askId, root) {
  for (const chip of all(root, "[data-file]")) link(askId, chip);
}

/** @param {AskForm} form */
export async function show(form) {
  if (form.questions.some(({ files }) => files.some((id) => !form.uploaded.has(id)))) {
    /** @type {Stored[]} */
    const stored = (await fetchJson("GET", `/ui/asks/${form.id}/attachments`).catch(ignoreOfflineOrGone)) ?? [];
    for (const file of stored) form.uploaded.set(file.id, file);
  }
  for (const question of form.questions) {
    const list = one(question.element, ".files");
    const shown = new Map(all(list, "[data-file]").map((chip) => [chip.dataset.file ?? "", chip]));
    for (const [id, chip] of shown) if (!question.files.includes(id)) chip.remove();
    for (const id of question.files.filter((each) => !shown.has(each))) {
      const file = form.uploaded.get(id);
      const chip = newChip(form, file?.name ?? id);
      Object.assign(chip.dataset, { file: id, kind: file?.kind });
      one(chip, "button").addEventListener("click", () => form.waitFor(remove(form, question, id)));
      list.insertBefore(chip, list.querySelector("[aria-busy]"));
      link(form.id, chip);
    }
  }
}

/** @param {Question} question @param {string} text */
function showFileError(question, text) {
  one(question.element, "[data-file-error]").append(`${text}\n`);
  return false;
}

/** @param {AskForm} form @param {Question} question @param {string} id */
async function remove(form, question, id) {
  one(question.element, "[data-file-error]").textContent = "";
  try {
    await request("DELETE", pathOf(form.id, id));
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 404)) return showFileError(question, errorMessage(error));
  }
  question.files = question.files.filter((each) => each !== id);
  form.changed(question);
  await show(form);
  one(question.element, "[data-action=attach]").focus();
  return true;
}

/**
 * @param {AskForm} form @param {Question} question @param {File} file
 * @returns {Promise<boolean>} whether it was stored; throws `Offline` if it is worth another try
 */
export async function upload(form, question, file) {
  const { name } = file;
  if (file.size > MAX_BYTES) return showFileError(question, t("files.too_big", { name }));
  if (all(form.element, ".files li:not(.waiting)").length >= MAX_FILES)
    return showFileError(question, t("files.too_many", { name }));
  const chip = newChip(form, name);
  chip.ariaBusy = "true";
  one(chip, "button").replaceWith(`\u00a0· ${t("files.uploading")}`);
  one(question.element, ".files").append(chip);
  try {
    const bytes = await file.arrayBuffer().catch(() => null);
    if (!bytes) return showFileError(question, t("files.unreadable", { name }));
    /** @type {Stored} */
    const stored = await fetchJson(
      "POST",
      `/api/v1/asks/${form.id}/attachments?${new URLSearchParams({ name })}`,
      bytes,
    );
    form.uploaded.set(stored.id, stored);
    question.files.push(stored.id);
    if (stored.note) showFileError(question, `${name}: ${stored.note}`);
  } catch (error) {
    if (error instanceof Offline) throw error;
    return showFileError(question, `${name}: ${errorMessage(error)}`);
  } finally {
    chip.remove();
  }
  // Once the page is left, this form's draft is stale. The next one takes the file in as a stray.
  if (form.element.isConnected) form.changed(question);
  await show(form);
  return true;
}
