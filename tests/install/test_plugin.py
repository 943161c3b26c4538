"""OpenCode's plugin, as the installer writes, replaces and removes it."""

import os

import pytest

from ask_daemon.install import plugin

FILE = ".config/opencode/plugins/askd.js"


@pytest.mark.parametrize("flags", [(), ("--project",)])
def test_it_is_written_replaced_and_removed(machine, monkeypatch, flags):
    quote = "" if os.name == "nt" else '"'
    home = str(machine.home / f".askd/Ада's {quote}home{quote}\\1")
    monkeypatch.setenv("ASKD_HOME", home)
    file = machine.project / ".opencode/plugins/askd.js" if flags else machine.home / FILE
    printed = machine.change("install", "opencode", "--hooks", *flags)
    assert "askd's plugin, which runs" in printed and "spawn" not in printed
    assert plugin.command_in(file)[-4:] == ["hook", "opencode", "--home", home]

    current = file.read_text()
    file.write_text("// askd's plugin, as an older release wrote it\n")
    machine.change("install", "opencode", *flags)
    assert file.read_text() == current

    machine.change("uninstall", "opencode", *flags)
    assert machine.files() == {}


def test_a_file_of_the_users_own_with_its_name_is_left_alone(machine):
    file = machine.write(FILE, "export const Mine = () => ({});")
    refused = machine.run("install", "opencode", "--hooks", "--yes")
    assert refused.return_value == 5 and "is not askd's plugin" in refused.output
    machine.change("uninstall", "opencode")
    assert machine.files() == {file: b"export const Mine = () => ({});"}
