"""A question in the words of other clients' tools, which models carry over to every tool here."""

import re
from collections.abc import Collection
from typing import Any

from ask_daemon.model.form import Kind, Question
from ask_daemon.model.parsing import squash

_KIND_WORDS: dict[Kind, str] = {
    "choice": "choice single single_choice single_select select select_one radio dropdown enum",
    "multi": "multi multiple multi_choice multiple_choice multi_select multiple_select select_many checkbox checkboxes",
    "text": "text string free_text freeform input textarea open open_ended",
    "number": "number numeric float integer int",
    "boolean": "boolean bool yes_no yes/no yes_or_no true_false confirm confirmation",
    "approve": "approve approval decision",
}
_KINDS = {squash(word): kind for kind, words in _KIND_WORDS.items() for word in words.split()}
_KIND_FIELDS = ("kind", "type", "questiontype", "inputtype", "answertype", "selectionmode", "selectiontype", "mode")
_OPTION_FIELDS = ("options", "choices", "answers", "suggestions", "followup", "enum", "values", "items")
_MANY = re.compile(
    r"(is|allow|allows|can)?(select|pick|choose)?(multi|multiple|many)(select|selections?|answers|choices)?"
)
_OTHER = re.compile(
    r"""(?: other | something\ else | 其他 | 其它 | その他 | 기타 | другое )
        (?: \W+ (?: please\ )? (?: specify | describe | explain | custom | free\ ?text | write[ -]in | type\ your\ own
                                 | 请说明 | 请注明 | 自由記述 | 직접\ 입력 | укажите ) (?:\ below)? )? \W*""",
    re.IGNORECASE | re.VERBOSE,
)

_EXPLANATIONS = ("description", "desc", "details", "detail", "explanation", "context", "hint", "help", "command")

ALLOW_OTHER_SYNONYMS = dict.fromkeys(
    ("custom", "allow_custom", "allow_custom_answer", "allow_freeform", "allow_freeform_input", "allow_free_text"),
    "allow_other",
)


def kind_named(word: object) -> Kind | None:
    return _KINDS.get(squash(word)) if isinstance(word, str) else None


def kind_in(sent: dict[str, Any]) -> Kind | None:
    """The kind that any field of `sent` names."""
    fields = {squash(name): value for name, value in sent.items()}
    return next(filter(None, (kind_named(fields.get(name)) for name in _KIND_FIELDS)), None)


def picks_many(sent: dict[str, Any]) -> bool:
    flags = {str(value).lower() for name, value in sent.items() if _MANY.fullmatch(squash(name))}
    if flags & {"true", "yes", "1"} or (most_picks(sent) or 0) > 1:
        return True
    # In a quiz, "multiple choice" has one answer.
    is_quiz = "false" in flags and any(squash(str(sent.get(name))) == "multiplechoice" for name in ("kind", "type"))
    return kind_in(sent) == "multi" and not is_quiz


def most_picks(sent: dict[str, Any]) -> int | None:
    bounds = (value for name, value in sent.items() if squash(name) in ("maxselections", "maxchoices"))
    return next((bound for bound in bounds if isinstance(bound, int) and bound > 0), None)


def with_options(repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
    """Fills in `options` from a list under another name, unless the question is of a kind that has none."""
    lists = (value for name, value in sent.items() if squash(name) in _OPTION_FIELDS and isinstance(value, list))
    if repaired.get("options") or kind_in(sent) not in (None, "choice", "multi"):
        return repaired
    return repaired | {"options": next(filter(None, lists), [])}


def with_kind(repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
    """Sets `kind`. Options imply it, except for how many may be picked. An unknown one stays, to be refused."""
    repaired = with_options(repaired, sent)
    given = repaired.get("kind")
    kind = kind_named(given) or given
    if repaired.get("options"):
        if kind in ("choice", "multi") or (kind is None and picks_many(sent)):
            kind = "multi" if picks_many(sent) else "choice"
    elif kind is None and kind_in(sent) in ("number", "boolean", "approve"):
        kind = kind_in(sent)
    is_whole = any(str(sent.get(name)).lower() in ("integer", "int") for name in ("kind", "type"))
    return repaired | ({"kind": kind} if kind else {}) | ({"integer": True} if is_whole else {})


def with_wording(repaired: dict[str, Any], sent: dict[str, Any], field: str) -> dict[str, Any]:
    """Fills in `field`, the question's text, from what else could be it. A header so used is not shown twice."""
    texts = {squash(name): value for name, value in sent.items() if isinstance(value, str) and value.strip()}
    names = ("question", "text", "prompt", "questiontext", "message", "query", "title", "label", "header")
    name = next((name for name in names if name in texts), None)
    if field in repaired or name is None:
        return repaired
    return {key: value for key, value in repaired.items() if key != name} | {field: texts[name]}


def explanation_in(sent: dict[str, Any], shown: Collection[object], *more_names: str) -> str | None:
    """What `sent` has for the person to read under a name that no field has, apart from what is `shown` anyway."""
    texts = (value for name, value in sent.items() if squash(name) in (*_EXPLANATIONS, *more_names))
    unseen = (text for text in texts if isinstance(text, str) and text.strip() and text not in shown)
    return "\n\n".join(dict.fromkeys(unseen)) or None


def with_help(repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
    """Fills in `help` for a question that already has its wording."""
    shown = [value for name, value in repaired.items() if name != "help"]
    return repaired | {"help": explanation_in(sent, shown)}


def with_one_other(question: Question) -> Question:
    """An option that only says "Other" gives way to the one that has a text box, and describes that box."""
    own = [each for each in question.options if _OTHER.fullmatch(each.label) and not (each.preview or each.recommended)]
    if not question.allow_other or len(own) != 1 or len(question.options) == 1:
        return question
    (other,) = own
    default = question.default
    return question.model_copy(
        update={
            "options": tuple(option for option in question.options if option is not other),
            "placeholder": question.placeholder or (other.description and f"{other.label}: {other.description}"),
            "default": (tuple(each for each in default if each != other.id) or None)
            if isinstance(default, tuple)
            else None,
        }
    )
