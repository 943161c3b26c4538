"""The files that a patch changes, and those that no rule lets an agent change."""

import re
import unicodedata
from collections.abc import Iterable

from ask_daemon.model.rules.need import NoRule

# At any depth, since a client can be started in any folder.
PROTECTED_NAMES = (
    *(".git", ".husky", ".githooks", ".env", ".envrc", ".askd", ".agents", ".mcp.json", ".claude", ".claude.json"),
    *(".codex", ".gemini", ".opencode", "opencode.json", "opencode.jsonc", ".cursor", ".vscode"),
)
_ENV_FILE = re.compile(r"\.env[._-].*|.*\.env")
_HEADING = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (\S.*)")
_MARKERS = ("*** Begin Patch", "*** End Patch", "*** End of File")
_HERE_DOCUMENT = re.compile(
    r"(?:(?P<cd>cd [^\n&]+)&& *)?apply_?patch *<< *(?P<quote>['\"]?)(?P<end>[A-Za-z_]+)(?P=quote) *\n"
    r"(?P<patch>.*)\n(?P=end)",
    re.DOTALL,
)


def is_protected(parts: Iterable[str]) -> bool:
    return any(name in PROTECTED_NAMES or _ENV_FILE.fullmatch(name) for name in map(_folded, parts))


def _folded(name: str) -> str:
    """macOS and Windows take several spellings for one file: ".GIT", ".git." and ".git::$DATA" among them."""
    visible = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", name)))
    return visible.casefold().partition(":")[0].rstrip(". ")


def patched_paths(patch: str) -> list[str]:
    """With the destinations of moves. Codex trims a line before it looks for a heading."""
    marked = [line for line in map(str.strip, patch.split("\n")) if line.startswith("***") and line not in _MARKERS]
    headings = [_HEADING.fullmatch(line) for line in marked]
    if not headings or not all(headings):
        raise NoRule("syntax")
    return [heading[1] for heading in headings if heading]


def patch_in(command: str) -> tuple[str | None, str] | None:
    """The `cd` before it, if any, and the patch, when a shell command only passes one to apply_patch."""
    found = _HERE_DOCUMENT.fullmatch(command.strip(" \n"))
    if not found or found["end"] in map(str.strip, found["patch"].split("\n")):
        return None
    if not found["quote"] and re.search(r"[$`\\]", found["patch"]):
        return None
    return found["cd"], found["patch"]
