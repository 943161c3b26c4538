"""The tokens that the owner has made for single agents. They are in a file, so a restored database revives none."""

import re
import secrets
import time
import unicodedata
from pathlib import Path

from pydantic import TypeAdapter

from ask_daemon.model.errors import Invalid, NotFound, StorageFailed
from ask_daemon.model.events import AccessRevoked, TokenRevoked
from ask_daemon.model.tokens import NamedToken, digest_of
from ask_daemon.service.events import Events
from ask_shim import files

_NAME = re.compile(r"\w[\w.-]{0,39}")
_TOKENS = TypeAdapter(list[NamedToken])


def _new_secret() -> str:
    return f"askd_agent_{secrets.token_hex(24)}"


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


class NamedTokens:
    def __init__(self, file: Path, events: Events) -> None:
        self._file, self._events = file, events
        try:
            self._adopt(_TOKENS.validate_json(file.read_bytes()))
        except FileNotFoundError:
            self._adopt([])
        except ValueError:
            raise Invalid(f"{file} is damaged. Delete it, and make the named tokens again.") from None

    def all(self) -> list[NamedToken]:
        return sorted(self._by_digest.values(), key=lambda token: token.name.casefold())

    def identify(self, secret: str) -> NamedToken | None:
        return self._by_digest.get(digest_of(secret))

    def ensure(self, name: str) -> NamedToken:
        """The token of this name, which is made if there is none."""
        if token := self._find(name):
            return token
        if not _NAME.fullmatch(name := _tidy(name)):
            raise Invalid("name: use up to 40 letters, digits, dots and hyphens, starting with a letter or a digit.")
        token = NamedToken(id=secrets.token_hex(8), name=name, secret=_new_secret(), created_at=time.time())
        self._store([*self.all(), token])
        return token

    def rotate(self, name: str) -> NamedToken:
        """A new secret, with the same asks and rules."""
        old = self._get(name)
        new = old.model_copy(update={"secret": _new_secret()})
        self._store([new if token is old else token for token in self.all()])
        self._events.notify(AccessRevoked())
        return new

    def revoke(self, name: str) -> NamedToken:
        revoked = self._get(name)
        self._store([token for token in self.all() if token is not revoked])
        self._events.notify(AccessRevoked())
        self._events.notify(TokenRevoked(revoked.scope))
        return revoked

    def _find(self, name: str) -> NamedToken | None:
        return next((token for token in self.all() if token.name.casefold() == _tidy(name).casefold()), None)

    def _get(self, name: str) -> NamedToken:
        if token := self._find(name):
            return token
        raise NotFound("There is no token of this name. `askd token --list` lists them.")

    def _store(self, tokens: list[NamedToken]) -> None:
        try:
            files.write_private(str(self._file), _TOKENS.dump_json(tokens))
        except OSError as error:
            raise StorageFailed(f"Cannot write {self._file}: {error.strerror}.") from error
        self._adopt(tokens)

    def _adopt(self, tokens: list[NamedToken]) -> None:
        self._by_digest = {digest_of(token.secret): token for token in tokens}
