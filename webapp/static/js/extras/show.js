/** A click on a desktop notification, for a tab that is already open. */

import { sendMessage } from "../connection.js";
import { navigate } from "../router.js";

const RAISE_MILLISECONDS = 300;

/** A browser may not let a tab raise itself. The daemon then hears nothing, and opens another. @param {string} path */
export async function showPage(path) {
  focus();
  if (document.hidden) await new Promise((resolve) => setTimeout(resolve, RAISE_MILLISECONDS));
  if (document.hidden) return;
  sendMessage({ type: "shown" });
  if (path !== location.pathname) navigate(path);
}
