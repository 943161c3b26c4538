/** The list of templates, and the editor with its preview. */

import { ApiError, fetchJson, fetchText, request } from "../connection.js";
import { closest, coalesced, one, parse } from "../dom.js";
import { confirmed, showError, toast } from "../feedback.js";
import { t } from "../i18n.js";
import { load, navigate } from "../router.js";
import { fillFrame } from "./frame.js";

const PREVIEW_AFTER_MS = 300;

/** @returns {Promise<import("../router.js").View>} */
export async function openTemplates() {
  const element = parse(await fetchText("/ui/admin/templates"));
  element.addEventListener("click", async (event) => {
    const { delete: id, confirm } = closest(event, "[data-delete]")?.dataset ?? {};
    if (!id || !confirm || !(await confirmed(confirm))) return;
    await request("DELETE", `/ui/admin/templates/${encodeURIComponent(id)}`).then(() => load(), showError);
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
  let timer = 0;

  /** @param {unknown} error */
  function showApiError(error) {
    if (error instanceof ApiError) problem.textContent = error.message;
    else showError(error);
  }

  const preview = coalesced(async () => {
    const page = await fetchJson("POST", "/ui/admin/preview", fields()).catch(showApiError);
    if (!page) return;
    problem.textContent = "";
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
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    clearTimeout(timer);
    request(id ? "PUT" : "POST", path, fields()).then(() => {
      toast(t("page.saved"));
      navigate("/admin/templates");
    }, showApiError);
  });
  // With `onMessage`, reconnecting leaves the view, and so the edits, as they are.
  return { element, onMessage() {} };
}
