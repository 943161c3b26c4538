import pytest

from ask_daemon.model.answers import Response
from tests.support.daemon import unstarted_daemon
from tests.support.service import OWNER, caller, proposal
from tests.support.waiting import run_async

BY_RULE = Response.model_validate({"via": "rule", "rules": [{"id": "r", "tool": "Bash", "pattern": "ls *"}]})


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({}, ["old answer", "new call"]),
        ({"allowedRetentionDays": 0}, ["old answer", "old call", "new call"]),
        ({"allowedRetentionDays": 0, "retentionDays": 30}, ["new call"]),
    ],
)
def test_what_rules_allowed_is_kept_for_30_days(tmp_path, monkeypatch, settings, kept):
    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch, **settings) as daemon:
            daemon.asks.decline(daemon.asks.open(proposal("old answer"), caller())[0].id, None, OWNER)
            for title, days in (("old call", 2), ("new call", 29)):
                daemon.asks.open(proposal(title), caller(), BY_RULE)
                daemon.now += days * 86400
            await daemon.history.prune()
            return [ask.title for ask in reversed(daemon.asks.page(None, None, 9))]

    assert run_async(scenario()) == kept
