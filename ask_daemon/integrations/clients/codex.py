"""Codex."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from ask_daemon.integrations.base import (
    HOURS,
    OWNER_TOOLS,
    Accepts,
    CallEnded,
    Hook,
    Hooks,
    Integration,
    Json,
    Listener,
    Origin,
    Prompt,
    Report,
    Setting,
    Timeout,
    ToolCall,
    WaitBudget,
    text_in,
)
from ask_daemon.integrations.calls import PATCH_TOOL
from ask_daemon.integrations.codex_turns import InputWatch, is_review, is_side_chat, last_message, task_name
from ask_daemon.integrations.folders import from_variable
from ask_daemon.integrations.prompts import (
    ASYNC,
    REPORT_SECONDS,
    WAITING,
    hook_output,
    read_call_end,
    read_permission_request,
)

_OVERTAKEN = (
    "This did not run: the user wrote to you while it waited for approval. Call it again if it is still wanted."
)


def _folder(project: Path | None) -> Path:
    return project / ".codex" if project else from_variable("CODEX_HOME", Path.home() / ".codex")


def _read_questions(event: Json) -> Prompt | None:
    from ask_daemon.integrations.codex_questions import read

    return read(event, InputWatch(event, _folder(None)).has_input)


def _read_permission_request(event: Json) -> Prompt | None:
    if not (prompt := read_permission_request(event)):
        return None
    prompt, given = prompt._replace(hides_own_prompt=True), event["tool_input"]
    if event.get("agent_id"):
        prompt = prompt._replace(subagent=task_name(event) or prompt.subagent)
    else:
        # They may have said no, and the model goes on without this call. Left open, a later rule could still run it.
        refusal = hook_output(event, {"decision": {"behavior": "deny", "message": _OVERTAKEN}})
        prompt = prompt._replace(settled_in_client=InputWatch(event, _folder(None)).has_input, if_settled=refusal)
    if not isinstance(given, dict):
        return prompt
    call = prompt.subject
    assert isinstance(call, ToolCall)
    if event["tool_name"] == PATCH_TOOL:
        from ask_daemon.integrations.codex_patches import applies_in_cwd

        return prompt._replace(subject=call._replace(is_in_cwd=applies_in_cwd(event)))
    if event["tool_name"] == "Bash":
        # It calls every shell so. It sends no sandbox flag, but a description is its reason for leaving the sandbox.
        shell = "PowerShell" if sys.platform == "win32" else "Bash"
        return prompt._replace(subject=call._replace(tool=shell, leaves_sandbox=bool(given.get("description"))))
    return prompt


def _read_followed_request(event: Json) -> Prompt | None:
    """Where the hooks that hear of the call's end, and of the turn's, are installed too."""
    prompt = _read_permission_request(event)
    return prompt._replace(accepts=Accepts(note=True), reports_waiting=not event.get("agent_id")) if prompt else None


def _read_call_end(event: Json) -> CallEnded:
    return read_call_end(event)._replace(report=None if event.get("agent_id") else Report("working"))


def _origin(event: Json) -> Origin:
    """The hook's variables are those of whichever terminal started the server."""
    return Origin(text_in(event, "session_id"), os.getppid())


def _read_submission(event: Json) -> Report | None:
    return None if event.get("agent_id") or is_review(event) else Report("working", prompt=text_in(event, "prompt"))


def _read_stop(event: Json) -> Report | None:
    return None if event.get("agent_id") else Report("idle", last_message(event), finished=True)


def _read_interrupt(event: Json) -> Report | None:
    from ask_daemon.integrations.codex_session import note_interruption

    if event.get("agent_id"):
        return None
    note_interruption(str(event.get("session_id")))
    return Report("idle")


def _listening(name: str, read: Callable[[Json], Report | None]) -> tuple[Hook, Hook]:
    """The hook that reports this event and then listens, and one that only reports it."""

    def read_and_listen(event: Json) -> Listener | Report | None:
        from ask_daemon.integrations.codex_session import interface_of, queue, was_typed
        from ask_daemon.integrations.codex_watch import SessionWatch

        if not (report := read(event)) or not (session := text_in(event, "session_id")):
            return None
        is_typed = name == "UserPromptSubmit" and was_typed(session)
        # With no terminal, `codex queue` would start a turn that nobody watches.
        if not (interface := interface_of(event, was_typed=is_typed)):
            return report._replace(takes_messages=False)
        if not interface.is_alive():  # its server finishes the turn, as after "Run in background"
            return report._replace(state="ended")
        return Listener(
            lambda text: queue(session, text),
            report._replace(takes_messages=True, alone=is_typed and interface.is_certain and not is_side_chat(event)),
            when_idle=True,
            watch=SessionWatch(event, interface, _folder(None)).changes,
            origin=Origin(session, os.getppid(), interface.environ(), interface.pid),
        )

    return Hook(name, read_and_listen, role="listen", options=ASYNC), Hook(name, read, is_written=False)


# Its models call tools from a script, which goes back to the model unfinished after 30 s. That clock stops for Codex's
# own prompt, but not for a hook or an MCP call, so the model would poll all the while, or end its turn and never hear.
_SCRIPTS, _SCRIPT_WAIT = ("features", "code_mode"), "default_exec_yield_time_ms"


def _knows_script_wait() -> bool:
    import shutil
    import subprocess
    import tempfile

    if not (program := shutil.which("codex")):
        return False
    command = [program, "-c", f"{'.'.join(_SCRIPTS)}.{_SCRIPT_WAIT}=1", "features", "list"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:  # it writes there, even for this
        try:
            environ = os.environ | {"CODEX_HOME": home}
            done = subprocess.run(command, env=environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
        except (OSError, subprocess.TimeoutExpired):
            return False
    return done.returncode == 0 and b"code_mode" in done.stdout


_LONGEST_AT_AN_END = 3  # seconds; Codex warns of a longer timeout for these events
_HOOKS = (
    Hook("PreToolUse", _read_questions, "^(request_user_input(_async)?|send_message_to_user_async)$", options=WAITING),
    Hook("PermissionRequest", _read_followed_request, role="ask", options=WAITING),
    Hook("PermissionRequest", _read_permission_request, is_written=False),
    Hook("PostToolUse", _read_call_end, timeout=REPORT_SECONDS),
    *_listening("UserPromptSubmit", _read_submission),
    *_listening("Stop", _read_stop),
    Hook("Interrupt", _read_interrupt, timeout=_LONGEST_AT_AN_END, options=ASYNC),
    Hook("SessionEnd", lambda event: Report("ended"), timeout=_LONGEST_AT_AN_END),
)

CLIENT = Integration(
    "codex",
    "Codex",
    ("codex",),
    lambda project: _folder(project) / "config.toml",
    mcp_name="codex-mcp-client",
    wait_budget=WaitBudget(280, 280),
    timeout=Timeout("tool_timeout_sec", 1, 300),
    servers_key="mcp_servers",
    drops_late_results=True,
    is_deaf_if_interrupted=True,
    # Without `required`, the first turn does not wait for the server.
    defaults={
        "required": True,
        "startup_timeout_sec": 60,
        "tools": {tool: {"approval_mode": "approve"} for tool in OWNER_TOOLS},
    },
    hooks=Hooks(
        lambda project: _folder(project) / "hooks.json",
        _HOOKS,
        origin=_origin,
        needs_trust=True,
        setting=Setting(_SCRIPTS, {_SCRIPT_WAIT: 12 * HOURS * 1000}, _knows_script_wait),
        note=(
            "It skips a hook until you trust it: start Codex, run /hooks, and trust askd's. "
            "Do so again whenever its command changes."
        ),
    ),
    note="It now waits for askd when it starts, so run `askd uninstall` before you remove askd.",
    project_note="It reads a project's config only once you trust the project.",
)
