/** The link to the daemon: the inbox's requests, carried by the host as calls of the frame's tool. */

import { ApiError, Offline, relayRequests } from "../connection.js";
import { t } from "../i18n.js";
import { askHost } from "./host.js";

/** @typedef {{drafted: number | null, remarked: number, waiting: string, open: boolean, delivered: boolean}} Progress */
/** @typedef {{ask: string, key: string, progress: Progress}} Grant */

const frame = crypto.getRandomValues(new Uint32Array(4)).join("-");
/** Each by the ask that it is for. @type {Map<string, string>} */
const keys = new Map();
/** Sent with each request. */
export const reader = { locale: "", onPhone: false };

/** @param {object} call */
async function callDaemon(call) {
  const result = await askHost("tools/call", { name: "askd_frame", arguments: call }).catch(() => null);
  const reply = result?._meta?.["askd/reply"];
  if (!reply) throw new Offline();
  if (reply.status !== 200) throw new ApiError(reply.status, JSON.parse(reply.body));
  return /** @type {string} */ (reply.body);
}

/**
 * @param {object} known of the call that this frame was drawn for
 * @returns {Promise<Grant | null>} null if the daemon has no such call yet
 */
export async function claim(known) {
  const grant = JSON.parse(await callDaemon({ claim: { frame, ...known } }));
  if (grant.ask) keys.set(grant.ask, grant.key);
  return grant.ask ? grant : null;
}

/** @param {string} ask @param {string} route @param {unknown} [body] */
export const send = (ask, route, body) => callDaemon({ request: { ask, key: keys.get(ask), route, body, ...reader } });

/** @param {() => string} shownAsk @param {() => void} onOffline */
export function carryRequests(shownAsk, onOffline) {
  relayRequests(async (method, path, body) => {
    if (body instanceof ArrayBuffer) throw new ApiError(400, { error: t("frame.no_files") });
    const [, ask = "", rest] = /\/asks\/(\w+)(.*)/.exec(path) ?? [];
    try {
      return new Blob([await send(ask, `${method} ${rest}`, body)]);
    } catch (error) {
      if (error instanceof Offline) onOffline();
      throw error;
    }
  });
  // Only diagrams are fetched without `request`, since a guest's page has those too.
  globalThis.fetch = async (path, init) => {
    const diagram = { signature: String(path).split("/").pop(), source: init?.body };
    return new Response(await send(shownAsk(), "POST /diagram", diagram));
  };
}
