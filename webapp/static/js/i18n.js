/** The few sentences that scripts put together. The rest arrive rendered. */

export const language = document.documentElement.lang;

/** @type {Record<string, string | Record<string, string>>} */
const strings = JSON.parse(document.body.dataset.strings ?? "{}");
const plurals = new Intl.PluralRules(language);

/** Take in the sentences that a fragment brings for its own scripts. @param {HTMLElement} element */
export const loadStrings = (element) => Object.assign(strings, JSON.parse(element.dataset.strings ?? "{}"));

/**
 * @param {string} key
 * @param {Record<string, unknown>} [values] `count` chooses among plural forms
 */
export function t(key, values = {}) {
  const message = strings[key] ?? key;
  const text = typeof message === "string" ? message : (message[plurals.select(Number(values.count))] ?? key);
  return text.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}
