"""A real client's own prompt is answered through the hook that `askd install --hooks` wrote."""

import re
from pathlib import Path

import pytest

from tests.clients.runner import PATIENCE, PROMPT, RealClient
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(600)


def write_plan(request):
    """Where Claude Code tells the model to."""
    if found := re.search(r"/\S+/plans/[\w-]+\.md", str(request)):
        (path := Path(found[0])).parent.mkdir(exist_ok=True)
        if not path.exists():
            path.write_text("# Tidy\n\nDelete dist.")


def test_the_note_on_an_approved_plan_reaches_the_model(askd):
    with RealClient(askd, "claude-code", {}, tool="ExitPlanMode", install_flags=("--hooks",)) as client:
        client.model.on_request = write_plan
        # With tool search, the model would have to look the tool up first.
        client.start_in_terminal("--permission-mode", "plan", PROMPT, ENABLE_TOOL_SEARCH="false")
        askd.answer(client.asked("Tidy"), approved=True, note="Keep the maps")
        received = str(until(lambda: client.model.received, "the tool's result", PATIENCE))
    assert all(words in received for words in ("approved your plan", "Delete dist.", "Keep the maps")), client.output
