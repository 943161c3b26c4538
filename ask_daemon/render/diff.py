"""Reading unified diffs, including the loose ones that models write. Every line given ends up in the result."""

import re
from dataclasses import dataclass, field
from typing import Literal

LineKind = Literal["context", "added", "removed", "hunk", "meta"]

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,(\d{1,12}))? \+(\d{1,12})(?:,(\d{1,12}))? @@")
_GIT_PATHS = re.compile(r'diff --git "?a/(.{1,4096}?) "?b/(.+)$')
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

    def __init__(self) -> None:
        self.start_hunk("")

    @property
    def expects_more(self) -> bool:
        return self.old_left > 0 or self.new_left > 0

    def start_hunk(self, line: str) -> None:
        header = _HUNK.match(line)
        self.old, self.old_left = (int(header[1]), int(header[2] or 1)) if header else (None, 0)
        self.new, self.new_left = (int(header[3]), int(header[4] or 1)) if header else (None, 0)

    def count(self, line: str) -> tuple[int | None, int | None]:
        """Move past a line of the hunk; its number on each side."""
        old, new = (None if line[:1] == "+" else self.old), (None if line[:1] == "-" else self.new)
        if old is not None:
            self.old, self.old_left = old + 1, self.old_left - 1
        if new is not None:
            self.new, self.new_left = new + 1, self.new_left - 1
        return old, new

    def read(self, line: str) -> None:
        """For text that may not all be a diff: any line but a numbered header or a hunk's own is ignored."""
        if _HUNK.match(line):
            self.start_hunk(line)
        elif not line or line[0] in _SIGNS:
            self.count(line)


def parse_diff(text: str, path: str | None = None) -> list[File]:
    """`path` names the file when the diff itself does not."""
    if text.count("\r\n") == text.count("\n"):
        text = text.replace("\r\n", "\n")  # mixed endings stay, since they may be the change
    return _Parser(text.removesuffix("\n").split("\n") if text else [], path).parse()


def _unquoted(path: str) -> str:
    """Git puts an unusual name in quotes, with each byte outside ASCII in octal."""
    if not path.endswith('"'):
        return path
    data = re.sub(rb'\\([0-3][0-7]{2}|["\\])', _unescaped, path.strip('"').encode())
    return data.decode(errors="replace")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 8)]) if escape[1].isdigit() else escape[1]


def _path_in(header: str, prefix: str) -> str | None:
    path = _unquoted(header[4:].partition("\t")[0].strip())
    return None if path == "/dev/null" else path.removeprefix(prefix)


class _Parser:
    def __init__(self, lines: list[str], path: str | None) -> None:
        self._lines = lines
        self._files = [File(new_path=path)]
        self._in_git_header = False
        self._counter = LineCounter()

    def parse(self) -> list[File]:
        index = 0
        while index < len(self._lines):
            index += self._take(*self._lines[index : index + 3])
        return [file for file in self._files if file.lines or file.headers]

    def _take(self, line: str, second: str = "", third: str = "") -> int:
        """Read what starts at `line`; how many lines that was."""
        if line.startswith("--- ") and second.startswith("+++ ") and not self._pair_is_in_hunk(third):
            file = self._files[-1] if self._in_git_header else self._start_file()
            file.old_path, file.new_path = _path_in(line, "a/"), _path_in(second, "b/")
            file.headers += [line, second]
            self._in_git_header = False
            return 2
        if paths := _GIT_PATHS.match(line):
            file = self._start_file()
            file.old_path, file.new_path = map(_unquoted, paths.groups())
            file.headers.append(line)
            self._in_git_header = True
        elif self._in_git_header and re.fullmatch(r"index [0-9a-f.]+( \d+)?", line):
            self._files[-1].headers.append(line)
        else:
            self._files[-1].lines.append(self._body_line(line))
        return 1

    def _pair_is_in_hunk(self, following: str) -> bool:
        """Whether "--- x", "+++ y" is the line "-- x" changed to "++ y". A model's counts are often too high."""
        left = (self._counter.old_left, self._counter.new_left)
        return min(left) > 0 and (left == (1, 1) or not following.startswith("@@"))

    def _body_line(self, line: str) -> Line:
        if line.startswith("@@"):
            self._in_git_header = False
            self._counter.start_hunk(line)
            return Line("hunk", line)
        kind = _SIGNS.get(line[:1])
        if line.startswith("\\ ") or (kind is None and self._in_git_header):
            return Line("meta", line)
        self._in_git_header = False
        return Line(kind or "context", line[1:] if kind else line, *self._counter.count(line))

    def _start_file(self) -> File:
        self._files.append(File())
        self._counter = LineCounter()
        return self._files[-1]
