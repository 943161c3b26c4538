/** Being noticed from another tab: the count in the title and icon, and the browser's notification. */

import { one } from "./dom.js";
import { t } from "./i18n.js";

/** @type {HTMLLinkElement} */
const icon = one(document, "link[rel=icon]");
const plainIcon = icon.href;
/** @type {{notification: Notification, ids: Set<string>}[]} */
let shown = [];
let count = 0;
let announced = 0;
let pageTitle = "";

function showTitle() {
  document.title = `${count ? `(${count}) ` : ""}${pageTitle ? `${pageTitle} · ` : ""}askd`;
}

/** @param {string} title */
export function setPageTitle(title) {
  pageTitle = title;
  showTitle();
}

/** @param {number} openCount @param {number} inTerminals agents that wait where askd cannot answer */
export function setCount(openCount, inTerminals) {
  if (openCount > announced) one(document, "#announcer").textContent = t("page.waiting", { count: openCount });
  announced = openCount;
  if (openCount + inTerminals === count) return;
  count = openCount + inTerminals;
  one(document, "#count").textContent = count ? String(count) : "";
  icon.href = count ? countIcon() : plainIcon;
  showTitle();
}

function countIcon() {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="9"
    fill="#4a55d4"/><text x="16" y="24" text-anchor="middle" font-family="sans-serif" font-size="22" font-weight="700"
    fill="#fff">${count > 9 ? "9+" : count}</text></svg>`;
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

/**
 * @param {string} title
 * @param {string} body
 * @param {string[]} askIds
 * @param {(id: string) => void} open
 */
export function notify(title, body, askIds, open) {
  if (globalThis.Notification?.permission !== "granted") return;
  const ids = new Set(askIds);
  withdraw((id) => ids.has(id));
  let notification;
  try {
    notification = new Notification(title, { body, icon: plainIcon });
  } catch {
    return; // phones notify only through a service worker
  }
  notification.onclick = () => {
    focus();
    const [first] = ids;
    if (first) open(first);
  };
  shown.push({ notification, ids });
}

/**
 * Close each notification that counts a settled ask, since its text is out of date.
 * @param {(id: string) => boolean} isSettled
 */
export function withdraw(isSettled) {
  const outdated = shown.filter(({ ids }) => [...ids].some(isSettled));
  for (const { notification } of outdated) notification.close();
  shown = shown.filter((one) => !outdated.includes(one));
}
