/** The link to the daemon. The token is sent only while a socket is open on which the daemon has proved itself. */

import { load, store } from "./storage.js";

/** @typedef {{token: string, id: string, proof: string}} Session */
/** @typedef {{type: string, id?: string, [field: string]: any}} Message */

const RETRY_MS = 500;
const STRANGER_RETRY_MS = 3000;
const UNAUTHORIZED = 4401;
const INPUT = matchMedia("(pointer: coarse)").matches ? "touch" : "pointer";

/** The daemon cannot be reached. */
export class Offline extends Error {}

/** The daemon said no. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {{error?: string, problem?: string, problems?: import("./question.js").Problem[]}} body
   */
  constructor(status, body) {
    super(body.error ?? `HTTP ${status}`);
    this.status = status;
    this.body = body;
  }
}

/** @type {Session | null} */
let verifiedSession = null;
/** @type {WebSocket | null} */
let socket = null;
let retry = 0;
/** @type {((method: string, path: string, body: unknown) => Promise<Blob>) | undefined} */
let relay;
/** @type {((message: Message) => void)[]} */
const listeners = [];

/**
 * Hear the daemon's messages, and "offline", "stranger" and "signed-out" from this module.
 * @param {(message: Message) => void} listener
 */
export function listen(listener) {
  listeners.push(listener);
}

/** @param {Message} message */
function emit(message) {
  for (const listener of listeners) listener(message);
}

/** For a frame, which has no network. @param {typeof relay} carry */
export function relayRequests(carry) {
  relay = carry;
}

export const isConnected = () => verifiedSession !== null;
export const hasSession = () => load("session") !== null;

/**
 * @param {string} path
 * @param {RequestInit} init
 */
async function fetchBody(path, init) {
  const response = await fetch(path, init).catch(() => null);
  // A proxy answers for a daemon that is away.
  if (!response || [502, 503, 504].includes(response.status)) throw new Offline();
  const body = await response.blob().catch(() => null);
  if (!body) throw new Offline();
  if (response.ok) return body;
  throw new ApiError(response.status, await new Response(body).json().catch(() => ({})));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body] sent as JSON, unless it is a file's bytes
 */
export async function request(method, path, body) {
  if (relay) return relay(method, path, body);
  if (!verifiedSession) throw new Offline();
  const session = verifiedSession;
  const isFile = body instanceof ArrayBuffer;
  const type = isFile ? "application/octet-stream" : "application/json";
  const headers = { Authorization: `Bearer ${session.token}`, "Content-Type": type, "Askd-Via": INPUT };
  try {
    return await fetchBody(path, { method, headers, body: isFile ? body : JSON.stringify(body) });
  } catch (error) {
    // Even a socket newer than the request is dropped: only reconnecting does the failed work again.
    if (error instanceof ApiError && error.status === 401) signOut(session);
    else if (error instanceof Offline && verifiedSession) reconnectLater("offline", RETRY_MS);
    else throw error;
    throw new Offline();
  }
}

/** @param {string} path */
export const fetchText = async (path) => (await request("GET", path)).text();

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 */
export const fetchJson = async (method, path, body) => JSON.parse(await (await request(method, path, body)).text());

/**
 * For `catch`, on work that reconnecting does again or that a deletion has made pointless.
 * @param {unknown} error
 */
export function ignoreOfflineOrGone(error) {
  if (!(error instanceof Offline || (error instanceof ApiError && error.status === 404))) throw error;
}

/**
 * Trade a sign-in code for a session; where the link leads, or null if it is spent.
 * @param {string} code
 * @returns {Promise<string | null>}
 */
export const signIn = (code) => startSession("/ui/signin", { code }).catch(() => null);

/**
 * @param {string} path
 * @param {object} secret
 * @returns {Promise<string>} where to go next
 */
export async function startSession(path, secret) {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(secret) };
  const { target, ...session } = JSON.parse(await (await fetchBody(path, init)).text());
  store("session", session);
  return target;
}

export function connect() {
  closeSocket();
  /** @type {Session | null} */
  const session = load("session");
  if (!session) return emit({ type: "signed-out" });
  const opened = new WebSocket(`${location.origin.replace("http", "ws")}/ws`);
  let hasProof = false;
  socket = opened;
  opened.onopen = () => opened.send(JSON.stringify({ id: session.id }));
  opened.onclose = ({ code }) =>
    hasProof && code === UNAUTHORIZED ? signOut(session) : reconnectLater("offline", RETRY_MS);
  opened.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (hasProof) {
      if (message.type === "ready") verifiedSession = session;
      emit(message);
    } else if (message.proof === session.proof) {
      hasProof = true;
      opened.send(JSON.stringify({ token: session.token, viewer: "browser" }));
    } else {
      reconnectLater("stranger", STRANGER_RETRY_MS);
    }
  };
}

/** @param {Message} message */
export function sendMessage(message) {
  if (verifiedSession) socket?.send(JSON.stringify(message));
}

function closeSocket() {
  clearTimeout(retry);
  if (socket) {
    socket.onopen = socket.onclose = socket.onmessage = null;
    socket.close();
  }
  socket = verifiedSession = null;
}

/**
 * @param {"offline" | "stranger"} type
 * @param {number} delay
 */
function reconnectLater(type, delay) {
  closeSocket();
  retry = setTimeout(probe, delay);
  emit({ type });
}

/** Browsers delay each socket after a run of failed ones, so the waiting is done with plain requests. */
async function probe() {
  const response = await fetch("/healthz").catch(() => null);
  if (socket) return;
  if (response?.ok) connect();
  else retry = setTimeout(probe, RETRY_MS);
}

/** @param {Session} session */
function signOut(session) {
  if (load("session")?.token === session.token) store("session", null);
  connect();
}

addEventListener("storage", ({ key }) => {
  if (key === "askd.session" && !verifiedSession) connect();
});
