"""A web host for MCP Apps: its page, the sandbox on another origin, and its way to a shim or to /mcp."""

import asyncio
import contextlib
from subprocess import PIPE

import aiohttp
from aiohttp import web

from tests.support.waiting import until

# What the specification has a host apply to a page that declares no domains.
POLICY = (
    "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "media-src 'self' data:; object-src 'none'; connect-src 'none'; frame-src 'none'; base-uri 'self'"
)
PASSED_ON = ("mcp-", "accept", "content-type")
PAGE = """<!doctype html><html lang="en"><title>Host</title><link rel="icon" href="data:,">
<style>
  body {{ max-width: 760px; margin: 16px auto; padding: 0 8px; color-scheme: light dark }}
  html {{ color-scheme: light dark }}
  iframe {{ display: block; width: 100%; margin-bottom: 16px; border: 0; outline: 1px solid #8886 }}
  iframe.fullscreen {{ position: fixed; inset: 0; height: 100% !important }}
</style>
<body data-sandbox="{sandbox}"><div id="conversation"></div><textarea aria-label="Message"></textarea>
<script type="module" src="/host.js"></script>"""
SANDBOX = """<!doctype html><html lang="en"><title>Sandbox</title><body style="margin: 0">
<iframe title="View" sandbox="allow-scripts allow-same-origin"
  style="display: block; width: 100%; height: 100vh; border: 0">
</iframe><script>
const view = document.querySelector("iframe");
addEventListener("message", ({source, data}) => {
  if (source === view.contentWindow) parent.postMessage(data, "*");
  else if (data.method !== "ui/notifications/sandbox-resource-ready") view.contentWindow.postMessage(data, "*");
  else view.srcdoc = data.params.html;
});
parent.postMessage({jsonrpc: "2.0", method: "ui/notifications/sandbox-proxy-ready", params: {}}, "*");
</script>"""


@contextlib.asynccontextmanager
async def serving(askd, script, flags):
    """Yields the host's address. Its shims are started with `flags`."""

    shims = []

    async def page(request):
        sandbox = f"http://localhost:{request.url.port}/sandbox"
        return web.Response(text=PAGE.format(sandbox=sandbox), content_type="text/html")

    async def sandbox(request):
        return web.Response(text=SANDBOX, content_type="text/html", headers={"Content-Security-Policy": POLICY})

    async def host_script(request):
        return web.Response(body=script, content_type="text/javascript")

    async def stdio(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        options = {"stdin": PIPE, "stdout": PIPE, "env": askd.environ(), "cwd": askd.project, "limit": 2**24}
        shim = await asyncio.create_subprocess_exec(askd.programs / "askd-mcp", *flags, **options)
        shims.append(shim)

        async def to_page():
            async for line in shim.stdout:
                with contextlib.suppress(ConnectionError):  # the page has closed
                    await socket.send_str(line.decode())

        reading = asyncio.create_task(to_page())
        try:
            async for message in socket:
                shim.stdin.write(message.data.encode() + b"\n")
        finally:
            reading.cancel()
        return socket

    async def mcp(request):
        """askd refuses a web page's requests, so a web host makes them from its server."""
        headers = {name: value for name, value in request.headers.items() if name.lower().startswith(PASSED_ON)}
        headers["Authorization"] = f"Bearer {askd.token('agent')}"
        async with (
            aiohttp.ClientSession() as session,
            session.request(request.method, f"{askd.url}/mcp", headers=headers, data=await request.read()) as reply,
        ):
            passed = {name: value for name, value in reply.headers.items() if name.lower().startswith(PASSED_ON)}
            response = web.StreamResponse(status=reply.status, headers=passed)
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                await response.write(chunk)
        return response

    app = web.Application()
    app.add_routes([web.get("/", page), web.get("/sandbox", sandbox), web.get("/host.js", host_script)])
    app.add_routes([web.get("/stdio", stdio), web.route("*", "/mcp", mcp)])
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.2)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()
        for shim in shims:
            shim.stdin.close()
            await shim.communicate()


class Host:
    """The host's page, connected."""

    def __init__(self, page, over):
        self.page = page
        page.evaluate("(over) => host.connect(over)", over)

    def call(self, arguments, tool="ask_user"):
        """As the model does; the call's number."""
        return self.page.evaluate("([tool, input]) => host.call(tool, input)", [tool, arguments])

    def draw(self, number, **context):
        """The frame in which the call's view runs."""
        self.page.evaluate("([number, context]) => host.draw(number, context)", [number, context])
        sandbox = self.page.locator(f"#call-{number}").element_handle().content_frame()
        return sandbox.wait_for_selector("iframe[srcdoc]").content_frame()

    def ask(self, arguments, tool="ask_user", **context):
        """The frame of a new call, once its form takes every key and tap."""
        return ready(self.draw(self.call(arguments, tool), **context))

    def result(self, number=-1):
        return self.page.evaluate("(number) => host.calls.at(number).result", number)

    def answers(self, number=-1):
        return self.result(number)["structuredContent"]["answers"]

    def until(self, expression):
        return until(lambda: self.page.evaluate(expression), expression)


def ready(frame):
    frame.wait_for_selector("[data-armed] .form:not(:has([aria-disabled]))")
    return frame
