"""A backup: a ZIP file with the database, the templates and each ask's folder."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ask_daemon.model.base import iso_time
from ask_daemon.model.errors import Invalid, StorageFailed
from ask_daemon.store import copies
from ask_daemon.store.database import Database, uri_of
from ask_shim import __version__

_MANIFEST, _DATABASE, _TEMPLATES = "askd-backup.json", "askd.db", "templates"
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# zipfile raises RuntimeError where a damaged header seems to ask for a password, or for a feature that it lacks.
_DAMAGE = (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, sqlite3.Error, StorageFailed)
# The value of "path" or "scaledPath". A quote in what a person types is escaped, so it cannot look like this.
_ATTACHMENT_PATH = re.compile(r'(?<=ath":)"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class Unpacked:
    """A backup that has been checked, and is ready to be moved into place."""

    folder: Path
    asks: int
    link_key: str | None


def write(database: Path, target: Path, link_key: str | None) -> int:
    """It reads beside a running daemon, and `target` appears only when it is whole. The number of asks."""
    data = database.parent
    with tempfile.TemporaryDirectory(prefix=".askd-backup-", dir=target.parent) as scratch:
        snapshot, partial = Path(scratch, _DATABASE), Path(scratch, "backup.zip")
        with _reading(database) as source:
            copies.copy(source, snapshot)
        if damage := damage_in(snapshot):
            raise StorageFailed(f"No backup was made, because {database} is damaged: {damage}.")
        places = _places(snapshot)
        partial.touch(0o600)
        with partial.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                archive.write(snapshot, _DATABASE)
                for path in (path for folder in (_TEMPLATES, *places) for path in (data / folder).rglob("*")):
                    with contextlib.suppress(FileNotFoundError):  # deleted since the snapshot
                        if path.is_file() and path.suffix != ".tmp":
                            archive.write(path, path.relative_to(data))
                # Last, since zipfile reads a damaged list of files up to the damage and says nothing.
                archive.writestr(_MANIFEST, json.dumps({"version": __version__, "data": str(data), "key": link_key}))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    return len(places)


@contextlib.contextmanager
def unpacked(source: Path, data: Path) -> Iterator[Unpacked]:
    """Of a backup, or of a bare database. It is unpacked in `data`, so that moving it into place needs no room."""
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=data) as scratch:
        folder = Path(scratch)
        try:
            manifest = _extract(source, folder)
            if damage := damage_in(folder / _DATABASE):
                raise ValueError(damage)
            with contextlib.closing(Database(folder / _DATABASE)) as database:
                _adapt(database, manifest.get("data"), data)
        except _DAMAGE as error:
            cause = str(error).replace(str(folder / _DATABASE), "in it").rstrip(".")
            raise Invalid(f"{source} cannot be restored, and nothing was changed: {cause}.") from error
        except OSError as error:
            raise StorageFailed(f"{source} was not unpacked in {data}, and nothing was changed: {error}.") from error
        yield Unpacked(folder, len(_places(folder / _DATABASE)), manifest.get("key"))


def install(backup: Unpacked, database: Path, kept: Path, link_key: str | None) -> list[Path]:
    """With no daemon running. Where what it replaced is: `kept`.zip, and the folder `kept` for what no backup takes."""
    data, archive, replaced = database.parent, Path(f"{kept}.zip"), set[str]()
    restored = _places(backup.folder / _DATABASE)
    if database.exists() and not damage_in(database):
        try:
            write(database, archive, link_key)
        except (sqlite3.Error, OSError) as error:
            raise StorageFailed(f"What is in {data} could not be saved, so nothing was changed: {error}.") from error
        replaced = {_TEMPLATES, *_places(database)}
        with _reading(database) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # so that it is whole until it is replaced
    else:
        for path in filter(Path.exists, (database, Path(f"{database}-wal"))):
            _move(path, kept / path.name)
    # The database comes after its files, so that an interruption leaves one that has them all.
    for name in (_TEMPLATES, *restored):
        if (backup.folder / name).is_dir():
            if (data / name).exists():
                _move(data / name, (backup.folder / "archived" if name in replaced else kept) / name)
            _move(backup.folder / name, data / name)
    for suffix in ("-wal", "-shm"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
    (backup.folder / _DATABASE).replace(database)
    for name in replaced - {_TEMPLATES, *restored}:
        shutil.rmtree(data / name, ignore_errors=True)
    return list(filter(Path.exists, (archive, kept)))


def damage_in(database: Path) -> str | None:
    try:
        with _reading(database) as connection:
            verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
            connection.execute("SELECT id FROM asks LIMIT 1")
    except sqlite3.DatabaseError as error:
        return "it is not askd's database" if "no such table" in str(error) else str(error)
    return None if verdict == "ok" else str(verdict)


def _reading(database: Path) -> contextlib.closing[sqlite3.Connection]:
    # Not read-only, which would leave a -wal and a -shm file behind.
    return contextlib.closing(sqlite3.connect(f"{uri_of(database.absolute())}?mode=rw", uri=True))


def _places(database: Path) -> list[str]:
    """The asks' folders. Hosts that share a data folder each have their own."""
    with _reading(database) as connection:
        rows = connection.execute("SELECT created_at, id FROM asks").fetchall()
    return [f"{iso_time(created_at)[:10]}/{ask_id}" for created_at, ask_id in rows if re.fullmatch(r"\w+", ask_id)]


def _extract(source: Path, folder: Path) -> dict[str, str]:
    with source.open("rb") as file:
        start = file.read(6)
    if start == b"SQLite":
        with _reading(source) as connection:
            copies.copy(connection, folder / _DATABASE)
        return {}
    if not start.startswith(b"PK"):
        raise ValueError("it is not a backup of askd's")
    if not zipfile.is_zipfile(source):
        raise ValueError("its end is missing")
    with zipfile.ZipFile(source) as archive:
        if not {_MANIFEST, _DATABASE} <= set(archive.namelist()):
            raise ValueError("it is not a backup of askd's, or its list of files is damaged")
        if any(entry.header_offset < 0 or entry.compress_type not in _METHODS for entry in archive.infolist()):
            raise ValueError("its list of files is damaged")
        archive.extractall(folder)  # checks each file's CRC, and keeps every name inside the folder
    return dict(json.loads((folder / _MANIFEST).read_bytes()))


def _adapt(database: Database, old_data: str | None, data: Path) -> None:
    with database.transaction() as connection:
        # A browser may have been signed out since, and a message delivered.
        connection.execute("DELETE FROM browsers")
        connection.execute("DELETE FROM sign_in_codes")
        connection.execute("UPDATE agent_messages SET status = 'failed' WHERE status IN ('queued', 'taken')")
        if old_data and old_data != str(data):
            connection.create_function("relocated", 1, lambda body: _relocated(body, old_data, data))
            for table in ("attachments", "responses"):
                connection.execute(f"""UPDATE {table} SET body = relocated(body) WHERE instr(body, 'ath":"')""")


def _relocated(body: str, old_data: str, data: Path) -> str:
    """With its attachments' paths in `data`, spelled for this system. No name below a data folder has a backslash."""

    def move(match: re.Match[str]) -> str:
        path = json.loads(match[0])
        if not path.startswith(old_data):
            return match[0]
        return json.dumps(str(data.joinpath(*re.split(r"[/\\]", path.removeprefix(old_data)))), ensure_ascii=False)

    return _ATTACHMENT_PATH.sub(move, body)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(0o700, parents=True, exist_ok=True)
    source.rename(target)
