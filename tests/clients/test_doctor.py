"""`askd doctor` reads the record of trust that the real Codex writes."""

import pytest

from tests.cli.test_doctor import examine
from tests.clients.terminal import Terminal

pytestmark = pytest.mark.timeout(600)


def test_it_warns_until_codex_trusts_the_hooks(askd):
    with Terminal(askd, "codex") as codex:
        assert "Not yet trusted" in examine(askd)["warning", "Codex hooks"]
        codex.start()
        assert [level for level, subject in examine(askd) if subject == "Codex hooks"] == ["ok"]
