"""The paths in a diff's headers, under any of git's prefixes and quoting."""

import codecs
import re
from collections.abc import Sequence

Paths = tuple[str | None, str | None]  # old and new; None for a side that does not exist

EXTENDED_HEADER = re.compile(
    r"index |(old|new|deleted file|new file) mode |(dis)?similarity index |(rename|copy) (from|to) |Binary files "
    r"|remerge CONFLICT "
)
_QUOTED = re.compile(r'"(?:[^"\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*+"')
_USUAL_PREFIX = re.compile(r"[abciow12]/")  # a/ and b/, and those of diff.mnemonicPrefix
_LONGEST_NAMES = 10_000


def paths_in(headers: Sequence[str]) -> Paths | None:
    """None if the headers cannot be read for certain, or contradict each other."""

    def value(*starts: str) -> str | None:
        found = (line.removeprefix(start) for line in headers for start in starts if line.startswith(start))
        return next((text.removesuffix("\r") for text in found), None)

    git, old, new = value("diff --git "), _side(value("--- ")), _side(value("+++ "))
    source, target = value("rename from ", "copy from "), value("rename to ", "copy to ")
    if source and target:
        source, target = _unquoted(source), _unquoted(target)
        return (source, target) if (old or source).endswith(source) and (new or target).endswith(target) else None
    if git is None:
        return _without_usual_prefixes(old, new)
    splits = [pair for pair in _splits(git) if old in (None, pair[0]) and new in (None, pair[1])]
    # Git names one file twice unless it says "rename" or "copy", so whatever differs at the start is a prefix.
    for first, second in splits:
        if first == second:
            return first, second
        if (path := first.partition("/")[2]) and path == second.partition("/")[2]:
            return path, path
    if len(splits) > 1:
        splits = [pair for pair in splits if all(map(_USUAL_PREFIX.match, pair))]
    if len(splits) == 1:
        return _without_usual_prefixes(*splits[0])
    paths = _without_usual_prefixes(old, new)  # a model may prefix one header and not the other
    return paths if any(paths) and set(re.sub(r"(^| )[ab]/", " ", git).split()) <= set(paths) else None


def _splits(names: str) -> list[tuple[str, str]]:
    """Each way to read two names, which may hold spaces."""
    spaces = re.finditer(" ", names if len(names) <= _LONGEST_NAMES else "")
    halves = ((names[: space.start()], names[space.end() :]) for space, _ in zip(spaces, range(100), strict=False))
    return [(_unquoted(first), _unquoted(second)) for first, second in halves]


def _side(text: str | None) -> str | None:
    path = _unquoted((text or "").partition("\t")[0] if "\t" in (text or "") else (text or "").strip())
    return None if path in ("", "/dev/null") else path


def _without_usual_prefixes(old: str | None, new: str | None) -> Paths:
    if old and new and old == new:
        return old, new
    if old and new and _USUAL_PREFIX.match(old) and _USUAL_PREFIX.match(new) and old[0] != new[0]:
        return old[2:], new[2:]
    return old and old.removeprefix("a/"), new and new.removeprefix("b/")


def _unquoted(path: str) -> str:
    """Git puts an unusual name in quotes, with C's escapes for its bytes."""
    if not _QUOTED.fullmatch(path):
        return path
    return codecs.decode(path[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="backslashreplace")
