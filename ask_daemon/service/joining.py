"""When a call continues an earlier ask instead of making a new one."""

import hashlib
import json
from collections.abc import Container
from dataclasses import dataclass

import psutil

from ask_daemon.model.ask import Ask, Caller, Proposal
from ask_daemon.model.errors import Conflict
from ask_daemon.model.lifecycle import Status
from ask_daemon.store.asks import AskTable

COLLECT_SECONDS = 600
IDEMPOTENCY_SECONDS = 24 * 3600
REPLAY_SECONDS = 15  # how long after a restart the shims that outlived it have to claim their calls


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Keys:
    fingerprint: str
    call_key: str | None
    rejoin_key: str | None
    idempotency_key: str | None

    @classmethod
    def of(cls, proposal: Proposal, caller: Caller) -> "Keys":
        agent = caller.agent
        # Without defaults, so that a release which adds a field to forms leaves every fingerprint as it was.
        content = (part.model_dump_json(exclude_defaults=True) for part in (proposal.form, proposal.routing) if part)
        fingerprint = _digest(proposal.dialect, *content)
        scope = (caller.credential, agent.path or agent.project)
        explicit = proposal.idempotency_key if agent.verified else None
        implicit = agent.verified and caller.may_rejoin and not explicit
        return cls(
            fingerprint=fingerprint,
            call_key=caller.call_key,
            rejoin_key=_digest(scope, agent.name, fingerprint) if implicit else None,
            idempotency_key=_digest(scope, explicit) if explicit else None,
        )


class Joining:
    def __init__(self, table: AskTable, waited_for: Container[str], started_at: float) -> None:
        self._table = table
        self._waited_for = waited_for
        self._started_at = started_at
        self._shims_heard: set[str] = set()

    def heard_from(self, shim: str, now: float) -> None:
        """A shim has replayed all that it had, so those of its asks with no waiter really have none."""
        if now - self._started_at < REPLAY_SECONDS:
            self._shims_heard.add(shim)

    def find(self, keys: Keys, caller: Caller, now: float) -> tuple[Ask, bool] | None:
        """The ask that this call continues, and whether its result counts as replayed."""
        if keys.call_key and (ask := self._table.by_call(keys.call_key)):
            return ask, False
        if keys.idempotency_key and (ask := self._table.by_idempotency_key(keys.idempotency_key)):
            if ask.delivered_at is not None and now - ask.delivered_at > IDEMPOTENCY_SECONDS:
                return None
            if ask.fingerprint != keys.fingerprint:
                raise Conflict("idempotencyKey: this key was used for different questions. Use a new key.")
            return ask, True
        if keys.rejoin_key:
            for ask_id in self._table.unclaimed_ids(keys.rejoin_key, now - COLLECT_SECONDS):
                ask = None if ask_id in self._waited_for else self._table.get(ask_id)
                if ask and self._may_take(ask, caller, now):
                    self._table.hand_over(ask, keys.call_key, caller.shim, caller.shim_pid)
                    return ask, ask.status is not Status.OPEN
        return None

    def _may_take(self, ask: Ask, caller: Caller, now: float) -> bool:
        if caller.shim is not None and ask.shim == caller.shim:
            return True
        if ask.response and ask.response.grants_approval:
            return False
        may_yet_replay = ask.created_at < self._started_at and now - self._started_at < REPLAY_SECONDS
        return not (may_yet_replay and ask.shim not in self._shims_heard and is_running(ask.shim_pid))


def is_running(pid: int | None) -> bool:
    try:
        return pid is not None and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
