/** In place of ../lazy.js: every module and style is already in the page. */

const requested = new Set();

/** @type {typeof import("../lazy.js").wasRequested} */
export const wasRequested = (name) => requested.has(name);

/** @type {typeof import("../lazy.js").importLazily} */
export function importLazily(name) {
  requested.add(name);
  // @ts-expect-error: render/frame.py defines it around the modules
  return importModule(name);
}

/** @type {typeof import("../lazy.js").addStyles} */
export const addStyles = async () => undefined;
