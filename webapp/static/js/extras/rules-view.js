/** The rules: what each covers, what it has allowed, and removing it. */

import { showTimes } from "../clock.js";
import { fetchText, ignoreOfflineOrGone, request } from "../connection.js";
import { all, closest, coalesced, maybe, one, parse, reconcile } from "../dom.js";
import { showError, toast } from "../feedback.js";
import { loadStrings, t } from "../i18n.js";
import { guard } from "../key-guard.js";
import { addStyles } from "../lazy.js";

await Promise.all(["pages", "prompt"].map(addStyles));

/** @param {HTMLElement} rule @param {string} [before] for a further page */
async function showCalls(rule, before) {
  const calls = parse(await fetchText(`/ui/rules/${rule.dataset.key}/calls?before=${before ?? ""}`));
  const list = one(rule, "[data-calls]");
  maybe(list, "[data-before]")?.remove();
  if (before) list.append(...calls.children);
  else list.replaceChildren(...calls.children);
  showTimes();
}

/** @returns {Promise<import("../router.js").View>} */
export async function openRules() {
  const element = parse(await fetchText("/ui/rules"));
  const rows = one(element, "[data-rows]");
  loadStrings(element);
  reconcile(rows, all(rows, ":scope > *"));

  const refresh = coalesced(async () => {
    const opened = all(rows, ".rule:has([open])").map((rule) => rule.dataset.key);
    const fresh = all(parse(await fetchText("/ui/rules")), "[data-rows] > *");
    const haveMoved = fresh.some((row, index) => row.dataset.key !== rows.children[index]?.getAttribute("data-key"));
    reconcile(rows, fresh);
    if (haveMoved) guard(rows, "[data-remove]"); // a second tap would remove the rule that has moved up
    for (const key of opened) maybe(rows, `[data-key="${key}"] details`)?.toggleAttribute("open", true);
    showTimes();
  });

  /** @param {HTMLElement} rule */
  async function remove(rule) {
    await request("DELETE", `/api/v1/rules/${rule.dataset.key}`);
    toast(t("rules.page.removed"));
    one(document, "main").focus();
    await refresh();
  }

  rows.addEventListener(
    "toggle",
    (event) => {
      const rule = closest(event, ".rule:has([open])");
      if (rule) showCalls(rule).catch(showError);
    },
    { capture: true },
  );
  rows.addEventListener("click", (event) => {
    const [rule, before] = [closest(event, ".rule"), closest(event, "[data-before]")?.dataset.before];
    if (rule && before) showCalls(rule, before).catch(showError);
    // The second half of a double click would remove the same rule again.
    else if (rule && closest(event, "[data-remove]") && event.detail <= 1) remove(rule).catch(showError);
  });
  return {
    element,
    onMessage({ type }) {
      if (["ready", "rules", "settled"].includes(type)) refresh().catch(ignoreOfflineOrGone);
    },
  };
}
