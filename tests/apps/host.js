// A host built on the official bridge. `window.host` lets a test play the model, and change what the host does.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { AppBridge, getToolUiResourceUri, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

const INFO = { name: "test-host", version: "1" };
const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
const client = new Client(INFO, { capabilities });

/** The lines of a shim, which the host's server runs. */
function stdio() {
  const socket = new WebSocket(`ws://${location.host}/stdio`);
  const transport = {
    start: () => new Promise((resolve) => socket.addEventListener("open", resolve)),
    send: async (message) => socket.send(JSON.stringify(message)),
    close: async () => socket.close(),
  };
  socket.onmessage = ({ data }) => transport.onmessage(JSON.parse(data));
  return transport;
}

const host = {
  calls: [],
  links: [],
  frameCalls: [],
  isCutOff: false,
  dropsMeta: false,

  async connect(over) {
    const transport = over === "stdio" ? stdio() : new StreamableHTTPClientTransport(new URL("/mcp", location.href));
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      if (message.method === "tools/call" && message.params.name !== "askd_frame") host.calls.at(-1).id = message.id;
      return send(message, options);
    };
    await client.connect(transport);
    host.tools = (await client.listTools()).tools;
  },

  /** Returns the call's number. */
  call(name, input) {
    const call = { tool: host.tools.find((tool) => tool.name === name), input };
    host.calls.push(call);
    call.result = client.callTool({ name, arguments: input }, { timeout: 600_000 });
    return host.calls.length - 1;
  },

  async draw(number, { givesId = true, ...context }) {
    const call = host.calls[number];
    const [page] = (await client.readResource({ uri: getToolUiResourceUri(call.tool) })).contents;
    const frame = Object.assign(document.createElement("iframe"), { id: `call-${number}` });
    frame.sandbox = "allow-scripts allow-same-origin";
    frame.title = call.tool.name;
    document.querySelector("#conversation").append(frame);

    const hostContext = { toolInfo: { tool: call.tool, ...(givesId && { id: call.id }) }, ...context };
    const bridge = new AppBridge(null, INFO, { serverTools: {}, openLinks: {} }, { hostContext });
    Object.assign(call, { bridge, frame });
    bridge.oncalltool = async (params) => {
      if (host.isCutOff) throw new Error("The server is not connected.");
      const sent = { arguments: params.arguments };
      host.frameCalls.push(sent);
      sent.result = await client.callTool(params);
      return host.dropsMeta ? { content: sent.result.content } : sent.result;
    };
    bridge.onopenlink = async ({ url }) => host.links.push(url) && {};
    bridge.onsizechange = ({ height }) => frame.style.setProperty("height", `${height}px`);
    bridge.onrequestdisplaymode = async ({ mode }) => {
      frame.className = mode;
      return { mode };
    };
    bridge.onsandboxready = () => bridge.sendSandboxResourceReady({ html: page.text });
    bridge.oninitialized = () => {
      bridge.sendToolInput({ arguments: call.input });
      call.result.then((result) => call.bridge === bridge && frame.isConnected && bridge.sendToolResult(result));
    };
    await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
    frame.src = document.body.dataset.sandbox;
  },

  async remove(number) {
    const { bridge, frame } = host.calls[number];
    await bridge.teardownResource({});
    await bridge.close();
    frame.remove();
  },
};
window.host = host;
