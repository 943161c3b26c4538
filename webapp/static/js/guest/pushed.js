/** A pushed link answers one ask. A browser that is signed in goes on to that ask in the inbox. */

import { connect, hasSession, listen } from "../connection.js";
import { guard } from "../key-guard.js";

// A double tap on the push, or on "Next question", must not answer this one.
guard(document.body, ".form button:not([type=button])");

if (hasSession()) {
  listen(({ type }) => type === "ready" && location.replace(`/asks/${location.pathname.split("/")[2]}`));
  connect();
}
