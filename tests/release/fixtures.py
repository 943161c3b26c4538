"""The folder that each release leaves here. What differs between machines is stored as a placeholder."""

import contextlib
import sqlite3
from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def placeholders(askd, receiver):
    return {
        "{{programs}}": askd.programs.as_posix(),
        "{{root}}": askd.root.as_posix(),
        "{{receiver}}": f"127.0.0.1:{receiver.port}",
    }


def replace_in(folder, replacements):
    """In every file, and every text column of a database."""
    for path in folder.rglob("*"):
        if path.suffix == ".db":
            _replace_in_database(path, replacements)
        elif path.is_file():
            data = path.read_bytes()
            for old, new in replacements.items():
                data = data.replace(old.encode(), new.encode())
            path.write_bytes(data)


def _replace_in_database(path, replacements):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        columns = database.execute(
            """SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
               WHERE t.type = 'table' AND c.type = 'TEXT'"""
        ).fetchall()
        for table, column in columns:
            update = f'UPDATE {table} SET "{column}" = replace("{column}", :old, :new) WHERE instr("{column}", :old)'
            database.executemany(update, [{"old": old, "new": new} for old, new in replacements.items()])
        database.execute("VACUUM")  # or the old text stays in free pages
