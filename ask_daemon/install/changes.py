"""A change to one of the user's files: worked out, then shown, then written."""

import codecs
import contextlib
import os
import stat
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ask_daemon.config import textfile
from ask_daemon.install import documents
from ask_daemon.install.originals import Original, note_new_folders, remove_new_folders
from ask_daemon.model.errors import Conflict, Invalid
from ask_shim import files
from ask_shim.places import Places

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKED_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
_MARK = codecs.BOM_UTF8.decode()


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from None


def _is_blank(text: str) -> bool:
    return "".join(text.split()) in ("", "{}")


@dataclass
class Change:
    path: Path
    original: bytes | None  # None if there is no such file
    before: str
    after: str
    touched: list[object] | None = None  # for a config file: the values that a diff may show
    earlier: Original = field(default_factory=Original)
    summary: str | None = None  # shown in place of the lines of a file that is all askd's

    @classmethod
    def of(cls, path: Path) -> "Change":
        original = _read(path)
        text = textfile.decode(original or b"", str(path))
        earlier = Original.of(path) if original is not None else Original()
        if original is not None and _is_blank(text):
            earlier.was_blank = True
        return cls(path, original, text, text, earlier=earlier)

    @property
    def deletes(self) -> bool:
        """A file that held nothing but askd's part goes with it, unless it was there before."""
        return _is_blank(self.after) and not self.earlier.was_blank and not self.path.is_symlink()

    def _encoded(self) -> bytes:
        for encoding in _MARKED_ENCODINGS:
            if (self.original or b"").startswith(_MARK.encode(encoding)):
                return (_MARK + self.after).encode(encoding)
        return self.after.encode()

    @property
    def is_stale(self) -> bool:
        return _read(self.path) != self.original

    @property
    def effect(self) -> tuple[Path, bool, Counter[str], Counter[str]]:
        """The lines that go and those that come, wherever they are. A comma depends only on what follows its line."""
        before, after = (Counter(line.rstrip(",") for line in text.splitlines()) for text in (self.before, self.after))
        return self.path, self.deletes, before - after, after - before

    def check(self) -> None:
        if self.is_stale:
            raise Conflict(f"{self.path} changed after the diff was made. Run the command again.")
        # A read-only file can still be replaced, so its mode is checked here.
        if self.original is not None and not (self.path.stat().st_mode & 0o222 and os.access(self.path, os.W_OK)):
            raise Conflict(f"{self.path} is read-only.")

    def write(self, new_mode: int) -> Path | None:
        """Where the backup is, if there was a file."""
        status = None if self.original is None else self.path.stat()
        backup = None if self.original is None else self._back_up(self.original)
        self.check()
        (Original() if _is_blank(self.after) else self.earlier).save(self.path)
        if self.deletes:
            files.remove(str(self.path))
            remove_new_folders(self.path)
            return backup
        note_new_folders(self.path)
        files.write_private(str(self.path), self._encoded())
        if status and sys.platform != "win32":
            with contextlib.suppress(PermissionError):
                os.chown(self.path, status.st_uid, status.st_gid)
        self.path.chmod(stat.S_IMODE(status.st_mode) if status else new_mode)
        return backup

    def _back_up(self, data: bytes) -> Path:
        """Not beside the file: a copy of its secrets in a project could be committed."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}-{self.path.name.lstrip('.')}"
        backup = Path(Places().runtime_folder, "backups", name)
        files.write_private(str(backup), data)
        return backup


@dataclass
class PendingEdits:
    """The edits to one client's files. Several settings may share a file."""

    _open: dict[Path, tuple[Change, documents.Document]] = field(default_factory=dict)
    _whole: dict[Path, Change] = field(default_factory=dict)

    def whole(self, path: Path) -> Change:
        """For a file that is replaced as a whole."""
        return self._whole.setdefault(path, Change.of(path))

    def document(self, path: Path) -> documents.Document:
        if path not in self._open:
            change = Change.of(path)
            self._open[path] = change, documents.parse(change.before, path, change.earlier.empties)
        return self._open[path][1]

    def json(self, path: Path) -> documents.Json:
        document = self.document(path)
        assert isinstance(document, documents.Json)
        return document

    def changes(self) -> list[Change]:
        for change, document in self._open.values():
            change.after, change.touched = document.text, document.touched
        # A plugin goes first, since a folder is removed only once it is empty.
        changes = (*self._whole.values(), *(change for change, _ in self._open.values()))
        return [change for change in changes if change.after != change.before]
