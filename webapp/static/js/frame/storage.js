/** In place of ../storage.js. Other servers' frames may share this origin, and could leave an answer to be sent. */

/** @type {Map<string, string>} */
const values = new Map();

/** @type {typeof import("../storage.js").load} */
export const load = (key) => JSON.parse(values.get(key) ?? "null");

/** @type {typeof import("../storage.js").store} */
export function store(key, value) {
  if (value === null) values.delete(key);
  else values.set(key, JSON.stringify(value));
}

/** @type {typeof import("../storage.js").storedUnder} */
export const storedUnder = (prefix) =>
  [...values.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
