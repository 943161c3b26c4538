import pytest

from ask_daemon.model.actor import Actor, Via
from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Proposal
from ask_daemon.model.errors import Forbidden, Invalid
from ask_daemon.model.events import Event, RulesChanged
from ask_daemon.model.form import Form, Question
from ask_daemon.model.rules.rule import Remember
from tests.rules.calls import request_for
from tests.support.daemon import unstarted_daemon
from tests.support.service import OWNER, caller
from tests.support.waiting import run_async


@pytest.fixture
def run(tmp_path, monkeypatch):
    async def with_daemon(test):
        with unstarted_daemon(tmp_path, monkeypatch) as daemon:
            await test(daemon)

    return lambda test: run_async(with_daemon(test))


def prompt(daemon, root, command, **who):
    request = request_for(root, command)
    question = Question(id="q1", kind="approve", text="Allow?", editable=command)
    form = Form(questions=(question,), action=request.action, checkout=request.checkout)
    return daemon.rules.open(Proposal(form, "ask_user"), caller(may_rejoin=False, **who))[0]


def approve(daemon, ask, text=None, pattern=None, actor=OWNER):
    answers = [Answer(id="q1", approved=True, text=text)]
    return daemon.rules.answer(ask.id, answers, actor, remember=Remember(scope="project", pattern=pattern))


def test_nothing_hears_of_an_allowed_call(run, shop):
    async def test(daemon):
        heard = []
        daemon.events.subscribe(Event, heard.append)
        daemon.events.subscribe_in_transaction(Event, heard.append)
        approve(daemon, prompt(daemon, shop, "npm test"))
        assert RulesChanged() in heard
        await daemon.history.catch_up()
        heard.clear()
        allowed = prompt(daemon, shop, "npm test")
        daemon.waiting.begin(allowed)
        daemon.asks.mark_delivered(allowed.id)
        await daemon.history.catch_up()
        assert allowed.response.grants_approval and heard == []
        assert daemon.asks.get(allowed.id) == allowed

    run(test)


def test_a_rule_must_describe_the_command_as_it_was_edited(run, shop):
    async def test(daemon):
        ask = prompt(daemon, shop, "rm -rf build")
        for pattern in (None, "rm -rf build"):
            assert daemon.rules.offer(ask, pattern, "rm -rf build/tmp").obstacle == "mismatch"
            with pytest.raises(Invalid, match="must cover"):
                approve(daemon, ask, "rm -rf build/tmp", pattern)
        approve(daemon, ask, "rm -rf build/tmp", "rm -rf build/tmp")
        approve(daemon, prompt(daemon, shop, "npm test"), "npm test -- cart")
        assert [rule.reach.pattern for rule in daemon.rules.all()] == ["npm test *", "rm -rf build/tmp"]

    run(test)


def test_guests_make_no_rules_and_callers_with_no_token_get_none(run, shop):
    async def test(daemon):
        ask = prompt(daemon, shop, "npm test")
        for guest in (Actor.link_holder("ada@example.org"), Actor("owner", Via.LINK)):
            with pytest.raises(Forbidden):
                approve(daemon, ask, actor=guest)
        approve(daemon, ask)
        assert prompt(daemon, shop, "npm test", verified=False).status == "open"

    run(test)
