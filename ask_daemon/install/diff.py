"""A change as a diff that is safe to paste: config files hold other servers' keys, and agents read this output."""

import difflib
import json
import re
from collections.abc import Iterator

from ask_daemon.install.changes import Change

_HIDDEN = "…"
_LONGEST_LINE = 400
_JSON_TEXT = re.compile(r'(?P<string>"(?:[^"\\\n]|\\.)*+")(?P<key>\s*:)?|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TOML_TEXT = re.compile(
    r'(?P<string>"""(?:[^\\]|\\.)*?"{3,5}|'
    r"'''.*?'{3,5}|'[^'\n]*'|"
    r'"(?:[^"\\\n]|\\.)*+")(?P<key>[ \t]*[=.])?|#[^\r\n]*',
    re.DOTALL,
)


def _strings(value: object) -> Iterator[str]:
    """Those in askd's own entry, less any token that the user has put there."""
    if isinstance(value, str):
        if not re.match(r"--\S*token=", value) and not re.search(r"://\S*@", value):
            yield value
    elif isinstance(value, list):
        for previous, item in zip(["", *value], value, strict=False):
            if not re.fullmatch(r"--\S*token", str(previous)):
                yield from _strings(item)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key in ("env", "environment") and isinstance(inner, dict):
                inner = inner.get("ASKD_HOME")
            yield from _strings(inner)


def _masked(text: str, change: Change) -> str:
    """With every comment hidden, and every string that is neither a key nor askd's own. Lines keep their numbers."""
    if change.touched is None:
        return text
    own = {json.dumps(string, ensure_ascii=False) for string in _strings(change.touched)}

    def mask(match: re.Match[str]) -> str:
        if match["key"] or match["string"] in own:
            return match[0]
        hidden = f'"{_HIDDEN}"' if match["string"] else f"{match[0][:2] if match[0][0] == '/' else '#'} {_HIDDEN}"
        return hidden + "\n" * match[0].count("\n")

    return (_TOML_TEXT if change.path.suffix == ".toml" else _JSON_TEXT).sub(mask, text)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def diff(change: Change) -> Iterator[str]:
    """Unified, with no context."""
    before, after = change.before, "" if change.deletes else change.after
    yield f"--- {'(no file)' if change.original is None else change.path}"
    yield f"+++ {'(no file)' if change.deletes else change.path}"
    if change.summary:
        yield f"@@ {change.summary} @@"
        return
    old, new = _lines(_masked(before, change)), _lines(_masked(after, change))
    matcher = difflib.SequenceMatcher(None, _lines(before), _lines(after))
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            yield f"@@ -{_span(start, end)} +{_span(new_start, new_end)} @@"
            for sign, lines in (("-", old[start:end]), ("+", new[new_start:new_end])):
                for line in lines:
                    yield sign + line[:_LONGEST_LINE].rstrip("\r") + _HIDDEN * (len(line) > _LONGEST_LINE)
