/** Real URLs: which view fills the page, and Back. */

import { setPageTitle } from "./attention.js";
import { ApiError, isConnected, Offline } from "./connection.js";
import { all, closest, fromTemplate, markCurrent, one } from "./dom.js";
import { markCurrentRow } from "./list.js";
import { place } from "./placing.js";

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {string} [askId]
 * @property {import("./form.js").AskForm | null} [form]
 * @property {boolean} [wasAnsweredHere]
 * @property {boolean} [isIdle] nothing here is being read, so a new ask may take its place
 * @property {(event: KeyboardEvent, key: string) => boolean} [onKey] true if the key was this view's
 * @property {(browsing: boolean) => void} [shown] called once the element is on the page
 * @property {() => Promise<void>} [leaving] the next view waits for this
 * @property {(message: import("./connection.js").Message) => void} [onMessage] a view without it is loaded again on reconnecting
 */
/** @typedef {[RegExp, (parameter: string) => Promise<View>]} Route */

const main = one(document, "main");
/** @type {Route[]} */
let routes = [];
/** @type {View | null} */
let view = null;
let latestLoad = 0;
/** What the daemon has said since the next view was requested, which that view may be too early to show. */
let missed = /** @type {import("./connection.js").Message[]} */ ([]);

/** The view on show; none while the next one loads, so that no key reaches a form that is on its way out. */
export const currentView = () => view;

/** @param {import("./connection.js").Message} message */
export function notifyView(message) {
  if (view) view.onMessage?.(message);
  else missed.push(message);
}

/** @param {View} next @param {boolean} [browsing] */
export function show(next, browsing = false) {
  latestLoad += 1;
  view = next;
  setPageTitle(next.element.dataset.title ?? "");
  place(next, browsing);
  for (const message of missed.splice(0)) next.onMessage?.(message);
}

/** @param {unknown} error */
function viewOfFailure(error) {
  if (error instanceof Offline) return { element: fromTemplate("unreachable") };
  if (!(error instanceof ApiError)) throw error;
  if (error.status === 404) return { element: fromTemplate("missing") };
  const element = fromTemplate("failed");
  one(element, "[data-detail]").textContent = error.message;
  return { element };
}

/** Show what the address names. @param {boolean} [browsing] */
export async function load(browsing = false) {
  if (!isConnected() && view?.element.matches(".signed-out")) return; // signing in loads the address
  const thisLoad = ++latestLoad;
  const path = location.pathname;
  const left = view?.leaving?.();
  view = null;
  missed = [];
  main.ariaBusy = "true";
  document.body.dataset.page = path.split("/")[1] || "home";
  const section = /^\/(asks|agents)\//.test(path) ? "/" : `/${path.split("/")[1]}`;
  for (const link of all(document, ".bar nav a")) markCurrent(link, "true", link.getAttribute("href") === section);
  markCurrentRow();
  document.querySelector("#list [aria-current]")?.scrollIntoView({ block: "nearest" });
  for (const [pattern, open] of routes) {
    const match = pattern.exec(path);
    if (!match) continue;
    const next = await open(match[1] ?? "").catch(viewOfFailure);
    await left;
    if (thisLoad === latestLoad) show(next, browsing);
    return;
  }
}

/**
 * @param {string} url
 * @param {{replace?: boolean, browsing?: boolean}} [how] browsing: leave the focus outside text boxes
 */
export function navigate(url, { replace = false, browsing = false } = {}) {
  if (replace || url === location.pathname + location.search) history.replaceState(null, "", url);
  else history.pushState({ from: location.pathname }, "", url);
  return load(browsing);
}

/** @param {Route[]} table */
export function startRouter(table) {
  routes = table;
  addEventListener("popstate", () => load());
  document.addEventListener("click", (event) => {
    const href = closest(event, "a")?.getAttribute("href");
    if (!href || !/^[/#]/.test(href) || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (href === "#main") main.focus();
    else if (href.startsWith("#section-")) document.getElementById(href.slice(1))?.scrollIntoView();
    else navigate(href);
  });
}
