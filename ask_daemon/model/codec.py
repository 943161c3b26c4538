"""From what a person has entered to answers, and back. Every surface goes through here."""

import contextlib
from collections.abc import Sequence

from ask_daemon.model.answers import Answer, InvalidAnswer
from ask_daemon.model.base import shorten
from ask_daemon.model.extras import Comment
from ask_daemon.model.form import Form, Question
from ask_daemon.model.form_state import FormState, QuestionState
from ask_daemon.model.kinds import is_edited, kind_of
from ask_daemon.model.parsing import validated
from ask_daemon.model.validation import check_answer, check_each


def split_state(form: Form, state: FormState) -> list[QuestionState]:
    return [
        QuestionState(
            picks=() if kind_of(question).has_text_box else tuple(state.picks.get(name, ())),
            text=state.texts.get(_text_name(question, name), ""),
            note=state.texts.get(f"{name}.note", ""),
            edit=None if question.editable is None else state.texts.get(f"{name}.text"),
            attachments=tuple(state.attachments.get(name, ())),
            locale=state.locale,
        )
        for name, question in _named(form)
    ]


def join_states(form: Form, states: Sequence[QuestionState], **texts: str) -> FormState:
    """`texts` are the reason and the message."""
    picks, attachments = {}, {}
    for (name, question), state in zip(_named(form), states, strict=True):
        texts |= {_text_name(question, name): state.text, f"{name}.note": state.note}
        if state.edit is not None:
            texts[f"{name}.text"] = state.edit
        if state.picks:
            picks[name] = list(state.picks)
        if state.attachments:
            attachments[name] = list(state.attachments)
    return FormState(picks=picks, texts=texts, attachments=attachments, locale=states[0].locale)


def read_answer(question: Question, state: QuestionState) -> Answer:
    """Checked. Raises `InvalidAnswer`."""
    fields = kind_of(question).read(question, state)
    return check_answer(question, Answer(id=question.id, note=state.note, attachments=state.attachments, **fields))


def read_answers(form: Form, state: FormState) -> tuple[Answer, ...]:
    """Checked. Raises `InvalidAnswer` with the problems of all the questions."""
    states = split_state(form, state)
    # A reason or an unsent message may be a condition, such as "only after the backup", so neither is dropped.
    pairs = enumerate(zip(form.questions, states, strict=True))
    rejected = next((at for at, (question, each) in pairs if question.kind == "approve" and "false" in each.picks), 0)
    for index, text in ((rejected, state.reason), (0, state.message)):
        states[index] = states[index].model_copy(update={"note": _paragraphs(states[index].note, text) or ""})
    return check_each(form, states, read_answer)


def read_reason(form: Form, state: FormState) -> str | None:
    """What a decline says. It has no answers to carry notes, so they are part of it."""
    notes = [
        entered.note if len(form.questions) == 1 else f"{shorten(form.wording(question), 80)}\n{entered.note}"
        for question, entered in zip(form.questions, split_state(form, state), strict=True)
        if entered.note.strip()
    ]
    return _paragraphs(state.reason, *notes, state.message)


def read_comments(state: FormState) -> tuple[Comment, ...]:
    return tuple(validated(Comment, comment.model_dump()) for comment in state.comments if comment.text.strip())


def state_of(question: Question, answer: Answer) -> QuestionState:
    """The controls as they stand for `answer`."""
    state = kind_of(question).write(question, answer)
    return state.model_copy(update={"note": answer.note or "", "attachments": answer.attachments})


def default_state(question: Question) -> QuestionState:
    fields = {} if question.default is None else kind_of(question).default(question)
    return state_of(question, Answer(id=question.id, **fields))


def typed_texts(question: Question, state: QuestionState) -> list[str]:
    """What the person wrote, as opposed to picked or left as it was."""
    text = state.text if is_edited(default_state(question).text, state.text) else ""
    edit = state.edit if state.edit and is_edited(question.editable or "", state.edit) else ""
    return [each for each in (text, edit, state.note) if each.strip()]


def unsent_texts(form: Form, state: FormState, answers: Sequence[Answer] = (), reason: str | None = None) -> list[str]:
    """What the person wrote that is in none of `answers`, nor in `reason`."""
    given = {answer.id: answer for answer in answers}
    notes = [text for text in (reason, *(answer.note for answer in answers)) if text]
    unsent = []
    for question, entered in zip(form.questions, split_state(form, state), strict=True):
        sent = _sent_texts(question, entered, given.get(question.id))
        unsent += [text for text in typed_texts(question, entered) if text not in sent]
    unsent += [text for text in (state.reason, state.message) if text.strip()]
    return [text for text in unsent if not any(f"\n{text}\n" in f"\n{note}\n" for note in notes)]


def _sent_texts(question: Question, state: QuestionState, answer: Answer | None) -> list[str | None]:
    """Those of the state's texts that `answer` holds, in whatever form they were typed."""
    if answer is None:
        return []
    sent = [] if is_edited(answer.text or "", state.edit or "") else [state.edit]
    with contextlib.suppress(InvalidAnswer):
        read = kind_of(question).read(question, state)
        if any(read.get(name) is not None and read[name] == getattr(answer, name) for name in ("free_text", "value")):
            sent.append(state.text)
    return sent


def _named(form: Form) -> list[tuple[str, Question]]:
    """Controls carry indexes, since an id may be any text."""
    return [(f"q{index}", question) for index, question in enumerate(form.questions)]


def _text_name(question: Question, name: str) -> str:
    return name if kind_of(question).has_text_box else f"{name}.other"


def _paragraphs(*texts: str | None) -> str | None:
    return "\n\n".join(text for text in texts if text and text.strip()) or None
