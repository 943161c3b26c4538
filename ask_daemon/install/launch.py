"""How a client starts the shim: the command line and variables in its entry."""

import os
import re
import shutil
import sys
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ask_daemon.integrations.base import Integration
from ask_daemon.model.errors import Invalid
from ask_shim.places import Places


def own_command(program: str, module: str) -> list[str]:
    """This installation's `program` by its full path: a client started from a desktop has another PATH."""
    for folder in (
        sysconfig.get_path("scripts"),
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
    ):
        path = os.path.join(folder, program + (".exe" if os.name == "nt" else ""))
        if shutil.which(path):
            return [os.path.abspath(path)]
    return [sys.executable, "-P", "-m", module]  # -P keeps the project's own files from being imported


def is_in_a_cache() -> bool:
    """As when `uvx` or `pipx run` runs askd. An environment may have this tag itself, and last all the same."""
    return any(os.path.exists(folder / "CACHEDIR.TAG") for folder in Path(sys.prefix).parents)


@dataclass
class Launch:
    command: list[str]
    flags: list[str] = field(default_factory=list)
    env: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def own(cls) -> "Launch":
        return cls(own_command("askd-mcp", "ask_shim"))

    @classmethod
    def in_entry(cls, client: Integration, entry: dict[str, Any]) -> "Launch | None":
        """None if the entry does something other than run the shim here, such as name a URL or go through ssh."""
        command, arguments = entry.get("command"), entry.get("args") or []
        words = [
            *(command if isinstance(command, list) else [command]),
            *(arguments if isinstance(arguments, list) else [None]),
        ]
        env = entry.get(client.env_key) or {}
        if not words or not all(isinstance(word, str) for word in words) or not isinstance(env, dict):
            return None
        program = re.split(r"[/\\]", words[0])[-1].lower().removesuffix(".exe")
        if program == "askd-mcp":
            return cls(words[:1], words[1:], env)
        if program.startswith("py") and "ask_shim" in words:
            end = words.index("ask_shim") + 1
            return cls(words[:end], words[end:], env)
        return None

    @property
    def words(self) -> list[str]:
        return [*self.command, *self.flags]

    def option(self, flag: str) -> str | None:
        """Its value as the shim would read it: the last flag, else the variable."""
        value = self.env.get(f"ASKD_{flag[2:].upper().replace('-', '_')}")
        for word, following in zip(self.flags, [*self.flags[1:], None], strict=False):
            if word == flag:
                value = following
            elif word.startswith(f"{flag}="):
                value = word.partition("=")[2]
        return None if value is None else str(value)

    def set_option(self, flag: str, value: str) -> None:
        if self.option(flag) != value:
            pairs = zip(["", *self.flags], self.flags, strict=False)
            kept = [word for previous, word in pairs if flag not in (previous, word.partition("=")[0])]
            self.flags = [*kept, flag, value]

    def other_home(self) -> str | None:
        """Its ASKD_HOME, unless that is this command's too."""
        home = self.env.get("ASKD_HOME")
        return str(home) if home and os.path.abspath(os.path.expanduser(str(home))) != Places().home else None

    def wait_budget(self) -> float | None:
        if (given := self.option("--wait-budget")) is None:
            return None
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?", given):
            raise Invalid(f'--wait-budget should be a number of seconds, not "{given}".')
        return float(given)
