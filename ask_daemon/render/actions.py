"""A tool call as Markdown. Every part of its input is shown, and only a plan is read as Markdown.

The Markdown is stored, so it holds no sentence of askd's: `prompts.py` says those, in the reader's language.
"""

import contextlib
import difflib
import json
import re
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from ask_daemon.integrations import calls
from ask_daemon.model.action import CallKind, Notice, PermissionRequest, PromptFacts
from ask_daemon.model.rules import edits as patches
from ask_daemon.model.rules import shell
from ask_daemon.model.rules.need import NoRule
from ask_daemon.model.text import shorten
from ask_daemon.render.fences import fence, spelled
from ask_daemon.render.invisible import reveal

TITLE_CHARACTERS = 100
SENTENCE_CHARACTERS = 300  # a longer description could push the command off the screen

_PATCH_SECTION = re.compile(r"(?m)^(?=\*\*\* (?:Add|Update|Delete) File: )")
_PLAIN_VALUE = re.compile(r"(?!(?:true|false|null)$)[^\W\d][^\n]*(?<!\s)|[./~][^\n]*(?<!\s)")


class Description(NamedTuple):
    title: str
    context: str
    sentence: str | None  # the agent's own account of the call
    facts: PromptFacts


class _Parts(NamedTuple):
    kind: CallKind
    subject: str
    blocks: list[str]
    shown: tuple[str, ...] = ()  # the keys of the input that the blocks show
    notices: tuple[Notice, ...] = ()


def describe(request: PermissionRequest) -> Description:
    tool, given = request.action.tool, request.action.input
    parts = _main_parts(request) if isinstance(given, dict) else _Parts("other", "", [_json(given)])
    rest = {name: value for name, value in given.items() if name not in parts.shown} if isinstance(given, dict) else {}
    notices, folder, sentence = list(parts.notices), _pure(request.action.cwd, request), None
    if tool in calls.SHELL_LANGUAGES:
        rest = {name: value for name, value in rest.items() if value is not None}
        if _leaves_sandbox(rest) or (request.checkout and request.checkout.leaves_sandbox):
            notices.insert(0, "leaves_sandbox")
        if isinstance(rest.get("run_in_background"), bool) and rest.pop("run_in_background"):
            notices.append("background")
        if isinstance(rest.get("workdir"), str):
            folder /= rest.pop("workdir")
        if isinstance(said := rest.get("description"), str) and len(said) <= SENTENCE_CHARACTERS:
            sentence = reveal(" ".join(rest.pop("description").split())) or None
    blocks = [*parts.blocks, _arguments(rest)] if rest or not parts.blocks else parts.blocks
    title = _title(tool, parts.subject)
    runs_in_folder = parts.kind in ("command", "other") or tool in (*calls.SHELL_LANGUAGES, calls.PATCH_TOOL)
    if _is_folder_unknown(request):
        notices, runs_in_folder = [*notices, "unknown_folder"], False
    facts = PromptFacts(
        kind=parts.kind,
        subject=reveal(title.removeprefix(f"{tool}: ") if parts.kind == "edit" else title),
        folder=reveal(str(folder).replace("\n", "⟨U+000A⟩")) if runs_in_folder else None,
        notices=tuple(notices),
        takes_note=request.accepts.note,
        subagent=reveal(shorten(request.subagent or "", TITLE_CHARACTERS)) or None,
    )
    return Description(title, "\n\n".join(blocks), sentence, facts)


def _is_folder_unknown(request: PermissionRequest) -> bool:
    """A hook that knows the project sends no checkout for a patch that may be applied in another folder."""
    return request.action.tool == calls.PATCH_TOOL and bool(request.project) and request.checkout is None


def _leaves_sandbox(rest: dict[str, Any]) -> bool:
    """Takes out the flags that a notice says all of."""
    leaves = bool(rest.get("dangerouslyDisableSandbox") or rest.get("additional_permissions"))
    leaves |= rest.get("sandbox_permissions", "use_default") != "use_default"
    if isinstance(rest.get("dangerouslyDisableSandbox"), bool):
        del rest["dangerouslyDisableSandbox"]
    if rest.get("sandbox_permissions") in ("use_default", "require_escalated"):
        del rest["sandbox_permissions"]
    return bool(leaves)


def _json(value: Any) -> str:
    return fence(json.dumps(value, indent=2, ensure_ascii=False), "json")


def _arguments(given: dict[str, Any]) -> str:
    """As `name: value`, in YAML's manner. A text is quoted only if it could be taken for something else."""
    lines = []
    for name, value in given.items():
        if isinstance(value, str) and "\n" in value.strip():
            text = "|\n" + value
        elif isinstance(value, str) and _PLAIN_VALUE.fullmatch(value) and " #" not in value:
            text = value
        elif len(text := json.dumps(value, ensure_ascii=False)) > 80:
            text = json.dumps(value, indent=2, ensure_ascii=False)
        label = name if re.fullmatch(r"[\w.-]+", name) else json.dumps(name, ensure_ascii=False)
        lines.append(f"{label}: " + text.replace("\n", "\n  "))
    return fence("\n".join(lines) or "{}", "yaml")


def _title(tool: str, subject: str) -> str:
    title = subject if subject and tool == calls.PLAN_TOOL else f"{tool}: {subject}" if subject else tool
    title = " ".join(spelled(title).split())
    if tool in calls.FILE_TOOLS and len(title) > TITLE_CHARACTERS:  # both ends of a path matter
        title = f"{title[: TITLE_CHARACTERS // 2 - 1]}…{title[-(TITLE_CHARACTERS // 2) :]}"
    # Only a label, so it may be cut. Pages set backticks in a title as code, which would hide a command substitution.
    label = title.partition("`")[0][:TITLE_CHARACTERS]
    return title if label == title else label + "…"


def _path_label(path: str, request: PermissionRequest) -> str:
    """Relative inside the project and whole outside it, going by where links and ".." lead."""
    real, root = request.real_paths.get(path, path), request.project
    if not root:
        return real
    pure = _pure(real, request)
    return str(pure.relative_to(root)) if pure.is_relative_to(root) else real


def _pure(path: str, request: PermissionRequest) -> PurePath:
    """By the agent's system."""
    return (PureWindowsPath if PureWindowsPath(request.project or request.action.cwd).drive else PurePosixPath)(path)


def _main_parts(request: PermissionRequest) -> _Parts:
    tool, given = request.action.tool, request.action.input
    command, paths = given.get("command"), calls.named_paths(tool, given)
    label = ", ".join(path if _is_folder_unknown(request) else _path_label(path, request) for path in paths)
    if isinstance(command, str) and tool == "Bash" and (found := _patch_in(command)):
        paths = calls.named_paths(calls.PATCH_TOOL, {"command": found[1]})
        before = [fence(found[0].strip(), "bash")] if found[0] else []
        return _Parts("edit", ", ".join(paths), [*before, *_patch(found[1], paths)], ("command",))
    if isinstance(command, str) and tool in calls.SHELL_LANGUAGES:
        return _Parts("command", command, [fence(command, calls.SHELL_LANGUAGES[tool])], ("command",))
    if isinstance(command, str) and tool == calls.PATCH_TOOL:
        return _Parts("edit" if paths else "other", label, _patch(command, paths), ("command",))
    if tool == calls.PLAN_TOOL and (plan := calls.plan_in(given)):
        heading, text = _plan(plan)
        return _Parts("plan", heading, [text], ("plan", "planFilePath"))
    if tool in calls.SEARCH_ARGUMENTS and isinstance(query := given.get(calls.SEARCH_ARGUMENTS[tool]), str):
        return _Parts("fetch" if tool == "WebFetch" else "other", f"{query} in {label}" if paths else query, [])
    if tool in calls.EDIT_TOOLS and paths and (parts := _file_parts(tool, given, label, request.file_text)):
        return parts
    return _Parts("mcp" if re.fullmatch(r"mcp__\S+__\S+", tool) else "other", label, [])


def _patch_in(command: str) -> tuple[str | None, str] | None:
    """The `cd` before it and the patch, if the command does nothing but pass one to apply_patch."""
    if not re.search("apply_?patch", command):
        return None
    with contextlib.suppress(NoRule):
        if not (found := patches.patch_in(command)):
            match [[word.value for word in each.words] for each in shell.parse(command)]:
                case [["apply_patch" | "applypatch", str(patch)]]:
                    found = None, patch
        if found and patches.patched_paths(found[1]) and (not found[0] or len(shell.parse(found[0])) == 1):
            return found
    return None


def _file_parts(tool: str, given: dict[str, Any], path: str, before: str | None) -> _Parts | None:
    if tool == "Write" and isinstance(given.get("content"), str):
        notices: tuple[Notice, ...] = ("replaces_file",) if before is None else ()
        return _Parts("edit", path, [_write(path, before or "", given["content"])], ("file_path", "content"), notices)
    edits = [given] if tool == "Edit" else given.get("edits") if tool == "MultiEdit" else None
    if not (isinstance(edits, list) and edits and all(map(_is_edit, edits))):
        return None
    shown = ("file_path", *(("old_string", "new_string", "replace_all") if tool == "Edit" else ("edits",)))
    if before is not None:
        before = before.replace("\r\n", "\n") if _is_crlf(before) else before  # the client matches them as "\n"
        if (after := _applied(before, edits)) is not None:
            return _Parts("edit", path, [_diff(path, before, after)], shown)
    blocks = [_diff(path, edit["old_string"] + "\n", edit["new_string"] + "\n", excerpt=True) for edit in edits]
    notices = ("unmatched", "every_occurrence") if any(edit.get("replace_all") for edit in edits) else ("unmatched",)
    return _Parts("edit", path, blocks, shown, notices)


def _plan(plan: str) -> tuple[str, str]:
    """Its first heading as plain text, and the plan as Markdown that more can follow."""
    from ask_daemon.render.markdown import closed, first_heading  # slow to load, and most calls do without

    text = spelled(plan.replace("\r\n", "\n")).rstrip()
    return first_heading(text), closed(text)


def _is_edit(edit: Any) -> bool:
    return isinstance(edit, dict) and all(isinstance(edit.get(name), str) for name in ("old_string", "new_string"))


def _is_crlf(text: str) -> bool:
    return text.count("\r\n") == text.count("\n")


def _write(path: str, before: str, content: str) -> str:
    if _is_crlf(before) and _is_crlf(content):
        before, content = before.replace("\r\n", "\n"), content.replace("\r\n", "\n")
    return _diff(path, before, content)


def _applied(text: str, edits: list[dict[str, Any]]) -> str | None:
    """None unless it is certain where each edit goes."""
    for edit in edits:
        found = text.count(edit["old_string"])
        if found != 1 and not (found and edit["old_string"] and edit.get("replace_all")):
            return None
        text = text.replace(edit["old_string"], edit["new_string"])
    return text


def _headers(path: str) -> list[str]:
    name = path if path.isprintable() else json.dumps(path)[1:-1]
    return [f"--- a/{name}", f"+++ b/{name}"]


def _diff(path: str, before: str, after: str, *, excerpt: bool = False) -> str:
    # Not splitlines(), which also splits at form feeds and the like.
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    changes = list(difflib.unified_diff(old, new, n=len(old) if excerpt else 3))[2:]
    lines = [line[:-1] if line.endswith("\n") else line + "\n\\ No newline at end of file" for line in changes]
    return fence("\n".join(_headers(path) + (lines or ["\\ No change"])), "diff")


def _patch(patch: str, paths: list[str]) -> list[str]:
    """Codex's own patch format, as a diff for each file."""
    body = calls.patch_body(patch)
    preamble, *sections = _PATCH_SECTION.split(body)
    # Without line counts, "-- a" changed to "++ b" would be drawn as the heading of another file.
    if preamble or not sections or len(paths) != len(sections) or re.search(r"(?m)^--- .*\n\+\+\+ |^diff --git ", body):
        return [fence(patch, "text")]
    return [
        fence("\n".join([*_headers(path), section.removesuffix("\n")]), "diff")
        for path, section in zip(paths, sections, strict=True)
    ]
