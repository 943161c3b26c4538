/** Modules that are left out of the first load. */

import { Offline } from "./connection.js";

let failures = 0;
/** @type {Record<string, Promise<any> | undefined>} */
const modules = {};

/** @param {string} name */
export const wasRequested = (name) => name in modules;

/** A browser remembers a failed import, so the next try has another address. @param {string} name */
export function importLazily(name) {
  modules[name] ??= import(`./${name}.js${failures ? `?try=${failures}` : ""}`).catch((error) => {
    failures += 1;
    delete modules[name];
    throw error instanceof TypeError ? new Offline() : error;
  });
  return modules[name];
}

/** @type {Record<string, Promise<unknown>>} */
const stylesheets = {};

/** Ends once the stylesheet applies, or has failed. @param {string} name */
export function addStyles(name) {
  stylesheets[name] ??= new Promise((resolve) => {
    const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: `/static/css/${name}.css` });
    link.onload = resolve;
    link.onerror = () => resolve(delete stylesheets[name]); // so that the next call tries again
    document.head.append(link);
  });
  return stylesheets[name];
}
