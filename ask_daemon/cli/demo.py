"""`askd demo`: a pretend coding agent that asks through the real shim, and reports and prompts as hooks do."""

import asyncio
import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import click

from ask_daemon.cli.output import say, say_json
from ask_daemon.client.api import WAIT_SECONDS, Client, all_asks, ask_path
from ask_daemon.client.signals import interrupt_on_termination
from ask_daemon.hooks.files import permission_request
from ask_daemon.hooks.link import REPLY_SECONDS, Link
from ask_daemon.integrations.base import Origin, Report, ToolCall
from ask_daemon.model.errors import AskdError
from ask_shim.connection import DaemonError

NAME = "askd demo"
COMMANDS = {
    "npm test": "Run the tests against the new schema",
    "npm test -- orders": "Run the tests of the orders page again",
    "npm test -- --coverage": "Check that the migration is covered",
}
LAST_MESSAGE = """\
The index on `orders` is ready, and the query is down from **1.9 s** to **14 ms**.

Shall I open a pull request?"""

CONTEXT = """\
The `orders` query takes **1.9 s** at the 95th percentile. Nearly all of it is one sequential scan:

| Step | Rows | Time |
|---|--:|--:|
| Scan `orders` by `customer_id` | 4,210,000 | 1,840 ms |
| Join `customers` | 1 | 2 ms |
| Sort and limit | 50 | 11 ms |

The migration adds an index, and drops a table that nothing has read since March:

```diff
--- a/db/schema.sql
+++ b/db/schema.sql
@@ -41,7 +41,4 @@ CREATE TABLE orders (
     created_at timestamptz NOT NULL
 );
-CREATE TABLE orders_legacy (
-    id bigint PRIMARY KEY,
-    payload jsonb
-);
+CREATE INDEX orders_by_customer ON orders (customer_id, created_at DESC);
 CREATE TABLE refunds (
```
"""

ARGUMENTS: dict[str, Any] = {
    "title": "Speed up the orders page",
    "context": CONTEXT,
    "questions": [
        {
            "id": "index",
            "header": "Index",
            "question": "How should I build the index?",
            "options": [
                {"label": "Concurrently", "description": "About 6 minutes; writes carry on.", "recommended": True},
                {"label": "In the migration", "description": "About 40 seconds; writes to orders wait."},
            ],
        },
        {
            "id": "checks",
            "header": "Checks",
            "question": "What should I run before merging?",
            "multiSelect": True,
            "options": ["Unit tests", "Load test on staging", "Restore last night's backup"],
        },
        {
            "id": "days",
            "header": "Dump",
            "question": "For how many days should I keep a dump of `orders_legacy`?",
            "kind": "number",
            "integer": True,
            "minimum": 0,
            "maximum": 365,
            "default": "30",
        },
        {"id": "drop", "header": "Drop", "question": "May I drop the table `orders_legacy`?", "kind": "approve"},
    ],
}


@click.command()
def demo() -> None:
    """Play a coding agent: a few questions, a permission prompt, a rule and a finished turn. Nothing is run."""
    interrupt_on_termination()
    with tempfile.TemporaryDirectory(prefix="askd-demo-") as scratch:
        # A repository of its own, so that no rule made here can cover a real project.
        project = Path(scratch).resolve() / "demo-shop"
        (project / ".git").mkdir(parents=True)
        (project / ".git/HEAD").write_text("ref: refs/heads/orders-index\n")
        with contextlib.chdir(project), contextlib.closing(Client(owner=True)) as owner:
            owner.connection.connect()
            origin = Origin(os.urandom(8).hex(), os.getpid(), os.environ)
            link = Link(NAME, origin, os.environ.get("ASKD_URL"), os.environ.get("ASKD_TOKEN"))
            try:
                with contextlib.suppress(KeyboardInterrupt):
                    _play(link, project)
            finally:
                _clean_up(link, owner, project)


def _report(link: Link, report: Report) -> None:
    link.report(report._replace(at=time.time()))


def _play(link: Link, project: Path) -> None:
    _report(link, Report("working", title=ARGUMENTS["title"]))
    say("1. An agent asks some questions through askd-mcp. Answer in the browser tab that opens.")
    result = asyncio.run(_ask())
    if isinstance(result, str):
        raise AskdError(result)
    say("\nThe agent receives:")
    say_json(result)
    if result["status"] != "answered":
        return

    say("\n2. It needs permission for a command. Allow it for this agent or in this project, which makes a rule.")
    for command, description in COMMANDS.items():
        result = _prompt(link, ToolCall("Bash", {"command": command, "description": description}), project)
        if result["status"] != "answered" or not result["answers"][0]["approved"]:
            say(f"`{command}` was not allowed.")
            break
        say(f"`{command}` was allowed{' by your rule, without asking' if result.get('via') == 'rule' else ''}.")

    can_wait = bool(sys.stdin and sys.stdin.isatty())
    _report(link, Report("idle", LAST_MESSAGE, finished=True, takes_messages=can_wait))
    if can_wait:
        say("\n3. Its turn has ended. Look at the agent and the rules in the inbox, then reply to it or press Ctrl-C.")
        say(f"The agent receives: {_next_message(link)}")


def _prompt(link: Link, call: ToolCall, project: Path) -> dict[str, Any]:
    link.introduction |= {"keepsId": False, "lease": True}
    result = link.request("POST", "/api/v1/prompts", permission_request(call, str(project), project))
    while result["status"] == "open":
        path = ask_path(result["id"], f"?wait={WAIT_SECONDS}")
        result = link.request("GET", path, seconds=WAIT_SECONDS + REPLY_SECONDS)
    return result


def _next_message(link: Link) -> str:
    body = {"listener": NAME, "wait": WAIT_SECONDS}
    reply: dict[str, Any] = {"messages": [], "done": False}
    while not reply["messages"] and not reply["done"]:
        reply = link.request("POST", "/api/v1/agent/listen", body, WAIT_SECONDS + REPLY_SECONDS)
    link.request("POST", "/api/v1/agent/receipts", {"listener": NAME})
    return "\n\n".join(reply["messages"])


def _clean_up(link: Link, owner: Client, project: Path) -> None:
    """If this fails, the agent still ends with this process, and a rule is left only for a folder that is gone."""
    link.close()  # it may be in the middle of a poll
    with contextlib.suppress(DaemonError), contextlib.closing(link):
        for ask in all_asks(owner, "open"):
            if ask["agent"].get("path") == str(project):
                owner.request("POST", ask_path(ask["id"], "/cancel"))
        for rule in owner.request("GET", "/api/v1/rules")["rules"]:
            if rule["project"] == str(project):
                owner.request("DELETE", f"/api/v1/rules/{rule['id']}")
        _report(link, Report("ended"))
        say("\nThe demo's agent and its rules are gone. `askd install` sets up your own clients.")


async def _ask() -> dict[str, Any] | str:
    """The result, or what went wrong."""
    from mcp import Client, StdioServerParameters
    from mcp.shared.exceptions import MCPError
    from mcp_types import Implementation, TextContent

    shim = StdioServerParameters(command=sys.executable, args=["-m", "ask_shim", "--tools=core"], env=dict(os.environ))
    failure = None
    try:
        async with Client(shim, client_info=Implementation(name=NAME, version="1")) as client:
            reply = await client.call_tool("ask_user", ARGUMENTS)
            if not reply.is_error and reply.structured_content["status"] == "open":
                say("No answer yet. If no tab opened, run `askd open` or `askd answer` in another terminal.")
            while not reply.is_error and reply.structured_content["status"] == "open":
                reply = await client.call_tool("ask_status", {"id": reply.structured_content["id"]})
    except* MCPError as errors:
        failure = str(_first(errors))
    if failure:
        return failure
    if reply.is_error:
        return " ".join(item.text for item in reply.content if isinstance(item, TextContent))
    return dict(reply.structured_content)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
