"""A token for one remote agent, and the scope in which its asks, agents and rules are kept."""

import hashlib

from ask_daemon.model.base import Value


class NamedToken(Value):
    id: str  # so that a later token of the same name inherits nothing
    name: str
    secret: str
    created_at: float

    @property
    def scope(self) -> str:
        return f"token:{self.id}:{self.name}"


def digest_of(secret: str) -> str:
    """What a secret is looked up by, so that neither the database nor a lookup's timing gives it away."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def token_name_in(scope: str) -> str | None:
    return scope.split(":", 2)[2] if scope.startswith("token:") else None


def may_see(scope: str, asked_in: str) -> bool:
    """A named token sees only its own asks, and no other agent sees those."""
    return scope in ("owner", asked_in) or not (token_name_in(scope) or token_name_in(asked_in))
