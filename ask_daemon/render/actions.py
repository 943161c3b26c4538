"""A tool call as Markdown. Every part of its input is shown, and only a plan is read as Markdown."""

import difflib
import itertools
import json
import re
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from ask_daemon.integrations import calls
from ask_daemon.model.action import PermissionRequest
from ask_daemon.render.fences import fence, spelled

TITLE_CHARACTERS = 100

_PATCH_SECTION = re.compile(r"(?m)^(?=\*\*\* (?:Add|Update|Delete) File: )")


class Description(NamedTuple):
    title: str
    context: str


def describe(request: PermissionRequest) -> Description:
    tool, given, cwd = request.action.tool, request.action.input, request.action.cwd
    subject, parts, rest = _main_parts(request) if isinstance(given, dict) else ("", [], given)
    if rest or not parts:
        parts.append(fence(json.dumps(rest, indent=2, ensure_ascii=False), "json"))
    # The row names the project, but what `rm -r *` removes depends on the folder.
    if request.project and tool != calls.PLAN_TOOL and _path_label(cwd, request) != ".":
        parts += ["Working directory:", fence(cwd, "text")]
    return Description(_title(tool, subject), "\n\n".join(parts))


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
    pure = (PurePosixPath if root.startswith("/") else PureWindowsPath)(real)  # by the agent's system
    return str(pure.relative_to(root)) if pure.is_relative_to(root) else real


def _main_parts(request: PermissionRequest) -> tuple[str, list[str], dict[str, Any]]:
    """What the call is about, the blocks that show it, and the input that they leave out."""
    tool, given, before = request.action.tool, request.action.input, request.file_text

    def without(*names: str) -> dict[str, Any]:
        return {name: value for name, value in given.items() if name not in names and value is not None}

    command, paths = given.get("command"), calls.named_paths(tool, given)
    label = ", ".join(_path_label(path, request) for path in paths)
    if isinstance(command, str) and tool in calls.SHELL_LANGUAGES:
        return command, [fence(command, calls.SHELL_LANGUAGES[tool])], without("command")
    if isinstance(command, str) and tool == calls.PATCH_TOOL:
        return label, _patch(command, paths), without("command")
    if tool == calls.PLAN_TOOL and (plan := calls.plan_in(given)):
        heading, text = _plan(plan)
        return heading, [text], without("plan")
    if tool in calls.SEARCH_ARGUMENTS and isinstance(query := given.get(calls.SEARCH_ARGUMENTS[tool]), str):
        return f"{query} in {label}" if paths else query, [], given
    if tool not in calls.FILE_TOOLS or not paths:
        return "", [], given
    (path,) = paths
    if tool == "Write" and isinstance(given.get("content"), str):
        return label, _write(path, before, given["content"]), without("file_path", "content")
    if tool == "Edit" and _is_edit(given):
        return label, _edits(path, before, [given]), without("file_path", "old_string", "new_string", "replace_all")
    edits = given.get("edits")
    if tool == "MultiEdit" and isinstance(edits, list) and edits and all(map(_is_edit, edits)):
        return label, _edits(path, before, edits), without("file_path", "edits")
    return label, [], given


def _plan(plan: str) -> tuple[str, str]:
    """Its first heading as plain text, and the plan as Markdown that more can follow."""
    from markdown_it import MarkdownIt  # slow to load, and most calls do without

    text = spelled(plan.replace("\r\n", "\n")).rstrip()
    found: dict[str, Any] = {}
    tokens = MarkdownIt("js-default").parse(f"{text}\n\nmore", found)
    if tokens[-1].type == "fence":  # left open, it would swallow what follows
        text += f"\n{tokens[-1].markup}"
    # Markdown draws nothing for a link's definition, and nothing that is approved may go unseen.
    if spans := [link["map"] for link in (*found.get("references", {}).values(), *found.get("duplicate_refs", ()))]:
        lines = text.split("\n")
        text += "\n\n" + fence("\n".join(line for start, end in spans for line in lines[start:end]), "text")
    headings = (inline.children for opening, inline in itertools.pairwise(tokens) if opening.type == "heading_open")
    return "".join(" " if word.type == "softbreak" else word.content for word in next(headings, None) or ()), text


def _is_edit(edit: Any) -> bool:
    return isinstance(edit, dict) and all(isinstance(edit.get(name), str) for name in ("old_string", "new_string"))


def _is_crlf(text: str) -> bool:
    return text.count("\r\n") == text.count("\n")


def _write(path: str, before: str | None, content: str) -> list[str]:
    if before is None:
        return ["This **replaces the whole file**, whose present content cannot be shown.", _diff(path, "", content)]
    if _is_crlf(before) and _is_crlf(content):
        before, content = before.replace("\r\n", "\n"), content.replace("\r\n", "\n")
    return [_diff(path, before, content)]


def _edits(path: str, before: str | None, edits: list[dict[str, Any]]) -> list[str]:
    if before is not None:
        before = before.replace("\r\n", "\n") if _is_crlf(before) else before  # the client matches them as "\n"
        if (after := _applied(before, edits)) is not None:
            return [_diff(path, before, after)]
    parts = ["This could not be matched with the file, so it is shown without the lines around it."]
    for edit in edits:
        if edit.get("replace_all"):
            parts.append("At **every occurrence**:")
        parts.append(_diff(path, edit["old_string"] + "\n", edit["new_string"] + "\n", excerpt=True))
    return parts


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
