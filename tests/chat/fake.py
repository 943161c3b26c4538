"""What the fake of every chat service has: the chat as the person sees it, and faults to switch on."""

import dataclasses
import itertools
import threading

from tests.support.waiting import PATIENCE

OWNER, STRANGER = 1001, 2002


@dataclasses.dataclass(frozen=True)
class Message:
    """As it was when it was read."""

    id: str
    to: int
    text: str = ""
    buttons: dict = dataclasses.field(default_factory=dict)  # data by label
    active: tuple = ()  # what the service would show as a mention, command or link
    reply_to: str | None = None
    file: bytes | None = None


@dataclasses.dataclass
class Tapped:
    id: str
    wire: object  # what `deliver` takes


class FakeChat:
    """A subclass serves its service's API on loopback, and refuses what the service would.

    It has `name`, `settings`, `secrets` and `close`, and for the person:

        pair(pairing, who=OWNER, private=True, language="en")   with the reply of the pairing route
        say(text, reply_to=None, who=OWNER, photo=None)         the update, for `deliver`
        command(name)
        tap(message, label, who=OWNER)                          a `Tapped`; `toast` has what askd said to it
        deliver(wire)                                           the same update once more
    """

    def __init__(self):
        self.messages, self.toasts = {}, {}
        self.violations = []  # requests that broke a limit, or came too soon after a 429
        self.requests = []  # the name of each
        self.revoked = False
        self.down = False
        self.files = "ok"  # or "down" or "refused"
        self.retry_after = []  # seconds, for each of the next messages to be refused with
        self.on_send = lambda message: None  # called before askd hears that it was sent
        self.news = threading.Condition()
        self.ids = itertools.count(1)

    def put(self, message):
        with self.news:
            self.messages[message.id] = message
            self.news.notify_all()

    def wait(self, condition, what):
        with self.news:
            found = self.news.wait_for(condition, PATIENCE)
            assert found, f"Gave up waiting for {what} in {list(self.messages.values())}; {self.violations}"
            return found

    def all(self, *words):
        with self.news:
            return [each for each in self.messages.values() if all(word in each.text for word in words)]

    def shown(self, *words, button=None):
        """The newest message with all of these words, and that button, once there is one."""
        return self.wait(lambda: [each for each in self.all(*words) if button in (None, *each.buttons)], words)[-1]

    def press(self, words, label):
        """Tap, and return what askd says to that."""
        return self.toast(self.tap(self.shown(words, button=label), label))

    def toast(self, tapped):
        self.wait(lambda: tapped.id in self.toasts, "the tap to be acknowledged")
        with self.news:
            return self.toasts.pop(tapped.id)

    def file(self):
        return self.wait(lambda: [each for each in self.messages.values() if each.file is not None], "a file")[-1]

    def sync(self):
        """Return once everything that the person has done so far has been handled."""
        before = len(self.all("lists your agents"))
        self.command("help")
        self.wait(lambda: len(self.all("lists your agents")) > before, "the help")
