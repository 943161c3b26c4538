import os

import pytest
from click.testing import CliRunner

from ask_daemon.cli import install as command
from ask_daemon.cli.group import askd as command_line
from ask_daemon.install.findings import Finding


class Machine:
    """An empty home and project for commands run in this process. `test_commands.py` runs the real program."""

    def __init__(self, root):
        self.home, self.project = root / "home", root / "shop"

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def run(self, *arguments):
        return CliRunner().invoke(command_line, arguments, standalone_mode=False, catch_exceptions=False)

    def change(self, *arguments):
        """Run a command that must succeed; what it printed."""
        result = self.run(*arguments, "--yes")
        assert result.return_value == 0, result.output
        return result.output

    def files(self):
        paths = (path for folder in (self.home, self.project) for path in folder.rglob("*"))
        return {path: path.read_bytes() for path in paths if path.is_file() and ".askd" not in path.parts}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path)
    machine.home.mkdir()
    machine.project.mkdir()
    for name in list(os.environ):
        if name.startswith(("ASK", "XDG_", "CLAUDE", "CODEX", "GEMINI")) or name.endswith("APPDATA"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "PATH"):
        monkeypatch.setenv(name, str(machine.home))
    monkeypatch.chdir(machine.project)
    monkeypatch.setattr(command, "check_shim", lambda launches: Finding("ok", "askd-mcp", "Not run here."))
    return machine
