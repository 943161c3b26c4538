"""One question of an ask as a chat message: open, answered while others are not, or settled."""

from collections.abc import Iterator

from ask_daemon.model import codec
from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Ask
from ask_daemon.model.chat import Line
from ask_daemon.model.form import Question
from ask_daemon.model.form_state import OTHER, QuestionState
from ask_daemon.model.kinds import kind_of
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.rules.rule import Offer, Remember
from ask_daemon.render.chat import Action, Drawing
from ask_daemon.render.chat_text import fits_button, needs_numbers, one_line, question_body, size
from ask_daemon.render.i18n import Translator
from ask_daemon.render.prompts import decline_label, ending, loses_note
from ask_daemon.render.rules import offer_text

MAX_OPTIONS = 20  # on one page
OTHER_BUTTONS = 8  # paging, submitting and the last row
FOOTER_UNITS = 900

Buttons = Iterator[tuple[str, Action]]


def draw_question(drawing: Drawing, ask: Ask, offer: Offer | None) -> None:
    form, post, t = ask.form, drawing.post, drawing.t
    question = form.questions[post.index]
    drawing.agent(ask.agent)
    if len(form.questions) > 1:
        drawing.hint(t("chat.step", number=post.index + 1, count=len(form.questions)))
    if drawing.titles_only:  # a prompt's title holds its command
        title = form.action.tool if form.action else form.title
        drawing.lines.append(Line(one_line(title or t("chat.untitled"), 200), "heading"))
    else:
        drawing.body(question_body(form, post.index, t))
    if ask.status is not Status.OPEN:
        _settled(drawing, ask, question)
    elif post.done:
        if not drawing.titles_only:
            _entered(drawing, question, post.entered)
            drawing.row((t("chat.change"), Action("change")))
    else:
        _open(drawing, ask, question, offer)


def outcome(ask: Ask, t: Translator) -> str:
    """How it was settled, and where."""
    assert ask.response
    client = one_line(ask.agent.name, 40)
    if ask.form.hands_back and (said := ending(client, ask.status, ask.response.via, ask.response.ran, t, ask.form)):
        return said
    status, approvals = ask.status.value, [answer.approved for answer in ask.response.answers]
    if len(approvals) == 1 and approvals[0] is not None:
        status = "approved" if approvals[0] else "rejected"
    via = f"via.{ask.response.via}"
    return " · ".join([t(f"status.{status}"), *([t(via)] if via in t.catalogue else [])])


def reply_role(question: Question) -> str:
    """What text that is typed in reply to it becomes: "answer", "other" or "note"."""
    return "answer" if kind_of(question).has_text_box else "other" if question.allow_other else "note"


def _settled(drawing: Drawing, ask: Ask, question: Question) -> None:
    assert ask.response
    t = drawing.t
    drawing.lines.append(Line(outcome(ask, t), "heading"))
    if drawing.titles_only:
        return
    if ask.answered:
        answer = ask.answered[drawing.post.index][1]
        is_said = question.kind == "approve" and len(ask.answered) == 1
        _entered(drawing, question, codec.state_of(question, answer), with_answer=not is_said)
        if answer.text not in (None, question.editable):
            drawing.quote(t("chat.edited"), answer.text)
    drawing.quote(t("form.note"), ask.response.reason)
    drawing.lines += drawing.post.lines


def _entered(drawing: Drawing, question: Question, state: QuestionState, *, with_answer: bool = True) -> None:
    t = drawing.t
    if with_answer:
        labels = {value: option.label for value, option in kind_of(question).picks(question, t).items()}
        said = [labels[pick] for pick in state.picks if pick != OTHER] + [state.text] * bool(state.text)
        drawing.quote(t("chat.answer"), ", ".join(said) or (None if state.attachments else t("form.skipped")))
    drawing.quote(t("form.note"), state.note)
    drawing.quote(t("chat.attachments"), str(len(state.attachments) or ""))


def _open(drawing: Drawing, ask: Ask, question: Question, offer: Offer | None) -> None:
    t, state, kind = drawing.t, drawing.post.entered, kind_of(question)
    if not drawing.is_whole:
        _entered(drawing, question, state, with_answer=bool(state.text))
        if drawing.titles_only:
            drawing.hint(t("chat.titles_only"))
        if question.kind == "approve" and len(ask.form.questions) == 1:
            drawing.row((t("form.reject"), Action("pick", "false")))
    else:
        if question.kind == "approve":
            _approval(drawing, ask, offer)
        else:
            _picks(drawing, question)
        _entered(drawing, question, state, with_answer=bool(state.text or state.picks))
        drawing.row(*_completions(drawing, question))
        if hints := kind.hints(question, t):
            drawing.hint(one_line(" · ".join(hints), 120))
        drawing.hint(t(f"chat.hint.{reply_role(question)}"))
    drawing.row(*_extras(drawing, ask, question))


def _approval(drawing: Drawing, ask: Ask, offer: Offer | None) -> None:
    t, state, question = drawing.t, drawing.post.entered, ask.form.questions[drawing.post.index]
    reach = []
    if offer and offer.scopes:
        reach = [Line(""), Line(t("prompt.remember"), "heading"), *map(Line, offer_text(offer, t))]
    if size([*drawing.lines, *reach]) > drawing.limits.text - FOOTER_UNITS:
        reach = []  # a rule is offered only with its whole reach
    drawing.lines += reach
    terms = ""
    if loses_note(ask.form, Answer(id="", approved=True, note=state.note, attachments=state.attachments), False):
        terms = "drops the note"  # which may be a condition
        drawing.lines.append(Line(t("chat.drops_note"), "heading"))
    approve = Action("pick", "true", "default" if "default" in question.modes else None, terms=terms)
    drawing.row((t("form.approve"), approve), (t("form.reject"), Action("pick", "false")))
    for mode in question.modes:
        if mode != "default":
            drawing.row((t(f"prompt.mode.{mode}"), approve._replace(mode=mode)))
    if offer and reach:
        terms += repr((offer.rules, offer.project))
        for scope in offer.scopes:
            remember = Remember(scope=scope, pattern=offer.pattern)
            drawing.row((t(f"prompt.allow_{scope}"), approve._replace(remember=remember, terms=terms)))


def _picks(drawing: Drawing, question: Question) -> None:
    kind, post, buttons = kind_of(question), drawing.post, []
    numbered = needs_numbers(question)
    for number, (value, option) in enumerate(kind.picks(question, drawing.t).items(), 1):
        is_picked = value in post.entered.picks
        if value == OTHER and not (is_picked and kind.picks_many):
            continue  # it is picked by a reply
        label = f"{number}. " * numbered + (option.title or option.label)
        if kind.picks_many:
            buttons.append((f"{'☑' if is_picked else '☐'} {label}", Action("untick" if is_picked else "tick", value)))
        else:
            buttons.append((label, Action("pick", value)))
    per_page = min(MAX_OPTIONS, drawing.limits.buttons - OTHER_BUTTONS)
    start = min(post.page, max(len(buttons) - 1, 0) // per_page) * per_page
    for button in buttons[start : start + per_page]:
        drawing.row(button)
    page = start // per_page
    turns = [(f"← {drawing.t('form.back')}", page - 1), (f"{drawing.t('form.next')} →", page + 1)]
    drawing.row(*((label, Action("page", str(to))) for label, to in turns if 0 <= to * per_page < len(buttons)))


def _completions(drawing: Drawing, question: Question) -> Buttons:
    t, state, kind = drawing.t, drawing.post.entered, kind_of(question)
    if kind.picks_many or state.text or (kind.has_text_box and state.attachments):
        yield t("form.submit"), Action("submit")
    elif (default := codec.default_state(question).text).strip():
        yield default if fits_button(default) else t("chat.use_text"), Action("default")
    if not question.required:
        yield t("chat.skip"), Action("skip")


def _extras(drawing: Drawing, ask: Ask, question: Question) -> Buttons:
    t, state = drawing.t, drawing.post.entered
    if state.note or state.attachments:
        yield t("form.clear"), Action("clear")
    elif reply_role(question) != "note":
        yield t("form.add_note"), Action("note")
    if ask.can_reply and not drawing.titles_only:
        yield t("thread.ask"), Action("ask_back")
    if ask.form.allow_decline:
        yield decline_label(ask.form, one_line(ask.agent.name, 20), t), Action("decline")
