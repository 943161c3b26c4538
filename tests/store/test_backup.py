"""`askd backup` and `askd restore`."""

import contextlib
import io
import json
import sqlite3
import zipfile
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from click.testing import CliRunner
from PIL import Image

from ask_daemon.cli.backup import backup, restore
from ask_daemon.model.errors import AskdError, Invalid
from ask_daemon.store.database import Database
from tests.support.sandbox import Sandbox

ENTRY, END = b"PK\1\2", b"PK\5\6"


@pytest.fixture
def run(monkeypatch):
    def run(home, command, *words):
        monkeypatch.setenv("ASKD_HOME", str(home))
        monkeypatch.setattr("os.umask", lambda mask: 0)
        return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False).output

    return run


def home_with(folder, note):
    (folder / "templates").mkdir(parents=True)
    (folder / f"templates/{note}.json").write_text("{}")
    with contextlib.closing(Database(folder / "askd.db")) as database:
        database.set_note("whose", note)
    return folder


def contents(home):
    with contextlib.closing(Database(home / "askd.db")) as database:
        return database.note("whose"), [path.stem for path in (home / "templates").iterdir()]


def test_a_backup_of_a_running_daemon_restores_under_one_in_another_folder(askd, run, tmp_path):
    answered, waiting = askd.ask("Attach?"), askd.ask("Still open?")
    file = askd.owner("POST", f"/api/v1/asks/{answered}/attachments?name=a.txt", "Größe".encode()).json
    askd.answer(answered, freeText="here", attachments=[file["id"]])
    assert "Saved 2 asks" in run(askd.home, backup, tmp_path / "saved.zip")

    (tmp_path / "другой").mkdir()
    with Sandbox(tmp_path / "другой") as other:
        replaced, token = other.ask("Replaced?"), other.token("owner")
        outcome = other.run("restore", tmp_path / "saved.zip")
        assert "Restored 2 asks" in outcome.stdout and "running again" in outcome.stdout, outcome.stderr
        assert {ask["id"]: ask["status"] for ask in other.asks()} == {answered: "answered", waiting: "open"}
        path = Path(other.result(answered)["answers"][0]["attachments"][0]["path"])
        assert path.is_relative_to(other.home) and path.read_text("utf-8") == "Größe"
        assert other.owner("GET", f"/api/v1/asks/{answered}/attachments/{file['id']}").text == "Größe"
        keys = [json.loads((home / "tokens.json").read_text())["key"] for home in (askd.home, other.home)]
        assert keys[0] == keys[1] and other.token("owner") == token
        assert not list(other.home.glob(f"*/{replaced}"))
        [kept] = other.home.glob("before-restore-*")
        with zipfile.ZipFile(kept) as archive:
            assert b"Replaced?" in archive.read("askd.db")


@pytest.mark.parametrize("old_data", [PureWindowsPath(r"C:\Users\Zoë\askd"), PurePosixPath("/home/zoë/askd")], ids=str)
def test_attachments_from_another_kind_of_system_are_found(askd, run, tmp_path, old_data):
    ask_id, picture = askd.ask("Attach?"), io.BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    file = askd.owner("POST", f"/api/v1/asks/{ask_id}/attachments?name=a.png", picture.getvalue()).json
    typed = json.dumps({"path": str(old_data / "typed")}, separators=(",", ":"), ensure_ascii=False)
    askd.answer(ask_id, freeText=typed, attachments=[file["id"]])
    askd.run("stop")
    for path in askd.home.glob(f"*/{ask_id}/attachments/*/*"):
        here, there = (
            json.dumps(str(each), ensure_ascii=False) for each in (path, old_data / path.relative_to(askd.home))
        )
        for table in ("attachments", "responses"):
            askd.sql(f"UPDATE {table} SET body = replace(body, '{here}', '{there}')")
    run(askd.home, backup, tmp_path / "here.zip")
    with zipfile.ZipFile(tmp_path / "here.zip") as source, zipfile.ZipFile(tmp_path / "there.zip", "w") as target:
        for name in source.namelist():
            manifest = json.dumps({"data": str(old_data)})
            target.writestr(name, manifest if name == "askd-backup.json" else source.read(name))

    run(askd.home, restore, tmp_path / "there.zip")
    [answer] = askd.result(ask_id)["answers"]
    assert answer["freeText"] == typed
    assert answer["attachments"][0]["path"] == str(next(askd.home.glob(f"*/{ask_id}/attachments/*/a.png")))
    for query in ("", "?scaled"):
        assert askd.owner("GET", f"/api/v1/asks/{ask_id}/attachments/{file['id']}{query}").status == 200


def test_a_restore_can_be_undone(run, tmp_path):
    run(home_with(tmp_path / "a", "first"), backup, tmp_path / "a.zip")
    home = home_with(tmp_path / "b", "second")
    said = run(home, restore, tmp_path / "a.zip")
    assert contents(home) == ("first", ["first"])
    run(home, restore, said.rpartition("kept in ")[2].strip())
    assert contents(home) == ("second", ["second"])


def test_a_bare_database_replaces_a_damaged_one_which_is_kept(run, tmp_path):
    home = home_with(tmp_path / "b", "second")
    (home / "askd.db").write_bytes(b"ruined")
    run(home, restore, home_with(tmp_path / "a", "first") / "askd.db")
    assert contents(home) == ("first", ["second"])
    assert [path.read_bytes() for path in home.glob("before-restore-*/askd.db")] == [b"ruined"]


def newer_database(path):
    path.unlink()
    Database(path).close()
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")


def other_database(path):
    path.unlink()
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE theirs (x)")


def flipping(mark, offset, bits):
    """One byte in the ZIP file's list of files: in its last entry but one, or in the record at its end."""

    def spoil(path):
        data = bytearray(path.read_bytes())
        last = data.rindex(mark)
        data[(data.rindex(mark, 0, last) if mark == ENTRY else last) + offset] ^= bits
        path.write_bytes(data)

    return spoil


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (flipping(ENTRY, 8, 1), "encrypted"),
        (flipping(ENTRY, 10, 4), "list of files is damaged"),  # the method of compression
        (flipping(ENTRY, 33, 1), "list of files is damaged"),  # a comment that swallows the entries after it
        (flipping(END, 19, 1), "list of files is damaged"),  # where the list begins
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "its end is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:900] + b"rot" + path.read_bytes()[903:]), "CRC|decompress"),
        (lambda path: path.write_bytes(b""), "not a backup"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "not a backup"),
        (newer_database, "newer askd"),
        (other_database, "not askd's database"),
    ],
)
def test_a_file_that_is_not_a_sound_backup_changes_nothing(run, tmp_path, spoil, cause):
    home = home_with(tmp_path / "a", "first")
    run(home, backup, tmp_path / "a.zip")
    before = sorted(home.iterdir())
    spoil(tmp_path / "a.zip")
    with pytest.raises(Invalid, match=f"nothing was changed.*({cause})"):
        run(home, restore, tmp_path / "a.zip")
    assert (sorted(home.iterdir()), contents(home)) == (before, ("first", ["first"]))


def test_a_backup_replaces_no_file_unasked_and_never_the_database(run, tmp_path):
    home = home_with(tmp_path / "a", "first")
    (tmp_path / "taken").write_text("mine")
    for words, cause in [
        ([tmp_path / "taken"], "--force"),
        ([home / "askd.db", "--force"], "another name"),
        ([tmp_path / "missing/a.zip"], "no folder"),
    ]:
        with pytest.raises(AskdError, match=cause):
            run(home, backup, *words)
    assert (tmp_path / "taken").read_text() == "mine"
    run(home, backup, tmp_path / "taken", "--force")
    assert zipfile.is_zipfile(tmp_path / "taken")
