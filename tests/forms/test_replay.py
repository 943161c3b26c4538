"""After a crash between a call's commit and its result, the shim makes the call again under the same key."""

from types import SimpleNamespace

from ask_daemon.config.sources import Config
from ask_daemon.daemon.assembly import assemble
from ask_daemon.model.answers import Answer
from ask_daemon.service.access import Access
from ask_daemon.service.events import Events
from ask_daemon.store.database import Database
from ask_daemon.tools.catalog import TOOLS
from ask_shim.places import Places
from tests.forms.samples import SURVEY
from tests.support.service import caller
from tests.support.waiting import run_async

SETTINGS = {"smtpHost": "127.0.0.1", "baseUrl": "http://ask.example.com", "mailAllowed": ["example.com"]}


def test_a_replayed_call_does_nothing_twice(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKD_HOME", str(tmp_path))

    async def story(database):
        config = Config(tmp_path / "config.json", {}, SETTINGS)
        runtime = SimpleNamespace(url="http://127.0.0.1:1", data=str(tmp_path))
        calls = []

        def restarted():  # its workers are not started, so mail stays queued
            events = Events(database)
            access = Access(database, events, tmp_path / "tokens.json", config.current)
            return assemble(Places(), config, database, events, access, runtime)

        async def call(tool, arguments, key):
            return (await TOOLS[tool].run(restarted().call_by(caller(call_key=key)), arguments)).structured

        async def first(tool, **arguments):
            made = (tool, arguments, f"call {len(calls)}")
            calls.append((made, await call(*made)))
            return calls[-1][1]

        slug = (await first("create_form", source=SURVEY))["slug"]
        await first("update_form", slug=slug, source=f"{SURVEY}\nMore?", base_source=SURVEY)
        await first("invite_to_form", slug=slug, emails=["ana@example.com"])
        await first("revoke_invite", slug=slug, email="ana@example.com")
        await first("invite_to_form", slug=slug, emails=["ana@example.com"])
        forms = restarted().forms
        [invitation] = forms.invitations.of(slug)
        forms.responses.submit(forms.library.get(slug), "resp_1", [Answer(id="mood", free_text="Ok")], {}, invitation)
        assert (tmp_path / "askd.db-wal").stat().st_size == 0  # which would show the two rows changing together
        await first("update_response", response_id="resp_1", status="in_progress")
        await first("update_response", response_id="resp_1", status="done")

        changes = database.row("SELECT total_changes()")[0]
        for made, result in calls:
            assert await call(*made) == result
        assert database.row("SELECT total_changes()")[0] == changes

    async def run():
        database = Database(tmp_path / "askd.db")
        try:
            await story(database)
        finally:
            database.close()

    run_async(run())
