/** Open asks, and the record of one ask. */

import { deleteAsk } from "../ask-view.js";
import { showTimes } from "../clock.js";
import { fetchJson, fetchText, ignoreOfflineOrGone, request } from "../connection.js";
import { all, closest, coalesced, one, parse, reconcile } from "../dom.js";
import { showError } from "../feedback.js";
import { load } from "../router.js";
import { fillFrame } from "./frame.js";

/** @param {string} id */
const cancel = (id) => request("POST", `/api/v1/asks/${id}/cancel`, {}).catch(showError);

/** @returns {Promise<import("../router.js").View>} */
export async function openLive() {
  const element = parse(await fetchText("/ui/admin/live"));
  const refresh = coalesced(async () => {
    const html = await fetchText("/ui/admin/live").catch(ignoreOfflineOrGone);
    if (html) reconcile(one(element, "[data-rows]"), all(parse(html), "[data-rows] > *"));
    showTimes();
  });
  element.addEventListener("click", (event) => {
    const id = closest(event, "[data-cancel]")?.dataset.cancel;
    // The second half of a double click would land on the next ask's button.
    if (id && event.detail <= 1) cancel(id);
  });
  return {
    element,
    shown: refresh,
    onMessage({ type }) {
      if (["ready", "opened", "settled", "waiting", "extended"].includes(type)) refresh();
    },
  };
}

/**
 * @param {string} id
 * @returns {Promise<import("../router.js").View>}
 */
export async function openRecord(id) {
  const path = `/ui/admin/asks/${id}`;
  const [html, page] = await Promise.all([fetchText(path), fetchJson("GET", `${path}/page`)]);
  const element = parse(html);
  fillFrame(one(element, "iframe"), page);
  element.addEventListener("click", (event) => {
    if (closest(event, "[data-cancel], [data-action=withdraw]")) cancel(id);
    else if (closest(event, "[data-action=delete]")) deleteAsk(id, "/admin/history").catch(showError);
  });
  return {
    element,
    onMessage(message) {
      if (message.type === "ready" || (message.id === id && !["drafted", "extended"].includes(message.type))) load();
    },
  };
}
