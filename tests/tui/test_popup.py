"""The window that the daemon opens: a tmux popup, and xterm."""

import subprocess

import psutil
import pytest

from tests.support.screen import needs, virtual_screen
from tests.support.waiting import PATIENCE, until
from tests.tui.driving import Tmux, answering, popups, text_of

PROMPT = {"reason": "Need $(details); now", "questions": ["Which port?", "Which host?"]}


@pytest.fixture
def person(askd):
    """Attached to tmux over SSH. A second tmux is their screen, since a popup is in no pane."""
    askd.configure(autoOpenBrowser=True, tabWaitSeconds=PATIENCE)
    with (
        Tmux(askd, "cat", "-") as inner,
        Tmux(askd, "env", "TMUX=", "tmux", "-u", "-S", inner.socket, "attach") as outer,
    ):
        until(lambda: inner.run("list-clients"), "tmux to attach")
        outer.agent = askd.shim("--tools", "all", "--surface", "terminal", env={"TMUX": f"{inner.socket},1,0"})
        yield outer


@needs("tmux")
def test_a_burst_shares_a_popup_that_outlives_the_daemon_and_then_closes(askd, person):
    call = person.agent.begin("user_prompt", PROMPT)
    askd.waiting()
    second = person.agent.ask("And then?")
    person.sees("Need $(details); now", "1. Which port?", "2. Which host?", "1>", "2 asks are waiting")
    (window,) = popups(askd)
    assert window.cmdline()[4:] == [askd.asks()[0]["id"], f"{askd.home}/"]
    person.press("80")
    stopped = askd.runtime["pid"]
    askd.run("stop")
    askd.await_successor(stopped)
    person.press("80", "Enter", "Enter")
    person.sees("Check your answers")
    person.press("y")
    assert "1. Q: Which port?\n   A: 8080\n\n2. Q: Which host?\n   A:" in text_of(person.agent, call)
    person.sees("1. And then?")
    assert popups(askd) == [window]
    person.press("Rest", "Enter")
    assert person.agent.result(second)["answers"][0]["freeText"] == "Rest"
    until(lambda: not popups(askd), "the popup to close")


@needs("tmux")
def test_closing_or_killing_the_popup_tells_the_agent(askd, person):
    for close in (lambda: person.press("C-c"), lambda: popups(askd)[0].kill()):
        call = person.agent.begin("user_prompt", PROMPT)
        person.sees("1>", "^C Close and cancel")
        close()
        assert "closed" in text_of(person.agent, call)
        until(lambda: not popups(askd), "the popup to close")  # tmux shows one at a time


@needs("tmux")
def test_the_persons_own_terminal_gets_no_popup_and_cancels_nothing(askd, person):
    first = askd.shim("--no-open", "--surface", "terminal")
    first.ask("Mine?")
    ask = askd.waiting()
    with answering(askd, ask) as own:
        own.sees("1. Mine?")
        person.agent.begin("user_prompt", PROMPT)
        askd.waiting("Which port?")
        assert not popups(askd)
        own.press("C-c")
        own.sees("exit 6")
    person.sees("1. Which port?")  # that terminal never showed it, so now it pops up
    assert askd.result(ask)["status"] == "open"


@pytest.mark.parametrize(("status", "patience"), [(1, 3600), (0, 0.2)], ids=["fails", "never connects"])
def test_the_browser_stands_in(askd, status, patience):
    askd.configure(autoOpenBrowser=True, tabWaitSeconds=patience)
    terminal, opened = askd.fake_program("terminal", status)
    browser, browsed = askd.fake_program("browser")
    env = {"DISPLAY": ":none", "TERMINAL": terminal, "BROWSER": browser, "PATH": str(askd.root / "bin")}
    askd.shim("--tools", "all", env=env).begin("user_prompt", PROMPT)
    until(browsed, "the browser")
    assert [call[0] for call in until(opened, "the terminal")] == ["-e"]


@needs("Xvfb", "xterm", "xdotool")
def test_xterm(askd):
    askd.configure(autoOpenBrowser=True, tabWaitSeconds=PATIENCE)
    with virtual_screen() as display:

        def xdotool(*arguments):
            env = askd.environ({"DISPLAY": display})
            return subprocess.run(["xdotool", *arguments], env=env, capture_output=True, text=True).stdout.split()

        def ask():
            """The call, once its question is on the screen: only then does a key count as typing."""
            call = shim.begin("user_prompt", {"reason": "Why", "questions": ["Which port?"]})
            ask_id = askd.waiting()
            before = askd.details(ask_id)["deadline"]
            (window,) = until(lambda: xdotool("search", "--onlyvisible", "--class", "xterm"), "xterm")
            xdotool("mousemove", "--window", window, "50", "50")
            until(lambda: xdotool("sleep", "0.6", "key", "End") or askd.details(ask_id)["deadline"] > before)
            return call, window

        shim = askd.shim("--tools", "all", env={"DISPLAY": display, "TERMINAL": "xterm"})
        call, _ = ask()
        xdotool("type", "8080\r")
        assert "A: 8080" in text_of(shim, call)
        until(lambda: not xdotool("search", "--class", "xterm"), "xterm to close")
        call, window = ask()
        xdotool("windowkill", window)
        assert "closed" in text_of(shim, call)
        until(lambda: not popups(askd), "its process to end")


@needs("tmux")
def test_a_suspended_terminal_has_not_seen_an_ask(askd):
    askd.ask("Before?")
    with answering(askd) as own:
        own.sees("1. Before?")
        [process] = psutil.Process(int(own.run("display-message", "-p", "#{pane_pid}"))).children()
        shim = askd.configure(autoOpenBrowser=True).shim("--wait-budget", "3600")
        process.suspend()
        try:
            assert shim.result(shim.ask("Anyone?"))["unseen"]
        finally:
            process.resume()
        own.sees("2 asks are waiting")
