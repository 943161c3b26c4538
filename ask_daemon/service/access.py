"""Who holds which credential: the two tokens, sign-in codes, and signed-in browsers."""

import hmac
import json
import secrets
import time
from enum import Enum
from pathlib import Path
from typing import Literal

from ask_daemon.config.settings import Settings
from ask_daemon.model.errors import Conflict, Invalid, StorageFailed, Unauthorized
from ask_daemon.model.events import AccessRevoked
from ask_daemon.model.tokens import digest_of
from ask_daemon.service.events import Events
from ask_daemon.service.named_tokens import NamedTokens
from ask_daemon.store.database import Database
from ask_shim import files

SIGN_IN_SECONDS = 120


class Credential(Enum):
    NONE = "none"
    AGENT = "agent"
    LOCAL_AGENT = "local agent"  # has read the runtime file, so runs on this machine under the owner's account
    OWNER = "owner"
    BROWSER = "browser"

    @property
    def is_owner(self) -> bool:
        return self in (Credential.OWNER, Credential.BROWSER)


def _new_token(prefix: str) -> str:
    return f"askd_{prefix}_{secrets.token_hex(24)}"


def _new_secrets() -> dict[str, str]:
    return {"agent": _new_token("agent"), "owner": _new_token("owner"), "key": secrets.token_hex(32)}


def link_key(token_file: Path) -> str | None:
    """What signs the links in mail, pushes and receipts, which a restored database needs."""
    return files.read_object(str(token_file)).get("key")


def set_link_key(token_file: Path, key: str) -> None:
    stored = _new_secrets() | files.read_object(str(token_file)) | {"key": key}
    files.write_private(str(token_file), json.dumps(stored).encode())


class Access:
    def __init__(self, database: Database, events: Events, token_file: Path, settings: Settings) -> None:
        self._database, self._token_file, self._settings = database, token_file, settings
        self._events = events
        self.named = NamedTokens(token_file.with_name("named-tokens.json"), events)
        self.local_token = _new_token("local")
        try:
            self._adopt(json.loads(token_file.read_bytes()))
        except FileNotFoundError:
            self._store(_new_secrets())
        except (ValueError, KeyError, TypeError, AttributeError):
            raise Invalid(f"{token_file} is damaged. Delete it, and askd will make new tokens.") from None

    def _store(self, stored: dict[str, str]) -> None:
        files.write_private(str(self._token_file), json.dumps(stored).encode())
        self._adopt(stored)

    def _adopt(self, stored: dict[str, str]) -> None:
        self._stored, self._key = stored, bytes.fromhex(stored["key"])
        self.agent_token = self._settings.auth_token or stored["agent"]
        self.owner_token = self._settings.admin_token or stored["owner"]
        if self.agent_token == self.owner_token:
            raise Invalid("The agent's token and the owner's must differ, or an agent could answer its own questions.")
        self._by_digest = {
            digest_of(self.agent_token): Credential.AGENT,
            digest_of(self.local_token): Credential.LOCAL_AGENT,
            digest_of(self.owner_token): Credential.OWNER,
        }

    def rotate(self, role: Literal["agent", "owner"]) -> str:
        """A new token in place of the old. Whoever had the owner's could have signed a browser in, so those go too."""
        if self._settings.auth_token if role == "agent" else self._settings.admin_token:
            key = "authToken" if role == "agent" else "adminToken"
            raise Conflict(f"This token is set by {key}. Change that, then run `askd stop`.")
        try:
            self._store(self._stored | {role: _new_token(role)})
        except OSError as error:
            raise StorageFailed(f"Cannot write {self._token_file}: {error.strerror}.") from error
        if role == "owner":
            self.sign_out_browsers()
        self._events.notify(AccessRevoked())
        return self._stored[role]

    def identify(self, token: str) -> Credential:
        digest = digest_of(token)
        if credential := self._by_digest.get(digest):
            return credential
        if self.named.identify(token):
            return Credential.AGENT
        known = self._database.row("SELECT 1 FROM browsers WHERE digest = ?", digest)
        return Credential.BROWSER if known else Credential.NONE

    def sign(self, purpose: str, text: str) -> str:
        """A value that only this daemon can work out, the same after a restart."""
        return hmac.new(self._key, f"{purpose}:{text}".encode(errors="replace"), "sha256").hexdigest()[:32]

    def sign_in_path(self, target: str) -> str:
        """A path that signs in one browser, once, and leads it to `target`."""
        code, now = secrets.token_hex(16), time.time()
        with self._database.transaction(durable=False, essential=True) as connection:
            connection.execute("DELETE FROM sign_in_codes WHERE expires_at < ?", (now,))
            connection.execute(
                "INSERT INTO sign_in_codes VALUES (?, ?, ?)", (digest_of(code), target, now + SIGN_IN_SECONDS)
            )
        return f"/signin/{code}"

    def redeem(self, code: str, user_agent: str) -> tuple[str, str]:
        """A browser's own token, and where the code leads."""
        with self._database.transaction(essential=True) as connection:
            row = connection.execute("SELECT * FROM sign_in_codes WHERE digest = ?", (digest_of(code),)).fetchone()
            if row is None or row["expires_at"] < time.time():
                raise Unauthorized("This sign-in link has been used or has expired. Run `askd open` for a new one.")
            connection.execute("DELETE FROM sign_in_codes WHERE digest = ?", (row["digest"],))
            return self.admit_browser(user_agent), row["target"]

    def admit_browser(self, user_agent: str) -> str:
        token = _new_token("browser")
        self._database.write("INSERT INTO browsers VALUES (?, ?, ?)", digest_of(token), user_agent[:300], time.time())
        return token

    def sign_out_browsers(self) -> int:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM sign_in_codes")
            self._events.publish(AccessRevoked())
            return connection.execute("DELETE FROM browsers").rowcount
