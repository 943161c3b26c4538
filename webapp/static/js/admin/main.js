/** The pages under /admin. This module, and all that it brings, loads when one of them is first opened. */

import { openHistory } from "../history-view.js";
import { addStyles } from "../lazy.js";
import { openSettings } from "../settings-view.js";
import { openLive, openRecord } from "./asks.js";
import { openDelivery } from "./delivery.js";
import { openForm, openForms } from "./forms.js";
import { openEditor, openTemplates } from "./templates.js";

export { offerTokenSignIn } from "./sign-in.js";

await addStyles("admin");

/** @param {string} path what follows "/admin" */
export function openAdmin(path) {
  const [, section, id] = path.split("/");
  if (section === "history") return openHistory("/admin");
  if (section === "settings") return openSettings("/ui/admin/settings");
  if (section === "asks" && id) return openRecord(id);
  if (section === "delivery") return openDelivery();
  if (section === "forms") return id ? openForm(id) : openForms();
  if (section === "templates") return id ? openEditor(id) : openTemplates();
  return section === "new-template" ? openEditor(null) : openLive();
}
