"""The toolsets, and what a client is told about them."""

from collections.abc import Iterable
from dataclasses import replace

from ask_daemon.model.ask import Ask
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Forbidden, Invalid, NotFound, Unauthorized
from ask_daemon.model.lifecycle import Status
from ask_daemon.tools.base import Reply, Tool
from ask_daemon.tools.families import channels, core, forms, page, people, plus, prompt, responses
from ask_daemon.tools.result import result_of

TOOLSETS: dict[str, tuple[Tool, ...]] = {
    "core": (core.ASK_USER, core.ASK_STATUS, core.ASK_CANCEL, core.ASK_TEMPLATES),
    # In place of core: headless Gemini CLI denies its own ask_user, and with it any server's tool of that name.
    "gemini": (replace(core.ASK_USER, name="askd_ask_user"), core.ASK_STATUS, core.ASK_CANCEL, core.ASK_TEMPLATES),
    "ask": (page.ASK, core.ASK_TEMPLATES),
    "plus": (plus.ASK_USER_QUESTION_PLUS,),
    "prompt": (prompt.USER_PROMPT,),
    "people": (people.ASK_HUMAN, people.REQUEST_APPROVAL, people.CANCEL_APPROVAL),
    "forms": (
        *(forms.CREATE_FORM, forms.CHECK_FORM, forms.UPDATE_FORM, forms.LIST_FORMS),
        *(responses.READ_RESPONSES, responses.AWAIT_RESPONSE, responses.UPDATE_RESPONSE),
        *(forms.INVITE_TO_FORM, forms.LIST_INVITES, forms.REVOKE_INVITE),
        *(channels.LIST_CHANNELS, channels.CREATE_CHANNEL, channels.REMOVE_CHANNEL),
    ),
}
NEED_A_TOKEN = ("people", "forms")
TOOLS = {tool.name: tool for tools in TOOLSETS.values() for tool in tools}
ASK_THE_OWNER = {name for name, tool in TOOLS.items() if tool.report and tool not in TOOLSETS["people"]}


class UnknownTool(NotFound):
    """MCP makes this an error of the protocol, unlike any other refusal of a call."""


class Toolbox:
    """The tools that one client has."""

    def __init__(self, toolsets: Iterable[str], *, verified: bool = True, named: bool = False) -> None:
        names = [name.lower() for name in toolsets] or ["core"]
        if unknown := [name for name in names if name != "all" and name not in TOOLSETS]:
            raise Invalid(f'tools: there is no toolset "{shorten(unknown[0], 40)}". Use {", ".join(TOOLSETS)} or all.')
        left_out = "core" if "gemini" in names else "gemini"
        wanted = [name for name in TOOLSETS if name != left_out and (name in names or "all" in names)]
        allowed = [name for name in wanted if verified or name not in NEED_A_TOKEN]
        if not allowed:
            raise Unauthorized(f"The {wanted[0]} toolset needs a token. `askd token` prints it.")
        if named and not (allowed := [name for name in allowed if name != "forms"]):
            raise Forbidden("A named token cannot use the forms toolset, since all agents share forms and channels.")
        chosen = [tool for name in allowed for tool in TOOLSETS[name]]
        self.tools = {tool.name: tool for tool in (*chosen, core.ASK_STATUS)}

    def find(self, name: str) -> Tool:
        if name not in self.tools:
            raise UnknownTool(f'There is no tool "{shorten(name, 60)}" here. The tools are {", ".join(self.tools)}.')
        return self.tools[name]

    @property
    def instructions(self) -> str:
        """Some clients show the model only the first 250 characters, so those say when to ask."""
        asking = next(iter(self.tools))
        if asking == forms.CREATE_FORM.name:
            return forms.INSTRUCTIONS
        return (
            f"Call {asking} instead of guessing or ending your turn with a question: before anything destructive or "
            "hard to undo, when requirements are unclear, or when a choice is the user's. It shows them a form "
            "and waits for the answer. "
            "Look up what you can first. They may be busy elsewhere and cannot see your conversation, so give the "
            'context, batch related questions, and recommend an option. If the status is "open", they have not '
            "answered yet: call ask_status until they have. No answer is never consent."
        )


def report(ask: Ask, *, replayed: bool = False, unseen: bool = False) -> Reply:
    """The ask's result, in the dialect of the tool that asked."""
    tool = TOOLS.get(ask.dialect)
    if ask.status is Status.OPEN and tool and tool.report_open:
        return tool.report_open(ask, replayed, unseen)
    if ask.status is Status.OPEN or tool is None or tool.report is None:
        return Reply.of(result_of(ask, replayed=replayed, unseen=unseen))
    return tool.report(ask, replayed)


def recorded_result(ask: Ask) -> object:
    """What the tool that asked returns for it."""
    reply = report(ask)
    return "\n\n".join(reply.texts) if reply.structured is None else reply.structured
