"""Drawing a stored post from the present state of its ask or its agent."""

import contextlib

from ask_daemon import integrations
from ask_daemon.model.chat import Limits, Line, Post
from ask_daemon.model.errors import NotFound
from ask_daemon.model.lifecycle import Status
from ask_daemon.render.chat import Drawing, draw_agents, draw_reply, draw_turn
from ask_daemon.render.chat_questions import draw_question
from ask_daemon.render.i18n import Translator
from ask_daemon.service.chats import Chat
from ask_daemon.service.services import Services


class Posts:
    def __init__(self, services: Services, chat: Chat, limits: Limits) -> None:
        self._services, self._chat, self._limits = services, chat, limits

    @property
    def t(self) -> Translator:
        return self._chat.translator(self._services.config.current.language)

    def draw(self, post: Post) -> Drawing | None:
        """None if there is no longer anything to show."""
        with contextlib.suppress(NotFound):
            return self._draw(post)
        return None

    def _draw(self, post: Post) -> Drawing | None:
        services = self._services
        drawing = Drawing(post, self._limits, self.t, services.config.current.chat_detail == "titles")
        if post.kind in ("question", "reply"):
            ask = services.asks.get(post.ask_id or "")
            is_open = ask.status is Status.OPEN
            if not is_open and not post.message_id:
                return None
            if post.kind == "reply":
                draw_reply(drawing, ask)
            else:
                draw_question(drawing, ask, services.rules.offer(ask) if is_open and ask.form.action else None)
            if not is_open:
                drawing.files.clear()
        elif post.kind == "turn":
            status = services.agent_messages.status(post.agent_id or "")
            told = next((each for each in services.agent_messages.of(status.record.id) if each.id == post.told), None)
            client = integrations.find(status.record.client)
            was_marked = client and client.marks_messages and told and told.woke_agent
            draw_turn(drawing, status, told, bool(was_marked))
        elif post.kind == "agents":
            draw_agents(drawing, services.agent_messages.statuses())
        else:
            drawing.lines += post.lines
        return drawing

    def replace(self, message_id: str, key: str) -> None:
        """Put a sentence in place of a message that no post stands for."""
        self._chat.add(kind="notice", lines=(Line(self.t(key)),), message_id=message_id)
