/** Times in the reader's zone and language, kept current only while the tab can be seen. */

import { all } from "./dom.js";
import { language, t } from "./i18n.js";

// The browser's regional variant, such as en-GB, knows best how its user writes dates.
const locale = navigator.languages.find((tag) => tag.split("-")[0] === language) ?? language;
const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto", style: "short" });
const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
let timer = 0;

/** @param {number} seconds */
function age(seconds) {
  if (seconds < MINUTE) return relative.format(0, "second");
  if (seconds < HOUR) return relative.format(-Math.floor(seconds / MINUTE), "minute");
  if (seconds < DAY) return relative.format(-Math.floor(seconds / HOUR), "hour");
  return relative.format(-Math.floor(seconds / DAY), "day");
}

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < HOUR) return `${Math.floor(seconds / MINUTE)}:${String(seconds % MINUTE).padStart(2, "0")}`;
  const [unit, size] = seconds < 2 * HOUR ? ["minute", MINUTE] : seconds < 2 * DAY ? ["hour", HOUR] : ["day", DAY];
  return Math.floor(seconds / size).toLocaleString(locale, { style: "unit", unit });
}

/** @param {number} seconds */
function span(seconds) {
  const [unit, size] = seconds < HOUR ? ["minute", MINUTE] : seconds < DAY ? ["hour", HOUR] : ["day", DAY];
  return (
    (seconds < MINUTE ? "<" : "") +
    Math.max(1, Math.floor(seconds / size)).toLocaleString(locale, { style: "unit", unit })
  );
}

const full = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });
const clock = new Intl.DateTimeFormat(locale, { timeStyle: "short" });
const day = new Intl.DateTimeFormat(locale, { dateStyle: "full" });

/** @param {Date} date */
export function dayName(date) {
  const daysAgo = Math.round((new Date().setHours(12, 0, 0, 0) - new Date(date).setHours(12, 0, 0, 0)) / DAY / 1000);
  return daysAgo === 0 || daysAgo === 1 ? relative.format(-daysAgo, "day") : day.format(date);
}

/** Rewrite every time on the page, and again when one of them will next change. */
export function showTimes() {
  clearTimeout(timer);
  let nextTick = Infinity;
  for (const element of /** @type {HTMLTimeElement[]} */ (all(document, "time[data-style]"))) {
    const date = new Date(element.dateTime);
    const elapsed = (Date.now() - date.getTime()) / 1000;
    let text = (element.dataset.style === "clock" ? clock : full).format(date);
    element.title ||= full.format(date);
    if (element.dataset.style === "age" || element.dataset.style === "for") {
      text = element.dataset.style === "age" ? age(elapsed) : span(elapsed);
      nextTick = Math.min(nextTick, 30);
    } else if (element.dataset.style === "left") {
      const left = Math.max(0, Math.ceil(-elapsed));
      text = t("page.time_left", { time: duration(left) });
      element.parentElement?.classList.toggle("soon", left <= MINUTE);
      nextTick = Math.min(nextTick, left < HOUR ? 1 : 30);
    }
    if (element.textContent !== text) element.textContent = text;
  }
  if (nextTick < Infinity && !document.hidden) timer = setTimeout(showTimes, nextTick * 1000);
}

document.addEventListener("visibilitychange", showTimes);
