import os
import sys

import pytest

from ask_daemon.surfaces.jump import focus_command, place
from tests.support.agents import FakeAgent
from tests.support.screen import needs
from tests.support.waiting import until
from tests.tui.driving import Tmux

UUID = "1F2E3D4C-0000-4000-8000-ABCDEF012345"
KITTY = {"KITTY_WINDOW_ID": "7", "KITTY_LISTEN_ON": "unix:/tmp/kitty-1"}
WEZTERM = {"TERM_PROGRAM": "WezTerm", "WEZTERM_PANE": "3", "WEZTERM_UNIX_SOCKET": "/run/gui-sock-1"}
ITERM = {"TERM_PROGRAM": "iTerm.app", "ITERM_SESSION_ID": f"w0t1p0:{UUID}"}
TERMINAL = {"TERM_PROGRAM": "Apple_Terminal", "tty": "/dev/ttys002"}


def test_each_terminal_gets_its_own_command():
    assert focus_command(KITTY | WEZTERM) == (
        ["wezterm", "cli", "--no-auto-start", "activate-pane", "--pane-id", "3"],
        {"WEZTERM_UNIX_SOCKET": "/run/gui-sock-1"},
    )
    assert focus_command(KITTY).words == ["kitten", "@", "--to", "unix:/tmp/kitty-1", "focus-window", "--match", "id:7"]
    for variables, application, value in ((ITERM, "iTerm2", UUID), (TERMINAL, "Terminal", "/dev/ttys002")):
        program, _, script, argument = focus_command(variables, "darwin").words
        assert (program, argument) == ("osascript", value)
        assert f'tell application "{application}"' in script
        assert value not in script
        assert focus_command(variables, "linux") is None


@pytest.mark.parametrize(
    "variables",
    [
        KITTY | {"KITTY_LISTEN_ON": "tcp:localhost:1"},
        KITTY | {"KITTY_WINDOW_ID": "7 or all"},
        KITTY | {"TERM_PROGRAM": "vscode"},
        WEZTERM | {"WEZTERM_PANE": "--help"},
        WEZTERM | {"SSH_CONNECTION": "a 1 b 22"},
        ITERM | {"ITERM_SESSION_ID": "w0:-e"},
        TERMINAL | {"tty": '/dev/ttys002" & "'},
    ],
)
def test_a_value_that_is_not_what_the_terminal_sets_gives_no_command(variables):
    assert focus_command(variables, "darwin") is None


def test_places():
    assert place(KITTY | {"TMUX": "/tmp/s,1,0", "TMUX_PANE": "%4", "SSH_CONNECTION": "x"}) == "tmux %4 · SSH"
    assert place(TERMINAL) == "Terminal · /dev/ttys002"
    assert place({}) is None


def test_only_an_agent_on_this_machine_has_a_command_run_and_the_others_are_located(askd):
    if sys.platform == "win32":
        pytest.skip("needs a script as a program")
    path, calls = askd.fake_program("kitten")
    askd.env["PATH"] = os.path.dirname(path) + os.pathsep + askd.env["PATH"]
    askd.start()
    remote = FakeAgent(askd, "a", host="build").report("working", terminal=KITTY)
    with remote.connected():
        refused = askd.run("jump", remote.id)
    assert (
        refused.stderr
        == "askd: This agent's terminal cannot be brought up. It runs on build, in /src/shop, in kitty.\n"
    )
    assert (refused.returncode, calls()) == (5, [])
    local = FakeAgent(askd, "b").report("working", terminal=KITTY)
    assert askd.run("jump", local.id).returncode == 0
    assert calls() == [focus_command(KITTY).words[1:]]


@needs("tmux")
def test_tmux_shows_the_agents_pane_in_the_attached_terminal(askd):
    askd.start()
    with Tmux(askd, "cat") as inner:
        inner.run("new-session", "-d", "-s", "other", "cat")
        window = ("new-window", "-d", "-t", "other", "-P", "-F", "#{pane_id}", "cat")
        first = inner.run(*window).strip()
        pane = inner.run("split-window", "-d", "-t", first, "-P", "-F", "#{pane_id}", "cat").strip()
        agent = FakeAgent(askd, "a").report("working", terminal={"TMUX": f"{inner.socket},1,0", "TMUX_PANE": pane})
        assert f"tmux -S {inner.socket} attach -t {pane}" in askd.run("jump", "shop").stderr

        inner.run("select-pane", "-t", first, ";", "select-window", "-t", "other:0")
        with Tmux(askd, "env", "TMUX=", "tmux", "-S", inner.socket, "attach", "-t", "0:"):
            assert until(lambda: inner.run("list-clients", "-F", "#{pane_id}")) == "%0\n"
            assert askd.run("jump", "shop").returncode == 0
            assert inner.run("list-clients", "-F", "#{pane_id}").strip() == pane

        inner.run("kill-pane", "-t", pane)
        assert "tmux failed: can't find pane" in askd.run("jump", agent.id).stderr
