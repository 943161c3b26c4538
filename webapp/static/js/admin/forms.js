/** Published forms, and one form with its responses. */

import { copy } from "../ask-view.js";
import { showTimes } from "../clock.js";
import { fetchText, ignoreOfflineOrGone, request } from "../connection.js";
import { all, closest, coalesced, maybe, parse, reconcile } from "../dom.js";
import { confirmed, showError } from "../feedback.js";
import { download } from "../history-view.js";
import { navigate } from "../router.js";

const LISTS = "[data-preserve=rows], [data-preserve=invitations]";

/** @param {HTMLElement} parent */
const children = (parent) => all(parent, ":scope > *");

/**
 * A page that follows the daemon. Its `data-preserve` parts are never replaced, though the rows of a list come and go.
 * @param {string} path
 * @returns {Promise<import("../router.js").View>}
 */
async function openLivePage(path) {
  const element = parse(await fetchText(path));
  /** @param {HTMLElement} part */
  const preservedOr = (part) =>
    (part.dataset.preserve && maybe(element, `[data-preserve=${part.dataset.preserve}]`)) || part;
  /** @param {HTMLElement} fresh */
  function update(fresh) {
    for (const list of all(fresh, LISTS)) reconcile(preservedOr(list), children(list).map(preservedOr));
    reconcile(element, children(fresh).map(preservedOr));
  }
  update(element); // notes each part's source, so that the first refresh keeps what has not changed
  const refresh = coalesced(async () => {
    const html = await fetchText(path).catch(ignoreOfflineOrGone);
    if (html) update(parse(html));
    showTimes();
  });
  return {
    element,
    onMessage({ type }) {
      if (type === "ready" || type === "delivery") refresh();
    },
  };
}

export const openForms = () => openLivePage("/ui/admin/forms");

/**
 * @param {string} slug as it is in the address
 * @returns {Promise<import("../router.js").View>}
 */
export async function openForm(slug) {
  const path = `/ui/admin/forms/${slug}`;
  const view = await openLivePage(path + location.search);

  /** @param {HTMLElement} button */
  async function act(button) {
    const { action, confirm, format, response } = button.dataset;
    if (confirm && !(await confirmed(confirm))) return;
    if (action === "copy" && button.previousElementSibling) await copy(button.previousElementSibling);
    else if (action === "export") await download(`${path}/export.${format}`, `askd-responses.${format}`);
    else if (action === "delete") await request("DELETE", path).then(() => navigate("/admin/forms", { replace: true }));
    else if (action === "dismiss") await request("POST", `${path}/dismiss`, {});
    else if (action === "forget") await request("DELETE", `${path}/responses/${response}`);
    else await request("PATCH", path, { closed: action === "close" });
  }

  view.element.addEventListener("click", (event) => {
    const button = closest(event, "button[data-action]");
    if (button && event.detail <= 1) act(button).catch(showError);
  });
  return view;
}
