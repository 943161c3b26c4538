"""Agents at a plain prompt, while no ask is waiting: what each has said, and commands that name one by a number."""

from collections.abc import Callable

from ask_daemon.render.agents import entry_label, entry_state
from ask_daemon.tui import agents
from ask_daemon.tui.agents import Entry
from ask_daemon.tui.queue import AskQueue
from ask_daemon.tui.renderables import plain


class AgentPrompts:
    def __init__(self, queue: AskQueue, print_: Callable[..., object]) -> None:
        self._queue, self._list, self._t, self._print = queue, queue.agents, queue.t, print_
        self._numbers: dict[str, str] = {}  # by id; never reused, so a reply cannot reach another agent
        self._printed: dict[str, object] = {}

    def print_news(self) -> None:
        """Each agent that has come to need the person."""
        for agent in self._list.entries:
            news = (entry_state(agent), agent["since"])
            if news[0] in ("idle", "terminal") and self._printed.get(agent["id"]) != news:
                self._printed[agent["id"]] = news
                number, t = self._number(agent), self._t
                self._print(plain(f"\n{self._heading(agent)}"), agents.details(agent, t))
                offered = [f"/tell {number} … {t('agent.reply')}"] if agent["canReply"] else []
                offered += [f"/jump {number} {t('agent.jump')}"] if agent["canJump"] else []
                lines = [agents.reply_note(agent, t), " · ".join([*offered, f"/agents {t('list.agents')}"])]
                self._print(plain("\n".join(filter(None, lines))))

    async def obey(self, line: str) -> None:
        command, number, text = [*line.split(maxsplit=2), "", "", ""][:3]
        agent_id = next((agent_id for agent_id, known in self._numbers.items() if known == number), None)
        if command not in ("/agents", "/tell", "/jump"):
            return
        if not self._queue.online:  # a request would start a daemon that was stopped
            self._print(plain(self._t("page.offline")))
        elif command == "/tell" and agent_id and text:
            self._print(plain(await self._list.tell(agent_id, text.strip()) or self._t("agent.queued")))
        elif command == "/jump" and agent_id:
            self._print(plain(await self._list.jump(agent_id) or ""))
        else:
            usage = f"/tell N … {self._t('agent.reply')} · /jump N {self._t('agent.jump')}"
            self._print(plain("\n".join([*map(self._heading, self._list.entries), usage])))

    def _number(self, agent: Entry) -> str:
        return self._numbers.setdefault(agent["id"], str(len(self._numbers) + 1))

    def _heading(self, agent: Entry) -> str:
        return f"{self._number(agent)}. {entry_label(agent)} — {agents.state_text(agent, self._t).plain}"
