"""Reading unified diffs, including the loose ones that models write.

Every line given ends up in the result. What cannot be understood for certain is kept as it was written.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from ask_daemon.render.diff_headers import EXTENDED_HEADER, paths_in

LineKind = Literal["context", "added", "removed", "hunk", "meta"]

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,(\d{1,12}))? \+(\d{1,12})(?:,(\d{1,12}))? @@")
_COMBINED_HUNK = re.compile(r"@(@@+) -[-\d, ]+ \+\d+(?:,(\d{1,12}))? @@@")
_GIT_FILE = re.compile(r"diff --(git|cc|combined) ")
_INDEX = re.compile(r"index [0-9a-f.]+( \d+)?\r?")
# A merge, `git range-diff`, colours, the normal and context formats of diff(1), and the end of an attachment.
_OTHER_FORMAT = re.compile(
    r"@@@|diff --(cc|combined) | *(\d+|-): +[0-9a-f-]{7,} [<>=!] |\x1b\[|\d+(,\d+)?[acd]\d+(,\d+)?$|\*{15}"
    r"|-{14}\d.*--$"
)
_WORD_DIFF = re.compile(r"\[-.{0,200}?-\]|\{\+.{0,200}?\+\}|^~$")
_SIGNS: dict[str, LineKind] = {"+": "added", "-": "removed", " ": "context"}


@dataclass(frozen=True, slots=True)
class Line:
    kind: LineKind
    text: str  # without its sign
    old: int | None = None  # line numbers, where a hunk header gave them
    new: int | None = None


@dataclass
class File:
    old_path: str | None = None
    new_path: str | None = None
    headers: list[str] = field(default_factory=list)  # the lines that say no more than the paths do
    lines: list[Line] = field(default_factory=list)
    is_as_written: bool = False  # its lines are only text: a commit's message, or a format that is not drawn

    @property
    def path(self) -> str | None:
        return self.new_path or self.old_path

    @property
    def name(self) -> str | None:
        """The path, or both where they differ."""
        renamed = self.old_path and self.new_path and self.old_path != self.new_path
        return f"{self.old_path} → {self.new_path}" if renamed else self.path

    def count(self, kind: LineKind) -> int:
        return sum(line.kind == kind for line in self.lines)


class LineCounter:
    """Where a reader is in a hunk. Before a header with numbers there is nothing to count."""

    old: int | None  # the next line's number on each side
    new: int | None
    old_left: int  # how many more lines the header announced
    new_left: int
    _parents: int  # how many columns of signs there are, which is more than one for a merge

    def __init__(self) -> None:
        self.start_hunk("")

    @property
    def expects_more(self) -> bool:
        return self.old_left > 0 or self.new_left > 0

    def start_hunk(self, line: str) -> None:
        header = _HUNK.match(line)
        self.old, self.old_left = (int(header[1]), int(header[2] or 1)) if header else (None, 0)
        self.new, self.new_left = (int(header[3]), int(header[4] or 1)) if header else (None, 0)
        self._parents = 1
        if combined := _COMBINED_HUNK.match(line):
            self._parents, self.new, self.new_left = len(combined[1]), 1, int(combined[2] or 1)

    def count(self, line: str) -> tuple[int | None, int | None]:
        """Move past a line of the hunk; its number on each side."""
        old, new = (None if line[:1] == "+" else self.old), (None if "-" in line[: self._parents] else self.new)
        if old is not None:
            self.old, self.old_left = old + 1, self.old_left - 1
        if new is not None:
            self.new, self.new_left = new + 1, self.new_left - 1
        return old, new

    def read(self, line: str) -> None:
        """For text that may not all be a diff: any line but a numbered header or a hunk's own is ignored."""
        if _HUNK.match(line) or _COMBINED_HUNK.match(line):
            self.start_hunk(line)
        elif not line or line[0] in _SIGNS:
            self.count(line)


def parse_diff(text: str, path: str | None = None) -> list[File]:
    """`path` names the file when the diff itself does not."""
    if text.count("\r\n") == text.count("\n"):
        text = text.replace("\r\n", "\n")  # mixed endings stay, since they may be the change
    preamble, *sections = _sections(text.removesuffix("\n").split("\n") if text else [])
    if sections and not (preamble and preamble[0].startswith("@@")):
        files = [_as_written(preamble)]
    else:
        files = _read_section(preamble, path)
    files += [file for section in sections for file in _read_section(section, None)]
    return [file for file in files if file.lines or file.headers]


def unused_path(files: list[File], path: str | None) -> str | None:
    """`path`, unless a file is headed by it."""
    return None if any(file.path == path and not file.is_as_written for file in files) else path


def _sections(lines: list[str]) -> list[list[str]]:
    """What comes before the first file's header, and then each header with all that follows it."""
    sections: list[list[str]] = [[]]
    counter, in_git_header, is_merge = LineCounter(), False, False
    for line, second, third in zip(lines, [*lines[1:], ""], [*lines[2:], "", ""], strict=False):
        is_pair = line.startswith("--- ") and second.startswith("+++ ") and not is_merge
        # "--- x", "+++ y" may be the line "-- x" changed to "++ y". A model's counts are often too high.
        left = (counter.old_left, counter.new_left)
        is_pair = is_pair and not (min(left) > 0 and (left == (1, 1) or not third.startswith("@@")))
        if (git := _GIT_FILE.match(line)) or (is_pair and not in_git_header):
            sections.append([])
            counter, in_git_header, is_merge = LineCounter(), bool(git), bool(git and git[1] != "git")
        elif not EXTENDED_HEADER.match(line):
            in_git_header = False
            if line.startswith("@@"):
                counter.start_hunk(line)
            elif not line.startswith("\\ "):
                counter.count(line)
        sections[-1].append(line)
    return sections


def _read_section(section: list[str], path: str | None) -> list[File]:
    """A file, and any text after it."""
    start = _header_length(section)
    headers, paths = section[:start], paths_in(section[:start]) if start else (None, path)
    body = _Body(section[start:], follows_git_header=bool(start) and not headers[-1].startswith("+++ "))
    if paths is None or any(map(_OTHER_FORMAT.match, section[: start + len(body.lines)])) or body.is_uncertain(headers):
        return [_as_written(section)]
    file = File(*paths)
    says_deleted = any(header.startswith("deleted file") for header in headers)
    for header in headers:
        is_deletion = header.startswith("+++ /dev/null") and not says_deleted
        if is_deletion or (EXTENDED_HEADER.match(header) and not _INDEX.fullmatch(header)):
            file.lines.append(Line("meta", header))
        else:
            file.headers.append(header)
    file.lines += _without_shared_endings(body.lines)
    if not any(line.strip() for line in body.rest):
        file.headers += body.rest
        return [file]
    return [file, _as_written(body.rest)]


def _header_length(section: list[str]) -> int:
    length = 0
    if section and _GIT_FILE.match(section[0]):
        length = next((at for at, line in enumerate(section) if at and not EXTENDED_HEADER.match(line)), len(section))
    has_pair = [line[:4] for line in section[length : length + 2]] == ["--- ", "+++ "]
    return length + 2 * has_pair


def _as_written(lines: list[str]) -> File:
    return File(lines=[Line("meta", line) for line in lines], is_as_written=True)


def _without_shared_endings(lines: list[Line]) -> list[Line]:
    """In a file that had CRLF throughout and still has, the endings are no part of the change."""
    following = [*(line.kind for line in lines[1:]), None]  # "\ No newline" follows a line that has no ending
    ended = [
        line for line, kind in zip(lines, following, strict=False) if line.kind in _SIGNS.values() and kind != "meta"
    ]
    if all(line.text.endswith("\r") for line in ended) and any(line.kind != "added" for line in ended):
        shared = set(map(id, ended))
        return [replace(line, text=line.text[:-1]) if id(line) in shared else line for line in lines]
    return lines


class _Body:
    """A file's hunks. A model's counts may be too low, so a line with a sign continues a hunk that should be over."""

    def __init__(self, source: list[str], follows_git_header: bool) -> None:
        self.lines: list[Line] = []
        self._has_unsigned = self._miscounts = False
        counter, is_counted, index = LineCounter(), follows_git_header, 0
        while index < len(source):
            line = source[index]
            if line.startswith("@@"):
                self._miscounts |= bool(counter.old_left or counter.new_left)
                counter.start_hunk(line)
                is_counted = counter.old is not None
                self.lines.append(Line("hunk", line))
            elif line.startswith(("\\ ", "*** ")):  # the second heads a file in a patch for Codex
                self.lines.append(Line("meta", line))
            elif is_counted and not counter.expects_more and not (line[:1] in _SIGNS and line.rstrip("\r") != "-- "):
                stop, is_text = _interruption(source, index)
                if is_text and stop == len(source):
                    break
                for each in source[index:stop]:
                    self.lines.append(Line("meta", each) if is_text else self._line(each, counter))
                index = stop - 1
            else:
                self.lines.append(self._line(line, counter))
            index += 1
        self._miscounts |= bool(counter.old_left or counter.new_left)
        self.rest = source[index:]
        self._source = source

    def _line(self, line: str, counter: LineCounter) -> Line:
        kind = _SIGNS.get(line[:1])
        self._has_unsigned |= kind is None and bool(line.strip())
        return Line(kind or "context", line[1:] if kind else line, *counter.count(line))

    def is_uncertain(self, headers: list[str]) -> bool:
        """Whether the first column may be something other than signs, as with `--word-diff`."""
        kinds = {line.kind for line in self.lines}
        if "context" in kinds and not kinds & {"added", "removed"}:
            return True
        if self._has_unsigned and any(map(_INDEX.fullmatch, headers)):
            return True
        return (self._miscounts or self._has_unsigned) and any(map(_WORD_DIFF.search, self._source))


def _interruption(source: list[str], start: int) -> tuple[int, bool]:
    """Where the lines end that follow a complete hunk, and whether they are text rather than more of the hunk."""
    first = start + (source[start].rstrip("\r") == "-- ")  # the signature of `git format-patch`
    while first < len(source) and not source[first].rstrip("\r"):
        first += 1
    if first < len(source) and (source[first][0] in _SIGNS or source[first].startswith("@@")):
        return first, False
    return next((at for at in range(first, len(source)) if source[at].startswith("@@")), len(source)), True
