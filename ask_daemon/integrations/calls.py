"""The clients' built-in tools, and the files that a call to one names."""

import re
from typing import Any

PLAN_TOOL = "ExitPlanMode"
QUESTION_TOOL = "AskUserQuestion"
PATCH_TOOL = "apply_patch"
EDIT_TOOLS = ("Write", "Edit", "MultiEdit")
FILE_TOOLS = ("Read", "NotebookEdit", *EDIT_TOOLS)
SHELL_LANGUAGES = {"Bash": "bash", "PowerShell": "powershell"}
SEARCH_ARGUMENTS = {"WebFetch": "url", "WebSearch": "query", "Glob": "pattern", "Grep": "pattern"}


def named_paths(tool: str, given: Any) -> list[str]:
    """As the call spells them."""
    if not isinstance(given, dict):
        return []
    if tool == PATCH_TOOL and isinstance(patch := given.get("command"), str):
        # Codex trims a line before it looks for a heading, so an indented one is a heading too.
        return re.findall(r"(?m)^[^\S\n]*\*\*\* (?:Add|Update|Delete) File: (.*)", patch_body(patch))
    if tool in FILE_TOOLS:
        path = given.get("notebook_path" if tool == "NotebookEdit" else "file_path")
    else:
        path = (given.get("path") or None) if tool in SEARCH_ARGUMENTS else None
    return [path] if isinstance(path, str) else []


def plan_in(given: Any) -> str | None:
    """The text of a plan call's input, unless there is none to show."""
    plan = given.get("plan") if isinstance(given, dict) else None
    return plan if isinstance(plan, str) and plan.strip() else None


def patch_body(patch: str) -> str:
    return patch.strip().removeprefix("*** Begin Patch\n").removesuffix("*** End Patch")
