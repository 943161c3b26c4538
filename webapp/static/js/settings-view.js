/** The settings: each change is saved as it is made. */

import { fetchJson, fetchText, ignoreOfflineOrGone, request } from "./connection.js";
import { all, closest, coalesced, one, parse } from "./dom.js";
import { chime } from "./extras/chime.js";
import { setUpChat } from "./extras/connect.js";
import { errorMessage, toast } from "./feedback.js";
import { t } from "./i18n.js";
import { addStyles } from "./lazy.js";

await addStyles("pages");

/**
 * @param {string} [path] where the page comes from and its changes go
 * @returns {Promise<import("./router.js").View>}
 */
export async function openSettings(path = "/ui/settings") {
  const element = parse(await fetchText(path));
  let saving = 0;
  let saved = 0;
  /** The text box with an edit that is not saved yet. @type {EventTarget | null} */
  let editing = null;

  /** Show what is really in force, which another tab or the file may have changed. */
  const refresh = coalesced(async () => {
    const savedBefore = saved;
    const fresh = parse(await fetchText(path));
    if (saving || saved !== savedBefore) return;
    one(element, ":scope > .error").textContent = one(fresh, ":scope > .error").textContent;
    for (const control of /** @type {HTMLInputElement[]} */ (all(fresh, "[name]"))) {
      /** @type {HTMLInputElement} */
      const shown = one(element, `#${control.id}`);
      const { checked, value } = control;
      if (shown.innerHTML !== control.innerHTML) shown.replaceChildren(...control.childNodes);
      if (shown !== editing && !shown.ariaInvalid)
        Object.assign(shown, shown.type === "checkbox" ? { checked } : { value });
      if (control.placeholder) shown.placeholder = control.placeholder;
    }
    for (const about of all(fresh, "[data-about]")) {
      const shown = one(element, `#${about.id}`);
      if (shown.innerHTML !== about.innerHTML) shown.replaceWith(about);
    }
  });

  /**
   * A refused text stays in its box, to be corrected.
   * @param {string} name
   * @param {string} text empty if there is none
   */
  function showRefusal(name, text) {
    element.querySelector(`#${name}-error`)?.remove();
    one(element, `#${name}`).ariaInvalid = text ? "true" : null;
    if (!text) return;
    const properties = { id: `${name}-error`, className: "error", role: "alert", textContent: text };
    one(element, `#${name}-help`).after(Object.assign(document.createElement("p"), properties));
  }

  /** @param {string} name @param {unknown} value */
  async function save(name, value) {
    saving += 1;
    const refusal = await request("PATCH", path, { [name]: value }).then(() => "", errorMessage);
    const isText = one(element, `#${name}`).matches("[type=text], [type=password]");
    if (isText) showRefusal(name, refusal);
    if (refusal) toast(isText ? "" : refusal);
    else toast(t("page.saved"));
    saving -= 1;
    saved += 1;
    await refresh().catch(ignoreOfflineOrGone);
  }

  element.addEventListener("input", (event) => {
    editing = event.target;
  });
  element.addEventListener("change", (event) => {
    const { name, type, checked, value } = /** @type {HTMLInputElement} */ (event.target);
    editing = null;
    if (name === "sound" && checked) chime();
    // A secret's box is empty whether or not one is set, so only Reset removes it.
    if (value || type !== "password") save(name, type === "checkbox" ? checked : value);
  });
  element.addEventListener("click", (event) => {
    const name = closest(event, "[data-reset]")?.dataset.reset;
    if (name) save(name, null);
    const test = closest(event, "[data-test-phone]");
    if (test && !test.ariaDisabled) testPhone(test);
  });

  for (const button of all(element, "[data-allow-notifications]")) {
    button.hidden = globalThis.Notification?.permission !== "default";
    button.addEventListener("click", async () => {
      button.hidden = (await Notification.requestPermission()) !== "default";
    });
  }

  const chats = all(element, "[data-chat]").map(setUpChat);

  return {
    element,
    onMessage({ type }) {
      if (["settings", "delivery", "chat", "ready"].includes(type)) refresh().catch(ignoreOfflineOrGone);
      if (type === "chat" || type === "ready") for (const check of chats) check();
    },
  };
}

/** @param {HTMLElement} button */
async function testPhone(button) {
  button.ariaDisabled = "true";
  try {
    /** @type {{results: {name: string, error: string | null}[]}} */
    const { results } = await fetchJson("POST", "/api/v1/phone/test");
    const failures = results.filter(({ error }) => error).map(({ name, error }) => `${name}: ${error}`);
    toast(failures.join(" ") || t("page.test_sent"));
  } catch (error) {
    toast(errorMessage(error));
  }
  button.ariaDisabled = null;
}
