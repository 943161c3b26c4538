"""askd's messages in a chat: their lines, their buttons, and the files that go with them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ask_daemon.model.agents import AgentMessage, AgentStatus
from ask_daemon.model.ask import Agent, Ask
from ask_daemon.model.chat import Button, Content, File, Limits, Line, Post
from ask_daemon.model.rules.rule import Remember
from ask_daemon.render.agents import agent_label, client_title, excerpt, shown_state
from ask_daemon.render.chat_text import Body, as_file, beginning, clip, ending, one_line, size
from ask_daemon.render.i18n import Translator

FRAME_UNITS = 1500  # kept for what surrounds a body, so that it fits in every state of its message
EXCERPT_UNITS = 1200
QUOTE_UNITS = 160
MAX_AGENTS = 12

ActionName = Literal[
    "pick",
    "tick",
    "untick",
    "page",
    "submit",
    "default",
    "skip",
    "change",
    "note",
    "clear",
    "ask_back",
    "decline",
    "agent",
]


class Action(NamedTuple):
    name: ActionName
    value: str = ""
    mode: str | None = None
    remember: Remember | None = None
    terms: str = ""  # what the message said of it; once that changes, an earlier button no longer counts


@dataclass
class Drawing:
    """A post as it should look now. A tap counts only if its data is among `actions`."""

    post: Post
    limits: Limits
    t: Translator
    titles_only: bool
    lines: list[Line] = field(default_factory=list)
    rows: list[tuple[Button, ...]] = field(default_factory=list)
    actions: dict[str, Action] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)

    @property
    def content(self) -> Content:
        return Content(tuple(self.lines), tuple(self.rows), self.post.kind in ("note", "ask_back"))

    @property
    def is_whole(self) -> bool:
        """Whether the person has been sent all that there is to read."""
        return not self.titles_only and self.post.files_sent >= len(self.files)

    def hint(self, *sentences: str) -> None:
        if sentences:
            self.lines.append(Line(" ".join(sentences), "hint"))

    def quote(self, label: str, text: str | None) -> None:
        if text and text.strip():
            self.lines.append(Line(f"{label}: {one_line(text, QUOTE_UNITS)}"))

    def row(self, *buttons: tuple[str, Action]) -> None:
        row = []
        for label, action in buttons:
            data = f"{self.post.id}:{hashlib.sha256(repr(action).encode()).hexdigest()[:16]}"
            self.actions[data] = action
            row.append(Button(one_line(label, self.limits.label), data))
        if row:
            self.rows.append(tuple(row))

    def agent(self, agent: Agent) -> None:
        label = one_line(agent_label(agent), 300)
        self.lines.append(Line(label if agent.verified else f"{label} ({self.t('delivery.unverified')})", "hint"))

    def body(self, body: Body, *, keep_end: bool = False) -> None:
        """What does not fit goes whole in a file."""
        if size(body.lines) <= self.limits.text - FRAME_UNITS:
            self.lines += body.lines
        else:
            self.lines += (ending if keep_end else beginning)(body.lines, EXCERPT_UNITS)
            self.files.append(as_file("message.txt", body.lines))
        self.files += body.pictures
        if self.files:
            state = "sent" if self.is_whole else "refused" if self.post.files_refused else "coming"
            self.lines.append(Line(self.t(f"chat.file.{state}", name=clip(self._file_names(), 60)), "heading"))

    def _file_names(self) -> str:
        return ", ".join(file.name for file in self.files)

    def message(self, markdown: str) -> None:
        """An agent's. Its end is kept, since that is where it asks."""
        if not self.titles_only:
            body = Body()
            body.markdown(markdown)
            self.body(body, keep_end=True)


def draw_turn(drawing: Drawing, status: AgentStatus, told: AgentMessage | None, marks_messages: bool) -> None:
    t, post = drawing.t, drawing.post
    drawing.agent(status.record.agent)
    said, heading = "\n".join(line.text for line in post.lines), "agent.last_message" if post.index else "chat.turn"
    is_error = status.record.is_message_error and said == status.record.last_message
    drawing.lines.append(Line(t("agent.note.error" if is_error else heading), "heading"))
    drawing.message(said)
    if told:
        drawing.quote(t("thread.you"), told.text)
        drawing.lines.append(Line(t(f"agent.{told.status}"), "heading"))
        if marks_messages:
            drawing.hint(t("agent.marked", client=one_line(client_title(status.record.client), 40)))
    else:
        drawing.hint(t(f"agent.no_reply.{status.no_reply}") if status.no_reply else t("chat.hint.turn"))


def draw_reply(drawing: Drawing, ask: Ask) -> None:
    at = [at for at, message in enumerate(ask.thread) if message.author == "agent"][drawing.post.index]
    drawing.agent(ask.agent)
    if at and ask.thread[at - 1].author == "person" and not drawing.titles_only:
        drawing.quote(drawing.t("thread.you"), ask.thread[at - 1].text)
    drawing.lines.append(Line(drawing.t("chat.replied"), "heading"))
    drawing.message(ask.thread[at].text)
    drawing.hint(drawing.t("chat.titles_only" if drawing.titles_only else "chat.hint.reply"))


def draw_agents(drawing: Drawing, statuses: Sequence[AgentStatus]) -> None:
    t, listed = drawing.t, 0
    for number, status in enumerate(statuses[:MAX_AGENTS], 1):
        record = status.record
        name = f"{number}. {one_line(agent_label(record.agent), 200)}"
        said = record.last_message if status.state == "idle" and not drawing.titles_only else None
        state = t(f"agent.{shown_state(status)}")
        entry = [Line(name, "heading"), Line(f"{state}: {one_line(excerpt(said, 120), 240)}" if said else state)]
        if size([*drawing.lines, *entry]) > drawing.limits.text - 100:
            break
        drawing.lines += entry
        listed = number
        if not status.no_reply:
            label = f"{t('agent.reply')}: {number}. {record.title or client_title(record.client)}"
            drawing.row((label, Action("agent", record.id)))
    if listed < len(statuses):
        drawing.hint(t("delivery.more", count=len(statuses) - listed))
    if not statuses:
        drawing.hint(t("chat.no_agents"))
