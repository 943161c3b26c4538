"""The rules that a call's approval can make: those that askd offers, and those that the person types."""

from collections.abc import Sequence

from ask_daemon.model.rules import programs, shell
from ask_daemon.model.rules.need import ANY_ARGUMENTS, BASH, EDIT, FETCH, SHELLS, Need, NoRule
from ask_daemon.model.rules.programs import Risk
from ask_daemon.model.rules.rule import Kind, Reach


def offered(needs: Sequence[Need]) -> list[Reach]:
    return list(dict.fromkeys(_reach(need, _offered_pattern(need)) for need in needs))


def typed(text: str, needs: Sequence[Need]) -> list[Reach]:
    """Each pattern must cover some part of the call, so that a rule is only ever made beside an example of it."""
    reaches = []
    for pattern in _patterns(text, needs[0].tool):
        matching = [_reach(need, pattern) for need in needs if pattern in need.patterns]
        if not matching:
            raise NoRule("mismatch")
        reaches += matching
    return list(dict.fromkeys(reaches))


def _patterns(text: str, tool: str) -> list[str]:
    if not text.strip():
        raise NoRule("pattern")
    if tool == BASH:
        try:
            commands = shell.parse(text.replace("\r\n", "\n").strip())
        except NoRule:
            raise NoRule("pattern") from None
        # A whole command may be typed as it was run, and its cd needs no rule.
        return [" ".join(word.text for word in words) for _, words in commands if words[0].value != "cd"] or [""]
    if tool == EDIT:
        return [line.strip().removeprefix("./") for line in text.splitlines() if line.strip()]
    return [text.strip().lower() if tool == FETCH else text.strip()]


def _offered_pattern(need: Need) -> str:
    if need.tool != BASH:
        return need.patterns[0]
    if length := programs.offered_length(need.words):
        prefix = " ".join(need.words[:length]) + ANY_ARGUMENTS
        if prefix in need.patterns:
            return prefix
    if need.words[-1] == "*":
        raise NoRule("syntax")
    return " ".join(need.words)


def _reach(need: Need, pattern: str) -> Reach:
    kind: Kind = "edit" if need.tool == EDIT else "fetch" if need.tool == FETCH else "mcp"
    risks: list[Risk | None] = ["leaves_sandbox" if need.leaves_sandbox else None]
    in_one_folder = False
    if need.tool == BASH and pattern.endswith(ANY_ARGUMENTS):
        kind = "prefix"
        prefix = [word.text for word in shell.parse(pattern)[0].words[:-1]]
        risks.insert(0, programs.risk_of(prefix))
        in_one_folder = programs.depends_on_folder(prefix)
    elif need.tool in SHELLS:
        kind, in_one_folder = "command", True
    if in_one_folder and need.folder is None:
        raise NoRule("folder")
    return Reach(
        kind=kind,
        tool=need.tool,
        pattern=pattern,
        folder=need.folder if in_one_folder else None,
        leaves_sandbox=need.leaves_sandbox,
        risks=tuple(filter(None, risks)),
    )
