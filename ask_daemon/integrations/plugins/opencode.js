// askd's plugin for OpenCode. `askd install` replaces this file, and `askd uninstall` removes it.
// It pipes events to `askd hook opencode`, and never makes OpenCode wait for that.
import { spawn } from "node:child_process";

const COMMAND = ["askd", "hook", "opencode"];

/**
 * @typedef {Record<string, any>} Json
 * @typedef {{printed: boolean, stop(): void, write(line: Json): void}} Hook
 * @typedef {object} Session
 * @property {string} id
 * @property {Session} [parent]
 * @property {string} [title]
 * @property {string} [prompt] the first that this plugin saw
 * @property {boolean} [busy]
 * @property {boolean} [turnEnded] and no hook has been told
 * @property {Json} [user] the person's last message, which names the agent and the model
 * @property {{id?: string, finish?: string, error?: Json, texts: Json}} [reply] the model's last message
 * @property {Map<string, Json>} calls of this turn, by id
 * @property {{state: string, hook: Hook, name: string}} [listener] only while askd follows it as an agent
 */

/** @param {{client: any, directory: string}} input */
export const Askd = async ({ client, directory }) => {
  // The user's copy and the project's are both loaded.
  const claim = Symbol.for(`askd ${directory}`);
  if (Reflect.get(globalThis, claim)) return {};
  Reflect.set(globalThis, claim, true);

  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** @type {Map<string, {session: Session, hook?: Hook}>} With no hook, a prompt waits in the terminal alone. */
  const prompts = new Map();
  /** @type {Json} */
  let config = {};
  let queue = Promise.resolve();

  /** Steps run in the order of their events, and no failure reaches OpenCode. @param {() => unknown} step */
  function enqueue(step) {
    queue = queue.then(step).then(ignore, ignore);
  }

  /** @param {string} id @returns {Promise<Session>} */
  async function sessionWith(id) {
    let session = sessions.get(id);
    if (!session) {
      const { data } = await client.session.get({ path: { id }, throwOnError: true });
      session = {
        id,
        title: data.title,
        parent: data.parentID && (await sessionWith(data.parentID)),
        calls: new Map(),
      };
      sessions.set(id, session);
    }
    return session;
  }

  /**
   * @param {Session} session @param {string} name @param {Json} fields
   * @param {(output: Json, hook: Hook) => Promise<unknown>} [onOutput] @param {() => void} [onEnd]
   */
  function send(session, name, fields, onOutput, onEnd) {
    const whose = { session_id: rootOf(session).id, cwd: directory, pid: process.pid };
    return runHook({ hook_event_name: name, ...whose, ...fields }, onOutput, onEnd);
  }

  /** An agent has one hook, which reports its state and then waits for a message. @param {Session} agent */
  function report(agent, again = false) {
    const waits = [...prompts.values()].some(({ session, hook }) => !hook && rootOf(session) === agent);
    const state = waits ? "waiting" : agent.busy ? "working" : "idle";
    const { listener, title, prompt, reply, turnEnded } = agent;
    if (!again && (listener?.hook.printed || listener?.state === state)) return;
    listener?.hook.stop();
    agent.turnEnded = false;
    const name = (!again && listener?.name) || crypto.randomUUID();
    const fields = { state, at: Date.now() / 1000, title, prompt, reply, turn_ended: turnEnded, listener: name };
    const hook = send(
      agent,
      "state",
      fields,
      ({ text }, hook) =>
        tell(agent, text).then(
          () => hook.write({}),
          (error) => hook.write({ error: error?.data?.message ?? error?.message ?? JSON.stringify(error) }),
        ),
      () => enqueue(() => hook.printed && agent.listener?.hook === hook && report(agent, true)),
    );
    agent.listener = { state, hook, name };
  }

  /** @param {Session} agent */
  function end(agent) {
    if (!agent.listener) return;
    agent.listener.hook.stop();
    agent.listener = undefined;
    send(agent, "ended", { at: Date.now() / 1000 });
  }

  /** Without `agent`, a Plan agent would go on as Build. @param {Session} session @param {string} text */
  async function tell({ id, user }, text, noReply = false) {
    if (!user) throw new Error("It has not had a prompt yet.");
    const body = { agent: user.agent, model: user.model, variant: user.model?.variant, noReply };
    const request = { path: { id }, body: { ...body, parts: [{ type: "text", text }] }, throwOnError: true };
    await (noReply ? client.session.prompt(request) : client.session.promptAsync(request));
  }

  /** @param {Session} session @param {"permission" | "question"} kind @param {Json} request */
  function ask(session, kind, request) {
    const call = session.calls.get(request.tool?.callID);
    const fields = { request, call, servers: Object.keys(config.mcp ?? {}), shell: config.shell };
    const hook = send(
      session,
      `${kind}.asked`,
      fields,
      async ({ body, note }) => {
        if (note) await tell(session, note, true);
        // The public call drops a rejection's message, and there is none for questions.
        await client._client.post({ url: `/${kind}/${request.id}/reply`, body, throwOnError: true });
      },
      () =>
        enqueue(() => {
          if (!prompts.has(request.id)) return;
          prompts.set(request.id, { session });
          report(rootOf(session));
        }),
    );
    prompts.set(request.id, { session, hook });
  }

  /** @param {string} id */
  function withdraw(id) {
    prompts.get(id)?.hook?.stop();
    prompts.delete(id);
  }

  /** @param {Session} session @param {boolean} busy */
  function setBusy(session, busy) {
    if (busy === Boolean(session.busy)) return;
    session.busy = busy;
    session.turnEnded = !busy;
    if (busy) {
      session.reply = undefined;
      // OpenCode does not say that the person has left a session. A turn in a new one is the first sign.
      if (!session.parent && !session.listener) {
        for (const other of sessions.values()) if (other.listener?.state === "idle") end(other);
      }
    } else {
      session.calls.clear();
      // A prompt that is interrupted has no event of its own.
      for (const [id, prompt] of prompts) if (prompt.session === session) withdraw(id);
    }
    if (!session.parent || rootOf(session).listener) report(rootOf(session));
  }

  /** @type {Record<string, (session: Session, properties: Json) => void>} */
  const handlers = {
    "session.status": (session, { status }) => setBusy(session, status.type !== "idle"),
    "session.updated": (session, { info }) => {
      if (info.time.archived) end(session);
      if (session.listener && info.title !== session.title) send(session, "title", { title: info.title });
      session.title = info.title;
    },
    "session.deleted": end,
    "session.error": (session, { error }) => {
      session.reply = { texts: {}, ...session.reply, error };
    },
    "message.updated": (session, { info }) => {
      if (info.role === "user") {
        if (!(session.user?.time.created > info.time.created)) session.user = info;
      } else if (!info.summary) {
        const earlier = session.reply?.id === info.id ? session.reply : undefined;
        session.reply = { texts: {}, ...earlier, id: info.id, finish: info.finish };
      }
    },
    "message.part.updated": (session, { part }) => {
      if (part.type !== "text" || part.synthetic) return;
      if (session.reply && part.messageID === session.reply.id) session.reply.texts[part.id] = part.text;
      else if (part.messageID === session.user?.id) session.prompt ??= part.text;
    },
    "permission.asked": (session, request) => ask(session, "permission", request),
    "question.asked": (session, request) => ask(session, "question", request),
  };
  for (const type of ["permission.replied", "question.replied", "question.rejected"]) {
    handlers[type] = (session, { requestID }) => {
      withdraw(requestID);
      report(rootOf(session));
    };
  }

  return {
    config: async (/** @type {Json} */ given) => {
      config = given;
    },
    event: async (/** @type {Json} */ { event: { type, properties } }) => {
      const handle = handlers[type];
      if (handle && properties.sessionID) {
        enqueue(async () => handle(await sessionWith(properties.sessionID), properties));
      }
    },
    // A permission's own event leaves out most of its call, such as the folder in which a command runs.
    "tool.execute.before": async (/** @type {Json} */ { tool, sessionID, callID }, /** @type {Json} */ { args }) => {
      enqueue(async () => {
        const { calls } = await sessionWith(sessionID);
        calls.set(callID, calls.has(callID) ? {} : { tool, args }); // two calls with one id cannot be told apart
      });
    },
    "tool.execute.after": async (/** @type {Json} */ { sessionID, callID }) => {
      enqueue(() => sessions.get(sessionID)?.calls.get(callID)?.tool && sessions.get(sessionID)?.calls.delete(callID));
    },
    dispose: async () => {
      Reflect.deleteProperty(globalThis, claim);
      enqueue(() => {
        for (const id of prompts.keys()) withdraw(id);
        for (const session of sessions.values()) end(session);
      });
    },
  };
};

function ignore() {}

/** A subagent belongs to its parent. @param {Session} session @returns {Session} */
function rootOf(session) {
  return session.parent ? rootOf(session.parent) : session;
}

/**
 * @param {Json} event
 * @param {(output: Json, hook: Hook) => Promise<unknown>} [onOutput] for the one line that a hook may print
 * @param {() => void} [onEnd] once it has exited, or could not start, and `onOutput` is done
 * @returns {Hook}
 */
function runHook(event, onOutput, onEnd) {
  /** @type {import("node:child_process").Child | undefined} */
  let child;
  let stopped = false;
  /** @type {Hook} */
  const hook = {
    printed: false,
    stop() {
      stopped = true;
      // One that has printed ends by itself. Killing one that could not start would signal the whole process group.
      if (!hook.printed && child?.pid) child.kill();
    },
    write: (line) => child?.stdin.write(`${JSON.stringify(line)}\n`),
  };
  async function run() {
    const started = spawn(COMMAND[0], COMMAND.slice(1), { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    child = started;
    started.on("error", ignore).unref();
    started.stdin.on("error", ignore);
    hook.write(event);
    let output = "";
    for await (const text of started.stdout.setEncoding("utf8")) {
      output += text;
      if (stopped || hook.printed || !output.endsWith("\n")) continue;
      const parsed = JSON.parse(output);
      hook.printed = true;
      await onOutput?.(parsed, hook);
    }
  }
  run().catch(ignore).then(onEnd);
  return hook;
}
