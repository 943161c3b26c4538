/** Agents from anywhere in the inbox: their keys, and their rows on the home page. */

import { showTimes } from "../clock.js";
import { request } from "../connection.js";
import { all, maybe, one, reconcile } from "../dom.js";
import { toast } from "../feedback.js";
import { t } from "../i18n.js";
import { agentRows } from "../list.js";
import { currentView, navigate } from "../router.js";

/** The agent of the ask on show, or the one whose row has the focus. */
const agentPath = () => maybe(document, "main .agent-link, .agent-row:focus")?.getAttribute("href");

/** @param {string} key */
export async function press(key) {
  if (key === "w") {
    const away = one(document, "#list .away").ariaChecked !== "true";
    one(document, "main").focus(); // or a later Space or Enter would switch it again
    await request("PUT", "/api/v1/presence", { away });
    toast(t(away ? "page.away_on" : "page.away_off"));
  } else if (key === "t") {
    if (agentPath()) await request("POST", `/api/v1${agentPath()}/jump`, {});
  } else {
    const paths = agentRows().map((row) => row.getAttribute("href"));
    const path = (currentView()?.askId && agentPath()) || paths[(paths.indexOf(location.pathname) + 1) % paths.length];
    if (path) navigate(path, { browsing: true });
  }
}

/** Copy the list's agents to the home page, which has room for their messages. @param {HTMLElement} home */
export function showOverview(home) {
  const rows = agentRows().map((row) => /** @type {HTMLElement} */ (row.cloneNode(true)));
  // One that has said nothing was just opened or interrupted, by the person.
  const count = rows.filter((row) => row.matches("[data-state=terminal], [data-state=idle][data-said]")).length;
  for (const time of rows.flatMap((row) => all(row, "time"))) time.textContent = ""; // so that a row stays the same
  reconcile(one(home, ".overview"), rows);
  home.classList.toggle("has-agents", rows.length > 0);
  if (count && !home.matches(".busy")) one(home, "h1").textContent = t("page.agents_need", { count });
  showTimes();
}
