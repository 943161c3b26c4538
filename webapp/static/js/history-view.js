/** The history: searched as you type, grouped by the reader's own days. */

import { dayName, showTimes } from "./clock.js";
import { fetchJson, fetchText, ignoreOfflineOrGone, request } from "./connection.js";
import { all, closest, coalesced, maybe, one, parse, reconcile } from "./dom.js";
import { confirmed, showError, toast } from "./feedback.js";
import { t } from "./i18n.js";
import { addStyles } from "./lazy.js";

await addStyles("pages");

/** @param {HTMLElement[]} rows */
function withDayHeadings(rows) {
  let previous = "";
  return rows.flatMap((row) => {
    const time = maybe(row, "time")?.getAttribute("datetime");
    const day = time ? dayName(new Date(time)) : previous;
    if (day === previous) return [row];
    previous = day;
    return [Object.assign(document.createElement("h2"), { className: "eyebrow", textContent: day }), row];
  });
}

/** @param {string} path @param {string} fileName */
export async function download(path, fileName) {
  const url = URL.createObjectURL(await request("GET", path));
  Object.assign(document.createElement("a"), { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** @param {() => string} currentQuery @param {() => Promise<void>} refresh */
async function deleteMatching(currentQuery, refresh) {
  const query = currentQuery();
  const { count, asOf } = await fetchJson("GET", `/ui/history/count?${query}`);
  await refresh(); // after the count, so that the list behind the question has all that was counted
  if (!count || query !== currentQuery()) return;
  const unlisted = count - all(document, ".record").length;
  const warning = unlisted > 0 ? ` ${t("page.delete_unlisted", { number: unlisted })}` : "";
  if (!(await confirmed(t("page.confirm_delete", { count }) + warning))) return;
  const { deleted } = await fetchJson("DELETE", `/ui/history?${query}&settledBefore=${asOf}`);
  toast(t("page.deleted", { count: deleted }));
}

/**
 * @param {string} [under] the part of the app that shows it, and that its rows lead to
 * @returns {Promise<import("./router.js").View>}
 */
export async function openHistory(under = "") {
  const element = parse(await fetchText(`/ui/history?under=${under}&${location.search.slice(1)}`));
  /** @type {HTMLFormElement} */
  const form = one(element, "form");
  const query = () => {
    const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
    return String(new URLSearchParams(fields.filter(([, value]) => value)));
  };
  // Kept with the address, so that Back returns to the same place in a long list.
  let pages = history.state?.pages ?? 1;

  const refresh = coalesced(async () => {
    /** @type {HTMLElement[]} */
    const rows = [];
    const asked = `${query()}&under=${under}`;
    for (let page = 0; page < pages && (page === 0 || rows.at(-1)?.dataset.before); page++) {
      const before = rows.pop()?.dataset.before ?? "";
      rows.push(...all(parse(await fetchText(`/ui/history/rows?${asked}&before=${before}`)), ":scope > *"));
    }
    reconcile(one(element, "[data-rows]"), withDayHeadings(rows));
    showTimes();
  });
  await refresh();

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    pages = 1;
    history.replaceState(null, "", `${under}/history${query() && "?"}${query()}`);
    refresh().catch(showError);
  });
  element.addEventListener("click", (event) => {
    const format = closest(event, "[data-export]")?.dataset.export;
    if (format) download(`/ui/history/export.${format}?${query()}`, `askd-history.${format}`).catch(showError);
    else if (closest(event, "[data-delete]")) deleteMatching(query, refresh).catch(showError);
    else if (closest(event, ".record")) history.replaceState({ pages, top: element.scrollTop }, "");
    else if (closest(event, "[data-before]")) {
      pages += 1;
      refresh().catch(showError);
    }
  });
  return {
    element,
    shown: () => element.scrollTo(0, history.state?.top ?? 0),
    onMessage({ type }) {
      if (["ready", "settled", "delivered", "ran", "deleted"].includes(type)) refresh().catch(ignoreOfflineOrGone);
    },
  };
}
