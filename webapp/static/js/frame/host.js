/** JSON-RPC with the host that draws this frame, as MCP Apps lays it down. */

const PROTOCOL_VERSION = "2026-01-26";
const PATIENCE_MS = 60_000;

/** @type {Map<unknown, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
const pending = new Map();
/** @type {Map<string, (params: any) => unknown>} */
const handlers = new Map([["ping", () => undefined]]);
let lastId = 0;

/** @param {object} message */
const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

/** @param {string} method @param {object} params */
export const notifyHost = (method, params) => post({ method, params });

/** @param {string} method @param {object} params @returns {Promise<any>} */
export function askHost(method, params) {
  const id = ++lastId;
  return new Promise((resolve, reject) => {
    pending.set(id, { resolve, reject });
    setTimeout(() => reject(new Error("The host did not reply.")), PATIENCE_MS);
    post({ id, method, params });
  }).finally(() => pending.delete(id));
}

/** A request is answered when its handler has finished. @param {string} method @param {(params: any) => unknown} handler */
export function onHost(method, handler) {
  handlers.set(method, handler);
}

/** The host says nothing more until it is told `ui/notifications/initialized`. */
export const greetHost = () =>
  askHost("ui/initialize", {
    protocolVersion: PROTOCOL_VERSION,
    appInfo: { name: "askd", version: "1" },
    appCapabilities: { availableDisplayModes: ["inline", "fullscreen"] },
  });

addEventListener("message", async ({ source, data }) => {
  // Other servers' frames in the conversation can post here too.
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  const { id, method, params, result, error } = data;
  if (!method) return error ? pending.get(id)?.reject(new Error(error.message)) : pending.get(id)?.resolve(result);
  const handler = handlers.get(method);
  await handler?.(params ?? {});
  if (id !== undefined) post(handler ? { id, result: {} } : { id, error: { code: -32601, message: "Unknown method" } });
});
