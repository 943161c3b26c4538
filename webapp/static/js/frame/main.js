/** Starts a frame. The other modules read the page's language as they load, so that is settled first. */

import { greetHost } from "./host.js";
import { importLazily } from "./lazy.js";

// Hosts allow any inline script, which the inbox never does. This is the last that runs here.
const policy = { httpEquiv: "Content-Security-Policy", content: "script-src 'none'; form-action 'none'" };
document.head.append(Object.assign(document.createElement("meta"), policy));

const { hostContext = {} } = await greetHost();
const [root, languages] = [document.documentElement, JSON.parse(document.body.dataset.languages ?? "{}")];
const wanted = [root.dataset.languageSetting, (hostContext.locale ?? navigator.language).split("-")[0]];
root.lang = wanted.find((language) => language in languages) ?? "en";
document.body.dataset.strings = JSON.stringify(languages[root.lang]);
(await importLazily("frame/ask")).start(hostContext);
