"""What a tap or a reply does to an ask."""

from typing import Any

from ask_daemon.model import codec
from ask_daemon.model.actor import Actor
from ask_daemon.model.answers import InvalidAnswer
from ask_daemon.model.ask import Ask
from ask_daemon.model.chat import Line, Post
from ask_daemon.model.form_state import OTHER, FormState, QuestionState
from ask_daemon.model.kinds import kind_of
from ask_daemon.render.chat import Action
from ask_daemon.render.chat_questions import reply_role
from ask_daemon.render.chat_text import clip, one_line
from ask_daemon.render.forms import problem_text
from ask_daemon.render.invisible import reveal
from ask_daemon.render.rules import scope_text
from ask_daemon.service.chats import Chat
from ask_daemon.service.services import Services
from ask_daemon.surfaces.chat.posts import Posts


class Answering:
    """Each method is given an open ask and the post of one of its questions. It returns what to tell the person."""

    def __init__(self, services: Services, chat: Chat, posts: Posts, actor: Actor) -> None:
        self._asks, self._rules, self._attachments = services.asks, services.rules, services.attachments
        self._chat, self._posts, self._actor = chat, posts, actor

    def tap(self, ask: Ask, post: Post, action: Action) -> str | None:
        state, question = post.entered, ask.form.questions[post.index]
        self._asks.typing(ask)
        match action.name:
            case "pick":
                return self._complete(ask, post, _with(state, picks=(action.value,), text=""), action)
            case "submit":
                return self._complete(ask, post, state)
            case "default":
                return self._complete(ask, post, _with(state, text=codec.default_state(question).text))
            case "skip":
                return self._complete(ask, post, _with(state, picks=(), text=""))
            case "tick":
                self._enter(post, picks=(*state.picks, action.value))
            case "untick":
                picks = tuple(pick for pick in state.picks if pick != action.value)
                self._enter(post, picks=picks, text=state.text if OTHER in picks else "")
            case "clear":
                self._enter(post, note="", attachments=())
                for attachment_id in self._attachments.of(ask).keys() & state.attachments:
                    self._attachments.remove(ask.id, attachment_id)
            case "page":
                self._chat.change(post.id, page=int(action.value))
            case "change":
                self._chat.change(post.id, done=False)
            case "note" | "ask_back":
                self._invite(post, action.name)
            case "decline":
                self._asks.decline(ask.id, codec.read_reason(ask.form, self._form_state(ask)), self._actor)
        return None

    def reply(
        self, ask: Ask, post: Post, text: str, attachments: tuple[str, ...], *, as_note: bool, may_complete: bool
    ) -> str | None:
        """Text can answer a question that takes text. On any other it is a note, so it never approves."""
        question, t = ask.form.questions[post.index], self._posts.t
        state = _with(post.entered, attachments=post.entered.attachments + attachments)
        role = "note" if as_note else reply_role(question)
        self._asks.typing(ask)
        if role == "note" or not text.strip():
            note = "\n\n".join(filter(None, [state.note, text.strip()]))
            self._enter(post, note=note, attachments=state.attachments)
            return t("chat.noted")
        picks = tuple(pick for pick in state.picks if pick != OTHER and kind_of(question).picks_many)
        state = _with(state, text=text, picks=(*picks, OTHER) if role == "other" else ())
        if may_complete and not kind_of(question).picks_many:
            return self._complete(ask, post, state)
        self._chat.change(post.id, entered=state)
        return t("chat.noted")

    def _enter(self, post: Post, **fields: Any) -> None:
        self._chat.change(post.id, entered=_with(post.entered, **fields))

    def _invite(self, post: Post, kind: str) -> None:
        lines = (Line(self._posts.t(f"chat.invite.{kind}")),)
        self._chat.add(kind=kind, ask_id=post.ask_id, index=post.index, lines=lines, reply_to=post.message_id)

    def _complete(self, ask: Ask, post: Post, state: QuestionState, action: Action | None = None) -> str | None:
        form, t = ask.form, self._posts.t
        state = _with(state, locale=t.language)
        try:
            codec.read_answer(form.questions[post.index], state)
        except InvalidAnswer as error:
            if error.problem == "note_required":
                self._enter(post, attachments=state.attachments, **({"text": state.text} if state.text else {}))
                self._invite(post, "note")
            else:
                self._enter(post, attachments=state.attachments)
            return one_line(" ".join(problem_text(problem, t) for problem in error.problems), 400)
        self._chat.change(post.id, entered=state, done=True)
        posts = self._chat.questions(ask.id)
        if not all(each.done for each in posts):
            return None
        if len(posts) < len(form.questions):
            self._chat.add(kind="question", ask_id=ask.id, index=len(posts))
            return None
        answers = codec.read_answers(form, self._form_state(ask))
        if action and action.mode:
            answers = (answers[0].model_copy(update={"mode": action.mode}), *answers[1:])
        remember = action.remember if action else None
        if remember:
            lasts = scope_text(remember.scope, self._rules.offer(ask).project, t)
            made = (Line(t("prompt.remembered")), Line(clip(reveal(remember.pattern or ""), 160), "code"))
            self._chat.change(post.id, lines=(*made, Line(one_line(lasts, 200))))
        self._rules.answer(ask.id, answers, self._actor, remember=remember)
        return None

    def _form_state(self, ask: Ask) -> FormState:
        entered = {post.index: post.entered for post in self._chat.questions(ask.id)}
        states = [entered.get(index, QuestionState()) for index in range(len(ask.form.questions))]
        return codec.join_states(ask.form, states)


def _with(state: QuestionState, **fields: Any) -> QuestionState:
    return state.model_copy(update=fields)
