/** A pushed link answers one ask. A browser that is signed in goes on to that ask in the inbox. */

import { connect, hasSession, listen } from "../connection.js";

if (hasSession()) {
  listen(({ type }) => type === "ready" && location.replace(`/asks/${location.pathname.split("/")[2]}`));
  connect();
}
