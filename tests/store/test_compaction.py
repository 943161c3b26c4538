"""Deleted history gives its space back, and its text is in no file."""

import contextlib
import os
import shutil
import sqlite3
import time

import pytest

from ask_daemon.model.agents import Report
from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Agent, Caller
from ask_daemon.model.errors import StorageFailed
from ask_daemon.service.agents import Sighting
from ask_daemon.store import copies
from ask_daemon.store.database import Database
from ask_daemon.store.history import Query
from ask_daemon.store.migrations import MIGRATIONS
from tests.release.fixtures import RELEASES
from tests.support.daemon import unstarted_daemon
from tests.support.service import OWNER, caller, proposal
from tests.support.waiting import run_async


def files_with(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def settle(daemon, text, who=None):
    ask = daemon.asks.open(proposal(text), who or caller())[0]
    daemon.asks.answer(ask.id, [Answer(id="q1", free_text=text[-100:])], OWNER)
    return ask


@pytest.mark.parametrize("release", [None, *RELEASES], ids=lambda path: path.name if path else "new")
def test_deleting_shrinks_the_files_and_leaves_none_of_the_text(tmp_path, monkeypatch, release):
    if release:
        shutil.copy(release / "askd/askd.db", tmp_path)

    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch) as daemon:
            for number in range(60):
                words = " ".join(os.urandom(6).hex() for _ in range(300))
                settle(daemon, f"{words} {'keepsake' if number % 20 == 0 else 'zqxjsecret'}")
                await daemon.history.catch_up()
            daemon.database.drop_log()
            before = (tmp_path / "askd.db").stat().st_size
            assert await daemon.history.delete_matching(Query(text="zqxjsecret")) == 57

            daemon.restart()  # the work is remembered
            await daemon.compactor.catch_up()
            assert files_with(tmp_path, "qxjsecret") == []
            assert sum((tmp_path / name).stat().st_size for name in ("askd.db", "askd.db-wal")) < before / 3
            assert len(await daemon.history.find(Query(text="keepsake"))) == 3
            daemon.database.write("INSERT INTO search (search) VALUES ('integrity-check')")

            last = settle(daemon, "wvkjlast")
            await daemon.history.catch_up()
            daemon.history.delete(last.id)
            await daemon.compactor.catch_up()
            assert files_with(tmp_path, "vkjlast") == []

    run_async(scenario())


def test_an_ended_agent_goes_with_its_last_ask_and_a_running_one_stays(tmp_path, monkeypatch):
    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch) as daemon:
            asks = {}
            for name, state in [("finished", "ended"), ("running", "idle")]:
                sighting = Sighting(Agent(name="codex"), "local", False, session=name)
                report = Report(state="idle", title=f"{name}-title", last_message=f"{name}-said", takes_messages=True)
                record = daemon.agents.report(sighting, report)
                sql = (
                    "INSERT INTO agent_messages (id, agent_id, text, created_at, status) VALUES (?, ?, ?, 0, 'queued')"
                )
                daemon.database.write(sql, name, record.id, f"{name}-told")
                asks[name] = [settle(daemon, f"{name} {number}", Caller(record.agent)) for number in range(2)]
                daemon.agents.report(sighting, Report(state=state))
            daemon.history.delete(asks["finished"][0].id)
            assert [record.title for record in daemon.agents.ended(9)] == ["finished-title"]
            await daemon.history.delete_matching(Query())
            await daemon.compactor.catch_up()
            assert files_with(tmp_path, "finished-") == []
            assert [record.last_message for record in daemon.agents.live()] == ["running-said"]

    run_async(scenario())


def test_a_copy_is_made_before_a_migration_and_goes_after_a_week(tmp_path, monkeypatch):
    path, kept = tmp_path / "askd.db", tmp_path / "askd.db.schema-6.bak"

    async def scenario():
        with contextlib.closing(Database(path, MIGRATIONS[:6])) as old:
            old.set_note("still", "in the log")
            assert not list(tmp_path.glob("*.bak"))
            with unstarted_daemon(tmp_path, monkeypatch) as daemon:
                await daemon.compactor.catch_up()
                with contextlib.closing(sqlite3.connect(kept)) as copy:
                    assert copy.execute("PRAGMA user_version").fetchall() == [(6,)]
                    assert copy.execute("SELECT value FROM notes").fetchall() == [("in the log",)]
                os.utime(kept, (0, time.time() - copies.KEPT_SECONDS - 1))
                await daemon.compactor.catch_up()
                assert not list(tmp_path.glob("*.bak*"))

    run_async(scenario())


def test_no_migration_runs_without_its_copy(tmp_path):
    Database(tmp_path / "askd.db", MIGRATIONS[:6]).close()
    (tmp_path / "askd.db.schema-6.bak").mkdir()
    with pytest.raises(StorageFailed, match="could not copy it first"):
        Database(tmp_path / "askd.db")
    Database(tmp_path / "askd.db", MIGRATIONS[:6]).close()
