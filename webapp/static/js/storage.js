/** JSON values in this origin's storage, which unlike a cookie no other port can read. */

/** What storage refused (it may be full or switched off) lasts as long as the tab. @type {Map<string, string>} */
const overflow = new Map();

export const hasOverflow = () => overflow.size > 0;

/**
 * @param {string} key
 * @returns {any} null if there is none
 */
export function load(key) {
  try {
    return JSON.parse(overflow.get(key) ?? localStorage.getItem(`askd.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value null removes it
 */
export function store(key, value) {
  overflow.delete(key);
  try {
    if (value === null) localStorage.removeItem(`askd.${key}`);
    else localStorage.setItem(`askd.${key}`, JSON.stringify(value));
  } catch {
    if (value !== null) overflow.set(key, JSON.stringify(value));
  }
}

/**
 * The rest of each key that starts with `prefix`.
 * @param {string} prefix
 */
export function storedUnder(prefix) {
  const keys = new Set([...overflow.keys()].map((key) => `askd.${key}`));
  try {
    for (const key of Object.keys(localStorage)) keys.add(key);
  } catch {
    // Storage is switched off, so the overflow is all there is.
  }
  return [...keys].filter((key) => key.startsWith(`askd.${prefix}`)).map((key) => key.slice(`askd.${prefix}`.length));
}
