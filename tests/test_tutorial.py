"""The README and the tutorial, followed in order: their commands in a terminal, and their keys in a browser."""

import contextlib
import os
import re
import select

import pytest
from playwright.sync_api import expect

from tests.chat.fake_telegram import FakeTelegram
from tests.inbox.driving import armed, press
from tests.support.sandbox import ROOT
from tests.support.screen import needs
from tests.support.waiting import PATIENCE, until

pytestmark = needs("bash")
# Each has a test of its own: `dev.py bundle` installs with uv, and CI runs the suite by `dev.py test`.
RUN_ELSEWHERE = ("uv tool install ", "python3 scripts/dev.py ")


class Reader:
    """Types a page's commands into a terminal, one after another."""

    def __init__(self, askd, page):
        self.askd, self.text = askd, (ROOT / page).read_text(encoding="utf-8")
        lines = "".join(re.findall(r"(?s)```sh\n(.*?)```", self.text)).splitlines()
        self.commands = [line for line in lines if not line.startswith(RUN_ELSEWHERE)]
        self.keyboard, self.terminal = os.openpty()

    def begin(self, start):
        command, self.screen = self.commands.pop(0), b""
        assert command.startswith(start)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal)
        path = f"{self.askd.programs}:{self.askd.env['PATH']}"
        script = f'{command}\necho "[status $?]"'
        self.askd.spawn("bash", "-c", script, env={"PATH": path}, start_new_session=True, **streams)

    def see(self, pattern):
        """What the terminal showed, up to the end of the first match."""
        while not (match := re.search(pattern.encode(), self.screen)):
            assert select.select([self.keyboard], [], [], PATIENCE)[0], self.screen
            self.screen += os.read(self.keyboard, 65536)
        shown, self.screen = self.screen[: match.end()], self.screen[match.end() :]
        return shown.decode().replace("\r\n", "\n")

    def type(self, line):
        os.write(self.keyboard, f"{line}\n".encode())

    def finish(self):
        """Says yes to every question."""
        shown = ""
        while not (shown := shown + self.see(r"\[[Yy]/[Nn]\]: |\[status \d+\]")).endswith("]"):
            self.type("y")
        assert shown.endswith("[status 0]"), shown
        return shown

    def run(self, start):
        self.begin(start)
        return self.finish()

    def install(self):
        home = self.askd.root / "home"
        (home / ".claude.json").write_text("{}")
        (home / ".claude").mkdir()
        self.run("askd install")
        assert "askd" in (home / ".claude.json").read_text()
        assert "PermissionRequest" in (home / ".claude/settings.json").read_text()

    def walk_away(self):
        with contextlib.closing(FakeTelegram()) as telegram:
            self.askd.configure(telegramApiUrl=telegram.settings["telegramApiUrl"])
            self.begin("askd connect telegram")
            self.see("as you paste")
            self.type(telegram.settings["telegramToken"])
            link = re.search(r"https://t\.me/\w+\?start=(\w+)", self.see("Waiting"))
            telegram.pair({"link": link[0], "code": link[1]})
            self.finish()
            self.run("askd away on")
            self.askd.ask("Which port?")
            telegram.shown("Which port?")


@pytest.fixture
def read(askd):
    askd.env["BROWSER"], askd.browser_calls = askd.fake_program("browser")
    askd.configure(redirectFile=False)
    readers = []
    yield lambda page: readers.append(Reader(askd, page)) or readers[-1]
    for reader in readers:
        os.close(reader.keyboard), os.close(reader.terminal)
        assert reader.commands == []


def test_the_readme(askd, read, open_page):
    reader = read("README.md")
    reader.install()
    reader.run("askd open")
    [[link]] = until(askd.browser_calls, "a browser to be opened")
    expect(open_page(link).get_by_role("link", name="History")).to_be_visible()
    reader.walk_away()


def test_the_tutorial(askd, read, open_page):
    reader = read("docs/tutorial.md")
    reader.begin("askd demo")
    page = armed(open_page(askd.link(askd.waiting())))
    press(page, "1", "1", "ArrowRight", "Enter", "1", "Enter")
    assert '"approved": true' in reader.see("2. It needs permission")

    expect(page.get_by_text("Or make a rule")).to_be_visible()
    press(armed(page), "p", "Enter")
    assert re.search(r"(?s)```text\n(.*?)```", reader.text)[1] in reader.see("3. Its turn has ended")
    press(page, "u")
    expect(page.get_by_role("main").get_by_text("npm test *").first).to_be_visible()

    press(page, "i")
    page.get_by_role("link", name="Speed up the orders page Idle").first.click()
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.type("Yes, open it")
    press(page, "Control+Enter")
    assert "The agent receives: Yes, open it" in reader.finish()

    reader.install()
    assert "Claude Code" in reader.run("askd doctor")
    assert "No agent" in reader.run("askd agents")
    assert "No rules" in reader.run("askd rules")

    reader.begin("askd ask --approve")
    askd.answer(askd.waiting(), approved=True)
    assert "Dropping it" in reader.finish()
    reader.walk_away()
