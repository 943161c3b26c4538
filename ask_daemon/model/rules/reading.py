"""Reading a call for what it needs rules for."""

import contextlib
import re
from collections.abc import Callable, Iterable
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING, Any, NamedTuple

from ask_daemon.model.rules import edits, programs, shell
from ask_daemon.model.rules.need import ANY_ARGUMENTS, BASH, EDIT, FETCH, SHELLS, Need, NoRule

if TYPE_CHECKING:
    from ask_daemon.model.action import Action, Checkout

LONGEST_PREFIX = 16  # words
MAX_FOLDERS = 16  # that one command could run in

_PATH_ARGUMENTS = dict.fromkeys(("Write", "Edit", "MultiEdit"), "file_path") | {"NotebookEdit": "notebook_path"}
_SANDBOX_FLAGS = ("dangerouslyDisableSandbox", "sandbox_permissions", "additional_permissions")
# Any other, such as an environment or a shell, could change what runs.
_SHELL_ARGUMENTS = {"command", "description", "timeout", "run_in_background", "workdir", *_SANDBOX_FLAGS}
# Nothing that two parsers could read differently: no user name, escape, backslash or letter outside ASCII.
_URL = re.compile(r"(?ai)(https?)://([a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(:\d+)?(?:[/?#].*)?")

Resolve = Callable[[str], str | None]


class _Call(NamedTuple):
    tool: str
    input: Any
    cwd: str
    root: str
    protected: tuple[str, ...] = ()
    leaves_sandbox: bool = False
    has_cdpath: bool = False


def needs_of(action: "Action", checkout: "Checkout") -> list[Need]:
    """Never empty. Raises NoRule for a call that must always be asked."""
    facts = (checkout.root, checkout.protected, checkout.leaves_sandbox, checkout.has_cdpath)
    needs = _Reader(_Call(action.tool, action.input, action.cwd, *facts), checkout.real_paths.get).needs()
    if checkout.is_planning and any(need.tool == EDIT for need in needs):
        raise NoRule("planning")
    return needs


def resolve_paths(tool: str, given: Any, cwd: str, root: str, resolve: Resolve) -> dict[str, str]:
    """For the hook: the `real_paths` that `needs_of` will look up. A folder's path ends with a slash."""
    found: dict[str, str] = {}

    def record(path: str) -> str | None:
        if real := resolve(path):
            found[path] = real
        return real

    with contextlib.suppress(NoRule):
        _Reader(_Call(tool, given, cwd, root), record).needs()
    return found


class _Reader:
    def __init__(self, call: _Call, resolve: Resolve) -> None:
        self._call, self._resolve = call, resolve
        self._path = PurePosixPath if call.root.startswith("/") else PureWindowsPath  # by the agent's system
        self._input: dict[str, Any] = call.input if isinstance(call.input, dict) else {}
        flags = (self._input.get(name) for name in _SANDBOX_FLAGS if call.tool in SHELLS)
        self._leaves_sandbox = call.leaves_sandbox or any(flag and flag != "use_default" for flag in flags)

    def needs(self) -> list[Need]:
        tool, cwd = self._call.tool, self._path(self._call.cwd)
        self._folder(cwd)
        if tool in SHELLS:
            return self._shell(cwd)
        if tool in _PATH_ARGUMENTS:
            return self._edits(cwd, [self._text(_PATH_ARGUMENTS[tool])])
        if tool == "apply_patch":
            return self._edits(cwd, edits.patched_paths(self._text("command")))
        if tool == FETCH:
            return [Need(FETCH, (_host(self._text("url")),), leaves_sandbox=self._leaves_sandbox)]
        if re.fullmatch(r"mcp__\S+__\S+", tool):
            return [Need(tool, ("*",), leaves_sandbox=self._leaves_sandbox)]
        raise NoRule("tool")

    def _text(self, name: str) -> str:
        if not isinstance(text := self._input.get(name), str) or not text.strip():
            raise NoRule("syntax")
        return text

    def _real(self, path: str) -> PurePath:
        real = self._resolve(path)
        if real is None or not self._path(real).is_relative_to(self._call.root) or ".." in self._path(real).parts:
            raise NoRule("outside")
        return self._path(real)

    def _folder(self, path: PurePath) -> str:
        """From the worktree's root."""
        if not path.is_absolute():
            raise NoRule("outside")
        return self._real(f"{path}/").relative_to(self._call.root).as_posix()

    def _edits(self, cwd: PurePath, paths: Iterable[str]) -> list[Need]:
        needs = []
        for path in paths:
            # Some clients trim a path, or expand its ~.
            if path != path.strip() or path.startswith("~") or not path.isprintable():
                raise NoRule("outside")
            spelled, root = cwd / path, self._call.root
            real = self._real(str(spelled))
            inside = real.relative_to(root)
            as_spelled = spelled.relative_to(root) if spelled.is_relative_to(root) else spelled
            folded = self._path(str(real).casefold())
            if edits.is_protected((*inside.parts, *as_spelled.parts)) or any(
                folded.is_relative_to(protected.casefold()) for protected in self._call.protected
            ):
                raise NoRule("protected")
            patterns = tuple((folder / "**").as_posix() for folder in reversed(inside.parents))
            if not patterns:
                raise NoRule("outside")
            needs.append(Need(EDIT, patterns, leaves_sandbox=self._leaves_sandbox))
        return needs

    def _shell(self, cwd: PurePath) -> list[Need]:
        line, tool = self._text("command"), self._call.tool
        if any(value is not None and name not in _SHELL_ARGUMENTS for name, value in self._input.items()):
            raise NoRule("syntax")
        if self._input.get("workdir"):
            cwd /= self._text("workdir")
            if self._text("workdir").startswith("~"):
                raise NoRule("outside")
        folder = self._folder(cwd)
        if tool != BASH:
            if line.strip().endswith(ANY_ARGUMENTS):  # as a pattern, it would read as more than it is
                raise NoRule("syntax")
            return [Need(tool, (line.strip(),), folder, self._leaves_sandbox)]
        if found := edits.patch_in(line):
            if found[0]:
                change, *others = shell.parse(found[0])
                if others:
                    raise NoRule("syntax")
                cwd = self._cd(cwd, change.words)
            return self._edits(cwd, edits.patched_paths(found[1]))
        commands = shell.parse(line)
        match [[word.value for word in command.words] for command in commands]:
            case [["apply_patch" | "applypatch", str(patch)]]:
                return self._edits(cwd, edits.patched_paths(patch))
        return self._commands(cwd, commands)

    def _commands(self, cwd: PurePath, commands: list[shell.Command]) -> list[Need]:
        needs: list[Need] = []
        # The folders that the shell can be in, if what it last ran succeeded and if that failed.
        succeeded: set[PurePath] = {cwd}
        failed: set[PurePath] = set()
        here: set[PurePath] = set()
        expects_failure = any(command.after == "||" for command in commands)
        for command, following in zip(commands, [*(command.after for command in commands[1:]), ";"], strict=True):
            if command.after == "&&":
                here, succeeded = succeeded, set()
            elif command.after == "||":
                here, failed = failed, set()
            elif command.after == ";":
                here, succeeded, failed = succeeded | failed, set(), set()
            if command.words[0].value != "cd":
                needs.append(self._command(command.words, {self._folder(folder) for folder in here}))
                succeeded, failed = succeeded | here, failed | here
            elif "|" in (command.after, following) or len(here) > MAX_FOLDERS:  # shells differ on cd in a pipeline
                raise NoRule("folder")
            else:
                succeeded = succeeded | {self._cd(folder, command.words) for folder in here}
                if needs or expects_failure:  # the hook saw the folder, but an earlier command may remove it
                    failed = failed | here
        if not needs:
            raise NoRule("syntax")
        return needs

    def _cd(self, cwd: PurePath, words: list[shell.Word]) -> PurePath:
        target = words[1].value if len(words) == 2 else None
        if not target or target.startswith(("-", "+")):
            raise NoRule("folder")
        if self._call.has_cdpath and not re.match(r"/|\.\.?(/|$)", target):
            raise NoRule("folder")
        self._folder(cwd / target)
        return cwd / target

    def _command(self, command: list[shell.Word], folders: set[str]) -> Need:
        words = tuple(word.text for word in command)
        if not command[0].value or words[0] in ("apply_patch", "applypatch") or programs.changes_the_shell(words):
            raise NoRule("syntax")
        literal = next((index for index, word in enumerate(command) if word.value is None), len(words))
        lengths = range(programs.shortest_prefix(words), min(literal, LONGEST_PREFIX) + 1)
        patterns = [" ".join(words[:length]) + ANY_ARGUMENTS for length in lengths]
        if words[-1] != "*":  # as a pattern, `rm -rf *` would read as more than it is
            patterns.append(" ".join(words))
        return Need(BASH, tuple(patterns), folders.pop() if len(folders) == 1 else None, self._leaves_sandbox, words)


def _host(url: str) -> str:
    """With its port, unless that is the usual one."""
    if not (found := _URL.fullmatch(url)):
        raise NoRule("syntax")
    scheme, host, port = (part.lower() for part in found.groups(""))
    return host if (scheme, port) in (("http", ":80"), ("https", ":443")) else host + port
