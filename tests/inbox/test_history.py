"""The history service, on a real database and no daemon."""

import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from ask_daemon.config.sources import Config
from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Agent, Caller, Proposal
from ask_daemon.model.blocks import Markdown
from ask_daemon.model.events import AskDeleted, AskEvent, AskFiling
from ask_daemon.model.form import Form, Question
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.history import History
from ask_daemon.store.asks import AskTable
from ask_daemon.store.database import Database
from ask_daemon.store.history import HistoryTable, Query
from tests.support.service import OWNER


class World:
    def __init__(self, database, config):
        self.now = 1e9
        self.database = database
        self.events = Events(database)
        self.asks = Asks(AskTable(database), self.events, config, lambda: self.now)
        self.history = History(HistoryTable(database), self.events, self.asks, config)

    def ask(self, text, answer="fine"):
        form = Form(questions=(Question(id="q1", kind="text", text=text),), blocks=(Markdown(markdown="backdrop"),))
        ask, _ = self.asks.open(Proposal(form, "ask_user"), Caller(Agent(name="codex")))
        self.asks.save_draft(ask.id, {})
        return self.asks.answer(ask.id, [Answer(id="q1", free_text=answer)], OWNER) if answer else ask

    async def titles(self, text):
        return [record.summary.title for record in await self.history.find(Query(text))]


@pytest.fixture
def run(tmp_path):
    async def in_world(scenario):
        with contextlib.closing(Database(tmp_path / "askd.db")) as database:
            await scenario(World(database, Config(tmp_path / "config.json", {"ASKD_RETENTION_DAYS": "30"})))

    with ThreadPoolExecutor() as pool:  # Playwright may have an event loop running in this thread
        yield lambda scenario: pool.submit(asyncio.run, in_world(scenario)).result()


@pytest.mark.parametrize(
    ("text", "finds", "misses"),
    [
        ("用哪个数据库存储订单", ["库", "数据", "数据库 订单"], ["据数"]),
        ("本番にデプロイしますか", ["本番", "デプロイ", "ﾃﾞﾌﾟﾛｲ"], ["テフロイ"]),
        ("배포를 진행할까요", ["배포", "진행"], ["포배"]),
        ("Развёртывание сервера", ["развертывание", "СЕРВ"], ["вера"]),
        ("Café uses send_mail.py", ["cafe", "send_mail", "mail.py", "backdrop", "fine"], ["markdown", "cafe tea"]),
        ("Plain words", ['"plain', "words*", "(plain)"], ["plain OR x", "NEAR(", '"', "*", "\0", "words:x"]),
        ("Port it to C++17?", ["c++", "(C++)", "C++17?", "c"], ["C#", "c+++", "port 🚀", "port ->"]),
        ("C# or plan C, in abc++", ["c#", "plan c"], ["C++", ".c", "c[#]", "c?,x"]),
        ("Don’t push --force 🚀 *.py", ["don't", "--force", "🚀", "*.py"], ["--push", "*.force"]),
        (" ".join(["word"] * 20), ["word " * 20], ["word " * 20 + "other"]),
    ],
)
def test_search(run, text, finds, misses):
    async def scenario(world):
        world.ask(text)
        world.ask(f"{text}, still open", answer=None)
        for query in finds:
            assert await world.titles(query) == [text], query
        for query in misses:
            assert await world.titles(query) == [], query

    run(scenario)


def test_approved_and_rejected_go_by_the_decisions_and_not_by_what_was_typed(run):
    async def scenario(world):
        for title, decisions in {"yes": [True], "no": [False], "both": [True, False], "twice": [True, True]}.items():
            questions = [Question(id=f"q{n}", kind="approve", text=title) for n in range(len(decisions))]
            ask, _ = world.asks.open(Proposal(Form(questions=questions), "ask_user"), Caller(Agent(name="codex")))
            world.asks.answer(ask.id, [Answer(id=f"q{n}", approved=one) for n, one in enumerate(decisions)], OWNER)
        world.ask("typed", '{"approved":true} {"approved":false}')
        for decision, titles in {"approved": ["twice", "yes"], "rejected": ["both", "no"]}.items():
            assert [one.summary.title for one in await world.history.find(Query(decision=decision))] == titles

    run(scenario)


def test_retention_leaves_nothing_of_old_asks_and_spares_open_ones(run):
    async def scenario(world):
        deleted, changes = [], []
        world.events.subscribe_in_transaction(AskDeleted, lambda event: deleted.append(event.ask))
        old, _ = world.ask("Old"), world.ask("Old and open", answer=None)
        await world.history.catch_up()
        world.now += 31 * 86400
        world.ask("New")
        world.events.subscribe(AskEvent, changes.append)
        assert await world.history.prune() == 1
        assert [ask.id for ask in deleted] == [change.ask_id for change in changes] == [old.id]
        assert await world.titles("backdrop") == ["New"]
        tables = ("asks", "forms", "drafts", "responses", "search")
        assert [world.database.row(f"SELECT count(*) FROM {table}")[0] for table in tables] == [2, 2, 2, 1, 1]

    run(scenario)


def test_filing_catches_up_at_start_and_follows_each_settlement(run):
    async def scenario(world):
        filed = asyncio.Queue()
        world.events.subscribe(AskFiling, lambda event: filed.put_nowait(event.ask))
        before = world.ask("Before the start")
        world.history.start()
        assert (await filed.get()).id == before.id
        after = world.ask("After the start")
        assert filed.empty()
        assert (await filed.get()).id == after.id
        world.history.stop()

    run(scenario)


def test_an_ask_deleted_while_it_is_filed_stays_deleted(run):
    async def scenario(world):
        world.events.subscribe(AskFiling, lambda event: world.history.delete(event.ask.id))
        world.ask("Fleeting")
        await world.history.catch_up()
        assert world.database.rows("SELECT * FROM search") == []

    run(scenario)


def test_a_filtered_export_searches_once_however_many_match(run):
    async def scenario(world):
        with world.database.transaction() as connection:
            asked = [world.ask(f"Deploy {number}?") for number in range(80)]
            world.ask("Something else?")
        statements, exported = [], []
        await world.history.catch_up()
        connection.set_trace_callback(statements.append)
        async for batch in world.history.whole(Query("deploy")):
            if not exported:
                world.history.delete(asked[0].id)
            exported += batch
        assert [ask.id for ask in exported] == [ask.id for ask in asked[:0:-1]]
        assert sum("search MATCH" in statement for statement in statements) == 1

    run(scenario)
