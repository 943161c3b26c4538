"""Gemini CLI's hooks, with this process as the client. tests/clients has the real one."""

import json
import sys
from datetime import UTC, datetime

import pytest

from tests.support.agents import listed
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="a hook cannot go on in the background there")


def now():
    return datetime.now(UTC).isoformat()


def test_the_transcript_shows_what_no_event_does(askd):
    transcript = askd.start().root / "chat.jsonl"

    def record(kind, content):
        with transcript.open("a") as file:
            print(
                "not JSON\n[]", json.dumps({"timestamp": now(), "type": kind, "content": content}), sep="\n", file=file
            )

    def fire(name, **fields):
        event = {"hook_event_name": name, "session_id": "s", "transcript_path": str(transcript), "timestamp": now()}
        ran = askd.run("hook", "gemini", input=json.dumps(event | fields))
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")

    def reach(**wanted):
        until(lambda: any(wanted.items() <= agent.items() for agent in listed(askd)), f"an agent with {wanted}")

    record("info", "Request cancelled.")  # of an earlier turn
    fire("BeforeAgent", prompt="Tidy up")
    reach(state="working", title="Tidy up", clientTitle="Gemini CLI")
    fire("Notification", notification_type="ToolPermission")
    reach(state="waiting", asks=[])
    record("user", [{"functionResponse": {}}])
    reach(state="working")
    record("info", "Request cancelled.")
    reach(state="idle")

    fire("BeforeAgent", prompt="Again")
    reach(state="working")
    fire("AfterAgent", prompt_response="[no response text]")
    record("error", "[API Error: no credit]")
    reach(state="idle", lastMessage="[API Error: no credit]")

    record("gemini", "Done.")
    fire("AfterAgent", prompt_response="I will look.\nDone.")
    reach(state="idle", lastMessage="Done.", canReply=False)
    fire("SessionEnd")
    until(lambda: not listed(askd), "the agent to end")
