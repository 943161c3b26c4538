"""The terms of a new ask: its call's own, else its caller's, else the settings'."""

import secrets

from ask_daemon.config.settings import Settings
from ask_daemon.model.ask import Ask, Caller, Proposal
from ask_daemon.model.lifecycle import Status
from ask_daemon.render.headlines import headline
from ask_daemon.service.joining import Keys


def new_ask(proposal: Proposal, caller: Caller, keys: Keys, settings: Settings, now: float) -> Ask:
    timeout_ms = caller.timeout_ms if caller.timeout_ms is not None else settings.timeout_ms
    lifetime = proposal.timeout_seconds
    typing_grace = lifetime if caller.is_hook else None  # a hook's deadline is askd's choice, and not the model's
    if lifetime is None and timeout_ms is not None:
        lifetime = timeout_ms / 1000
    elif lifetime is None:
        lifetime = typing_grace = proposal.default_timeout_seconds
    surface = caller.surface or settings.surface

    return Ask(
        seq=0,
        id=secrets.token_hex(16),
        title=headline(proposal.form),
        question_count=len(proposal.form.questions),
        agent=caller.agent,
        status=Status.OPEN,
        created_at=now,
        deadline=now + lifetime if lifetime else None,
        settled_at=None,
        delivered_at=None,
        form=proposal.form.model_copy(update={"from_hook": caller.is_hook and not proposal.routing}),
        response=None,
        dialect=proposal.dialect,
        surface=proposal.default_surface if surface == "auto" else surface,
        auto_open=caller.auto_open,
        typing_grace=typing_grace,
        id_shared=caller.keeps_id,
        leased=caller.lease,
        call_key=caller.call_key,
        shim=caller.shim,
        shim_pid=caller.shim_pid,
        fingerprint=keys.fingerprint,
        routing=proposal.routing,
        takes_extras=proposal.takes_extras,
        can_reply=proposal.takes_extras and caller.can_reply,
        thread=(),
        credential=caller.credential,
        timeout_seconds=proposal.timeout_seconds,
    )
