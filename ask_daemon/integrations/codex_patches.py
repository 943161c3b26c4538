"""Whether a patch from Codex applies where its hook is told that it does.

When a model passes a patch through a shell, with a `workdir` or after a `cd`, the hook gets the patch's relative paths
and the session's folder. Only the transcript shows the difference.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator

from ask_daemon.integrations.base import Json
from ask_daemon.model.rules.edits import patch_in, patched_paths
from ask_daemon.model.rules.need import NoRule

TRANSCRIPT_TAIL_BYTES = 4 * 1024 * 1024

_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"|`[^`\\$]*`')
_PUNCTUATION = re.compile(r"[\w\s(){}.,;:=]*")
# All that a script needs to pass a patch on and print the result.
_WORDS = frozenset(
    """const let await tools text JSON stringify output patch p result res r apply_patch exec_command cmd input
    yield_time_ms max_output_tokens""".split()  # noqa: SIM905
)


def applies_in_cwd(event: Json) -> bool:
    patch, transcript = event["tool_input"].get("command"), event.get("transcript_path")
    with contextlib.suppress(NoRule, OSError, ValueError):
        if not isinstance(patch, str):
            return False
        if all(map(os.path.isabs, patched_paths(patch))) or not (transcript and os.path.exists(str(transcript))):
            return True
        calls = _unfinished_calls(str(transcript))
        return bool(calls) and all(_only_patches(call, patch.strip(), str(event.get("cwd"))) for call in calls)
    return False


def _unfinished_calls(transcript: str) -> list[str]:
    calls: dict[str, str] = {}
    for item in _items(transcript):
        kind, call_id = str(item.get("type")), str(item.get("call_id"))
        if kind.endswith("_call_output"):
            calls.pop(call_id, None)
        elif kind in ("custom_tool_call", "function_call"):
            calls[call_id] = str(item.get("input") or item.get("arguments"))
    return list(calls.values())


def _items(transcript: str) -> Iterator[Json]:
    with open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - TRANSCRIPT_TAIL_BYTES))
        for line in file:
            with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                yield dict(json.loads(line)["payload"])


def _only_patches(call: str, patch: str, cwd: str) -> bool:
    """`call` is the patch itself, a tool's arguments, or a script."""
    if call.strip() == patch:
        return True
    call = re.sub(
        rf'(?<=[{{,])\s*("?)workdir\1:\s*{re.escape(json.dumps(cwd, ensure_ascii=False))}(?=\s*[,}}])', "", call
    )
    strings = {json.loads(text) if text[0] == '"' else text[1:-1] for text in _STRING.findall(call)} - _WORDS
    code = _STRING.sub(" ", call)
    is_plain = bool(_PUNCTUATION.fullmatch(code)) and _WORDS.issuperset(re.findall(r"\b(?!\d+\b)\w+", code))
    return (
        is_plain and bool(strings) and all(text.strip() == patch or patch_in(text) == (None, patch) for text in strings)
    )
