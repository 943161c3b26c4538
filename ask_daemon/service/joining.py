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
REMEMBERED_SHIMS = 10_000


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
        self._connected: dict[str, float] = {}  # when each shim started
        self._gone: dict[str, float] = {}  # when each shim left, oldest first

    def shim_connected(self, shim: str, started_at: float) -> None:
        self._gone.pop(shim, None)
        self._connected[shim] = started_at

    def shim_left(self, shim: str, now: float) -> None:
        self._connected.pop(shim, None)
        self._gone[shim] = now
        if len(self._gone) > REMEMBERED_SHIMS:
            del self._gone[next(iter(self._gone))]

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
        if ask.agent.branch != caller.agent.branch:
            return False
        if caller.shim is not None and ask.shim == caller.shim:
            return True
        may_yet_replay = ask.created_at < self._started_at and now - self._started_at < REPLAY_SECONDS
        if ask.status is Status.OPEN:
            return not (may_yet_replay and ask.shim not in self._shims_heard and is_running(ask.shim_pid))
        # Any answer can be consent, so none passes to a second agent, and a plain yes or no not even to a restart.
        if any(answer.approved or isinstance(answer.value, bool) for _, answer in ask.answered):
            return False
        is_remote = ask.shim_pid is None  # so only its silence shows that it has gone
        return not (may_yet_replay and is_remote) and self._is_restart(ask, caller)

    def _is_restart(self, ask: Ask, caller: Caller) -> bool:
        """Whether the caller's shim started after the asker's had gone."""
        if ask.shim is None or ask.shim in self._connected or is_running(ask.shim_pid):
            return False
        # One that left unseen did so before this daemon started, which the caller's shim may have had to wait for.
        gone_at = self._gone.get(ask.shim, max(ask.created_at, self._started_at - REPLAY_SECONDS))
        return caller.shim in self._connected and self._connected[caller.shim] >= gone_at


def is_running(pid: int | None) -> bool:
    try:
        return pid is not None and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
