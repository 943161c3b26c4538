/** The list of templates, and the editor with its preview. */

import { ApiError, fetchJson, fetchText, request } from "../connection.js";
import { closest, coalesced, one, parse } from "../dom.js";
import { confirmed, showError, toast } from "../feedback.js";
import { t } from "../i18n.js";
import { load, navigate } from "../router.js";
import { store, load as stored } from "../storage.js";
import { fillFrame } from "./frame.js";

const PREVIEW_AFTER_MS = 300;

/** @returns {Promise<import("../router.js").View>} */
export async function openTemplates() {
  const element = parse(await fetchText("/ui/admin/templates"));
  element.addEventListener("click", async (event) => {
    const { delete: id, confirm } = closest(event, "[data-delete]")?.dataset ?? {};
    if (!id || !confirm || !(await confirmed(confirm))) return;
    await request("DELETE", `/ui/admin/templates/${encodeURIComponent(id)}`).then(() => {
      store(`template.${encodeURIComponent(id)}`, null);
      return load();
    }, showError);
  });
  return { element };
}

/**
 * @param {string | null} id as it is in the address; null for a new template
 * @returns {Promise<import("../router.js").View>}
 */
export async function openEditor(id) {
  const path = id ? `/ui/admin/templates/${id}` : "/ui/admin/templates";
  const element = parse(await fetchText(id ? path : `/ui/admin/new-template${location.search}`));
  /** @type {HTMLFormElement} */
  const form = one(element, "form");
  const fields = () => Object.fromEntries(new FormData(form));
  const problem = one(element, "#spec-error");
  const [overwrite, discard] = [one(form, "[data-overwrite]"), one(form, "[data-discard]")];
  let timer = 0;

  // Edits stay in this browser until they are saved or discarded, with the version that they began from.
  const draftKey = `template.${id ?? `?${new URLSearchParams(location.search).get("from") ?? ""}`}`;
  const untouched = JSON.stringify(fields());
  const draft = stored(draftKey);
  for (const [name, value] of Object.entries(draft ?? {})) Object.assign(one(form, `[name=${name}]`), { value });
  one(element, "[data-restored]").hidden = discard.hidden = !draft;
  form.addEventListener("input", () => {
    discard.hidden = JSON.stringify(fields()) === untouched;
    store(draftKey, discard.hidden ? null : fields());
  });
  discard.addEventListener("click", () => {
    store(draftKey, null);
    load();
  });

  /** @param {unknown} error */
  function showApiError(error) {
    if (error instanceof ApiError) problem.textContent = error.message;
    else showError(error);
  }

  const preview = coalesced(async () => {
    const page = await fetchJson("POST", "/ui/admin/preview", fields()).catch(showApiError);
    if (!page) return;
    if (overwrite.hidden) problem.textContent = "";
    // A fresh frame, since loading into the old one would add a step to Back.
    const old = one(element, "iframe");
    const frame = /** @type {HTMLIFrameElement} */ (old.cloneNode());
    fillFrame(frame, page);
    old.replaceWith(frame);
  });
  await preview();

  one(form, "textarea").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(preview, PREVIEW_AFTER_MS);
  });

  /** @param {object} body */
  async function save(body) {
    clearTimeout(timer);
    try {
      await request(id ? "PUT" : "POST", path, body);
    } catch (error) {
      overwrite.hidden = !(id && error instanceof ApiError && error.status === 409);
      return showApiError(error);
    }
    store(draftKey, null);
    toast(t("page.saved"));
    navigate("/admin/templates");
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    save(fields());
  });
  overwrite.addEventListener("click", () => save({ ...fields(), version: "" }));
  // With `onMessage`, reconnecting leaves the view, and so the edits, as they are.
  return { element, onMessage() {} };
}
