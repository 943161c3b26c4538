"""Text files as people really save them."""

import codecs
import re
from pathlib import Path

from ask_daemon.model.errors import Invalid

# UTF-32 first: its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes, name: str) -> str:
    """UTF-8, or whatever a byte order mark announces. Line endings are left as they are."""
    encoding = next((encoding for mark, encoding in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from error


def newline_in(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def append_lines(text: str, lines: str) -> str:
    """A text with no final newline still has none, so that `cut_lines` gives it back as it was."""
    newline = newline_in(text)
    lines = lines.replace("\n", newline)
    return text + lines + newline if not text or text.endswith("\n") else text + newline + lines


def cut_lines(text: str, start: int, end: int) -> str:
    if end < len(text) or text.endswith("\n"):
        return text[:start] + text[end:]
    return re.sub(r"\r?\n\Z", "", text[:start])
