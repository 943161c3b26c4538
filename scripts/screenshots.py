"""Take the pictures in docs/images from a scratch daemon: python scripts/screenshots.py [FOLDER]."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from playwright.sync_api import Browser, sync_playwright

CONTEXT = """\
## Retry failed webhooks

Deliveries are sent once and dropped on any error. Last week that lost **212 of 48,310** order events.

| Failure | Events | A retry would help |
|---|--:|---|
| Timeout | 141 | Yes |
| 502 or 503 | 58 | Yes |
| 410 Gone | 13 | No |

```diff
--- a/shop/webhooks/send.py
+++ b/shop/webhooks/send.py
@@ -41,6 +41,10 @@ class Sender:
 async def deliver(self, event: Event) -> None:
     response = await self.post(event)
-    if not response.ok:
-        log.warning("dropped %s", event.id)
+    if response.status == 410:
+        await self.disable(event.endpoint)
+    elif not response.ok:
+        # 1, 2, 4 … minutes, for about a day
+        delay = 60 * 2**event.attempts
+        await self.queue.put(event, after=delay)
     else:
         await self.mark_sent(event)
```

The queue itself is not written yet. It depends on your first answer.
"""
PLAN = {
    "title": "Three decisions before I add webhook retries",
    "context": CONTEXT,
    "timeoutSeconds": 1500,
    "questions": [
        {
            "header": "Queue",
            "question": "Where should pending retries be kept?",
            "options": [
                {
                    "label": "PostgreSQL table",
                    "description": "Commits with the order. No new service to run.",
                    "recommended": True,
                },
                {"label": "Redis stream", "description": "Already deployed, but not persisted."},
                {"label": "SQS", "description": "Managed. Delays are capped at 15 minutes."},
            ],
        },
        {"header": "Attempts", "question": "How many attempts?", "kind": "number", "minimum": 1, "integer": True},
        {"header": "Backfill", "question": "Resend last week's lost events?", "kind": "boolean"},
    ],
}
SETTLED = [
    ("codex", "billing", "Drop the unused `invoices_v1` table?", False),
    ("claude-code", "shop", "Upgrade to Python 3.13 in CI?", True),
    ("opencode", "docs", "Publish the 2.4 release notes?", True),
]
PENDING = [
    ("codex", "billing", "fix/rounding", {"question": "Run the migration on staging?", "kind": "approve"}),
    ("opencode", "docs", "main", {"question": "What should the new quick-start page be called?"}),
]
AGENTS = [
    ("claude-code", "shop", "cart-totals", "Fix the rounding of cart totals", None),
    ("codex", "billing", "fix/rounding", "Port the invoice export", "All 212 tests pass. Shall I open a pull request?"),
    ("opencode", "docs", "main", "Rewrite the quick start", None),
]
COMMAND = {"command": "npm test -- cart 2>&1 | tail -n 20", "description": "Run the cart's tests"}


class Scratch:
    def __init__(self, runtime: dict[str, str]) -> None:
        self.url, self._runtime = runtime["url"], runtime
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, role: str, path: str, body: object = None, agent: object = None) -> Any:
        headers = {"Authorization": f"Bearer {self._runtime[f'{role}_token']}", "Askd-Agent": json.dumps(agent or {})}
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(urllib.request.Request(f"{self.url}/api/v1{path}", data, headers)) as response:
            return json.load(response)

    def ask(self, name: str, project: str, branch: str, arguments: object) -> str:
        return self._open("/asks", arguments, {"name": name, "folder": f"/src/{project}", "branch": branch})

    def start_agents(self) -> str:
        """The id of a permission prompt that the first of them raises."""
        for name, project, branch, title, last_message in AGENTS[::-1]:
            folder = f"/src/{project}"
            agent = {"name": name, "folder": folder, "branch": branch, "session": title, "clientPid": os.getpid()}
            report = {"state": "idle" if last_message else "working", "title": title, "lastMessage": last_message}
            self.call("local", "/agent/reports", report | {"takesMessages": True}, agent)
        checkout = {"repository": folder, "root": folder, "realPaths": {f"{folder}/": folder}}
        prompt = {"action": {"tool": "Bash", "input": COMMAND, "cwd": folder}, "project": folder, "checkout": checkout}
        return self._open("/prompts", prompt | {"accepts": {"note": True, "edit": "command"}}, agent)

    def _open(self, route: str, body: object, agent: object) -> str:
        """Open an ask and wait for it, as its agent would."""
        ask_id: str = self.call("local", route, body, agent)["id"]
        threading.Thread(target=self._wait, args=(ask_id,), daemon=True).start()
        return ask_id

    def _wait(self, ask_id: str) -> None:
        with contextlib.suppress(OSError):  # the daemon is stopped with the ask still open
            self.call("agent", f"/asks/{ask_id}?wait=600")


@contextlib.contextmanager
def scratch_daemon() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory() as home:
        Path(home, "config.json").write_text('{"autoOpenBrowser": false, "notification": false}')
        env = {name: value for name, value in os.environ.items() if not name.startswith("ASKD_")}
        env |= {"ASKD_HOME": home, "ASKD_PORT": "0"}
        askd = [sys.executable, "-m", "ask_daemon.cli"]
        subprocess.run([*askd, "list"], env=env, check=True, capture_output=True)
        try:
            yield Scratch(json.loads(Path(home, "runtime.json").read_text()))
        finally:
            subprocess.run([*askd, "stop"], env=env, check=True, capture_output=True)


def take_screenshots(
    browser: Browser, link: str, path: Path, scheme: Literal["light", "dark"], width: int, height: int
) -> None:
    with browser.new_context(
        viewport={"width": width, "height": height}, color_scheme=scheme, device_scale_factor=2, locale="en-US"
    ) as context:
        page = context.new_page()
        page.goto(link)
        page.wait_for_selector("[data-armed] .ask")
        page.wait_for_selector(".ask [aria-disabled=true]", state="detached")
        page.screenshot(path=path)
    print(path)


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs" / "images"
    chromium = os.environ.get("ASKD_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    with scratch_daemon() as daemon, sync_playwright() as playwright:
        for name, project, text, approved in SETTLED:
            ask_id = daemon.ask(name, project, "main", {"questions": [{"question": text, "kind": "approve"}]})
            daemon.call("owner", f"/asks/{ask_id}/answer", {"answers": [{"id": "q1", "approved": approved}]})
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        link = daemon.url + daemon.call("owner", "/sign-in-links", {"ask": daemon.start_agents()})["path"]
        take_screenshots(browser, link, folder / "prompt-light.png", "light", 1320, 640)

        plan = daemon.ask("claude-code", "shop", "webhook-retries", PLAN)
        for name, project, branch, question in PENDING:
            daemon.ask(name, project, branch, {"questions": [question]})
        for scheme in ("light", "dark"):
            link = daemon.url + daemon.call("owner", "/sign-in-links", {"ask": plan})["path"]
            take_screenshots(browser, link, folder / f"inbox-{scheme}.png", scheme, 1320, 740)
        browser.close()


if __name__ == "__main__":
    main()
