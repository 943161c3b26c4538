"""The commands that open a window, on platforms that cannot be run here too."""

import base64
import shlex

import pytest

from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.terminal import commands

RUN = ["/opt/it's here/python", "-m", "module", "a;b"]


def found(platform, **variables):
    return commands(RUN, variables, platform, which=lambda _: True)


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_over_ssh_only_tmux_can_pop_up(platform):
    assert found(platform, SSH_CONNECTION="x", TERMINAL="kitty") == []
    (command,) = found(platform, SSH_CONNECTION="x", TMUX="/tmp/a,b/default,12,0")
    assert (command[:4], command[-4:]) == (["tmux", "-S", "/tmp/a,b/default", "display-popup"], RUN)


@pytest.mark.parametrize(
    ("chosen", "start"),
    [
        ("kitty -1", "kitty -1"),
        ("/bin/wezterm", "/bin/wezterm start --"),
        ("st", "st -e"),
        ("st -e", "st -e"),
        ("xfce4-terminal -e", "xfce4-terminal -x"),
        ("wezterm start --", "wezterm start --"),
    ],
)
def test_the_chosen_terminal_goes_first(chosen, start):
    assert found("linux", DISPLAY=":1", TERMINAL=chosen)[0] == [*start.split(), *RUN]


def test_ghostty_is_opened_as_an_app_on_macos():
    assert found("darwin", TERMINAL="ghostty")[0] == ["open", "-na", "Ghostty.app", "--args", "-e", *RUN]


def test_terminal_app_gets_the_command_quoted_and_outside_its_script():
    ((program, _, script, line),) = found("darwin")
    assert (program, shlex.split(line), "python" in script) == ("osascript", ["exec", *RUN], False)


def test_windows_terminal_then_powershell():
    terminal, powershell = found("win32")
    assert (terminal[0], terminal[-1]) == ("wt.exe", r"a\;b")
    script = base64.b64decode(powershell[-1]).decode("utf-16-le")
    assert script == "Start-Process -FilePath '/opt/it''s here/python' -ArgumentList '-m module a;b'"


def test_wsl_starts_with_powershell():
    powershell, terminal = found("linux", WSL_DISTRO_NAME="Debian")
    script = base64.b64decode(powershell[-1]).decode("utf-16-le")
    assert script.startswith("Start-Process -FilePath 'wsl.exe' -ArgumentList '--distribution Debian --exec ")
    assert terminal[6:10] == ["wsl.exe", "--distribution", "Debian", "--exec"]


def test_tmux_counts_although_another_client_has_a_screen():
    desktop = Desktop({"DISPLAY": ":1"})
    desktop.offer({"SSH_CONNECTION": "x", "TMUX": "/s,1,0"})
    desktop.offer({})
    assert desktop.terminal_variables == {"DISPLAY": ":1", "TMUX": "/s,1,0"}
    desktop.offer({"DISPLAY": ":1"})
    assert not desktop.terminal_variables["TMUX"]
