/** Channels, and the messages that left this machine. */

import { showTimes } from "../clock.js";
import { fetchText, ignoreOfflineOrGone, request } from "../connection.js";
import { all, closest, coalesced, one, parse, reconcile } from "../dom.js";
import { confirmed, showError } from "../feedback.js";

const PATH = "/ui/admin/delivery";

/** @returns {Promise<import("../router.js").View>} */
export async function openDelivery() {
  const element = parse(await fetchText(PATH));
  const sections = one(element, "[data-sections]");
  // Only sections that reconcile has seen are kept, and replacing one would swallow a click on it.
  reconcile(sections, all(sections, ":scope > *"));
  const refresh = coalesced(async () => {
    const html = await fetchText(PATH).catch(ignoreOfflineOrGone);
    if (html) reconcile(sections, all(parse(html), "[data-sections] > *"));
    showTimes();
  });
  element.addEventListener("click", async (event) => {
    if (closest(event, "[data-dismiss]")) await request("POST", `${PATH}/dismiss`, {}).catch(showError);
    const retry = closest(event, "[data-retry]")?.dataset.retry;
    if (retry) await request("POST", retry, {}).catch(showError);
    const { remove: name, confirm } = closest(event, "[data-remove]")?.dataset ?? {};
    if (!name || !confirm || !(await confirmed(confirm))) return;
    await request("DELETE", `/ui/admin/channels/${encodeURIComponent(name)}`).then(refresh, showError);
  });
  return {
    element,
    shown: refresh,
    onMessage({ type }) {
      if (["ready", "delivery", "settled"].includes(type)) refresh();
    },
  };
}
