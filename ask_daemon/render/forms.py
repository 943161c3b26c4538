"""What the form templates need to work out."""

from collections.abc import Sequence
from typing import Any

from ask_daemon.model import codec
from ask_daemon.model.actor import Via
from ask_daemon.model.answers import Answer, Problem, Response, describe
from ask_daemon.model.ask import Summary
from ask_daemon.model.base import shorten
from ask_daemon.model.extras import Comment
from ask_daemon.model.form import Form, Question
from ask_daemon.model.form_state import FormState, QuestionState
from ask_daemon.model.kinds import is_edited, kind_of
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.numbers import plain_number
from ask_daemon.render.i18n import Translator


def rules(question: Question) -> str:
    """What the page's script needs to know of a question. It checks no answer: the daemon does."""
    return question.model_dump_json(include={"id", "kind", "required"})


def question_states(form: Form, state: FormState | None) -> list[QuestionState]:
    """The defaults, if nothing has been entered."""
    return [*map(codec.default_state, form.questions)] if state is None else codec.split_state(form, state)


def hints(question: Question, t: Translator) -> list[str]:
    return [*kind_of(question).hints(question, t), *([] if question.required else [t("form.optional")])]


def problem_text(problem: Problem, t: Translator) -> str:
    return t(problem.key, **problem.values)


def setting_text(value: Any) -> str:
    """A setting as one would type it."""
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else str(plain_number(value))


def is_decision(form: Form) -> bool:
    """Whether the form is one approval, which Approve and Reject can submit by themselves."""
    return len(form.questions) == 1 and form.questions[0].kind == "approve" and form.questions[0].required


def outcome(ask: Summary, response: Response | None) -> str:
    """The status, except that a lone approval is "approved" or "rejected", and a prompt may be "in_client" or "ran"."""
    if response and response.via == Via.CLIENT:
        return "in_client"
    if response and response.ran:
        return "ran" if ask.status is Status.ANSWERED else "in_client"
    if ask.status is Status.ANSWERED and response and len(response.answers) == 1:
        approved = response.answers[0].approved
        if approved is not None:
            return "approved" if approved else "rejected"
    return ask.status.value


def unsent_texts(form: Form, draft: Any, response: Response) -> list[str]:
    """What was typed into a stored draft and did not become part of the response."""
    state = FormState.model_validate(draft or {})
    sent = {comment.text for comment in response.comments}
    comments = [comment.text for comment in state.comments if comment.text.strip() and comment.text not in sent]
    return [*codec.unsent_texts(form, state, response.answers, response.reason), *comments]


def placed_comments(draft: Any, response: Response) -> list[Any]:
    """The draft's comments that were sent. Only the draft knows where on the page they stood."""
    sent = {(comment.text, comment.quote) for comment in response.comments}
    return [comment for comment in (draft or {}).get("comments", ()) if (comment["text"], comment["quote"]) in sent]


def comment_place(comment: Comment, old: str = "old") -> str:
    """As in "app.py:3 (old)". Empty for a passage."""
    lines = "–".join(str(line) for line in dict.fromkeys((comment.start_line, comment.end_line)) if line is not None)
    place = ":".join(filter(None, [comment.file, lines]))
    return f"{place} ({old})".lstrip() if comment.side == "old" else place


def in_words(question: Question, answer: Answer, t: Translator) -> str:
    state, picks = codec.state_of(question, answer), kind_of(question).picks(question, t)
    return (
        ", ".join(picks[pick].label for pick in state.picks)
        if picks and not question.options
        else describe(question, answer)
    )


def approved_edits(response: Response, asked: Sequence[Question]) -> list[str]:
    """The texts approved in place of what was asked for, which is all that a title tells."""
    proposed = {question.id: question.editable or "" for question in asked}
    approved = ((answer.id, answer.text) for answer in response.answers if answer.approved)
    return [text for key, text in approved if text and is_edited(proposed[key], text)]


def gist(response: Response, asked: Sequence[Question], t: Translator) -> str:
    """What was said, in a line. Only answers with picks or with a text to edit need `asked`."""
    questions = {question.id: question for question in asked}
    said = [response.reason]
    for answer in response.answers:
        if answer.selected:
            said.append(describe(questions[answer.id], answer))
        elif answer.approved is not None and len(response.answers) > 1:  # a lone one is the row's outcome
            said.append(t("form.approve" if answer.approved else "form.reject"))
        elif isinstance(answer.value, bool):
            said.append(t("form.yes" if answer.value else "form.no"))
        else:
            said.append(answer.free_text if answer.value is None else str(plain_number(answer.value)))
    said += [f"{t('edit.edited')}: {text}" for text in approved_edits(response, asked)]
    said += [answer.note for answer in response.answers]
    return shorten(" · ".join(text[:1000] for text in said if text), 160)
