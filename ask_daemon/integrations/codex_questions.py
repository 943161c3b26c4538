"""Codex's own tools for asking. A hook cannot give a call's result, but it can refuse it, and the model hears why."""

import json
import re
from collections.abc import Callable

from ask_daemon.integrations.base import Json, Prompt, Questions
from ask_daemon.integrations.prompts import OVERTAKEN, call_key, note_text, questions_in, refusal
from ask_daemon.model.results import answer_lines

BLOCKING_TOOL = "request_user_input"
# After the others, a model may go on alone, or sleep for hours where no hook can wake it. So it is held, for a time.
ASYNC_SECONDS = 120  # Codex tells it to give an optional question about a minute
NO_ANSWER = (
    "The user was asked in askd, and has not answered in time. That is not consent. If the question was optional, "
    "go on and state your assumption. If you need the answer, use askd's ask_user, or end your turn with the question"
)


def read(event: Json, has_input: Callable[[], bool]) -> Prompt | None:
    if event.get("agent_id") or not (questions := _questions(event)):
        return None
    given = event["tool_input"]
    # Codex goes on by itself after the first kind, and askd's history would keep the answer to the second.
    if given.get("autoResolutionMs") or any(question.get("isSecret") for question in questions):
        return None
    shown = [_as_asked(question) for question in questions]

    def decide(result: Json) -> Json:
        answers = [
            {"question": question["question"], "answers": answer_lines(answer)}
            | ({"note": note} if (note := note_text(answer, result)) else {})
            for question, answer in zip(shown, result["answers"], strict=True)
        ]
        said = json.dumps(answers, ensure_ascii=False)
        return refusal(event, f"The user has answered in askd, so go on with this: {said}")

    prompt = Prompt(Questions(shown), decide, has_input, hides_own_prompt=True, if_settled=refusal(event, OVERTAKEN))
    if event["tool_name"] != BLOCKING_TOOL:
        return prompt._replace(subject=Questions(shown, ASYNC_SECONDS), if_expired=refusal(event, NO_ANSWER))
    return prompt._replace(reports_waiting=True, call_key=call_key(event, given))


def _questions(event: Json) -> list[Json]:
    match event.get("tool_name"), event.get("tool_input"):
        case "request_user_input" | "request_user_input_async", _:
            return questions_in(event)
        case "send_message_to_user_async", {"message": str(message)} if re.search(r"\?(?![\w.=])|？", message):
            return [{"question": message}]
    return []


def _as_asked(question: Json) -> Json:
    more = {key: question[key] for key in ("header", "options") if question.get(key)}
    return {"question": question.get("question") or question.get("title"), **more}
