/** The buttons above an agent's asks in the list. */

import { request } from "../connection.js";
import { closest, one } from "../dom.js";
import { showError } from "../feedback.js";

one(document, "#list").addEventListener("click", (event) => {
  const act = closest(event, ".asker button")?.dataset.act;
  const path = `/api/v1/${closest(event, ".asker")?.dataset.key}`;
  if (act === "cancel") request("POST", `${path}/cancel`, {}).catch(showError);
  else if (act) request("PUT", `${path}/muted`, { muted: act === "mute" }).catch(showError);
});
