"""A daemon elsewhere. Its token is kept in a private file, since configs get shared and command lines are public."""

import contextlib
import json
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ask_daemon.install.launch import Launch
from ask_daemon.integrations.checking import CHECK_BODY, CHECK_CLIENT, CHECK_ROUTE
from ask_daemon.model.errors import AskdError, Invalid, Unauthorized
from ask_shim import files
from ask_shim.connection import Connection, Refused
from ask_shim.places import Places


def token_folder() -> str:
    return os.path.join(Places().runtime_folder, "remote")


def address(typed: str) -> str:
    """The daemon's address, which may have been copied from a client's config with /mcp at its end."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url := typed.strip().rstrip("/").removesuffix("/mcp"))
        origin = f"{parts.scheme}://{parts.netloc}"
        is_plain = parts.hostname and parts.port != 0 and not re.search(r"[\s@]", url) and url.lower() == origin.lower()
        if parts.scheme in ("http", "https") and is_plain:
            return origin
    raise Invalid("--url takes an address such as http://127.0.0.1:13391, with no path, name or password in it.")


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(default="", repr=False)

    @property
    def token_file(self) -> str:
        return os.path.join(token_folder(), re.sub(r"[^\w.]+", "-", self.url) + ".token")

    @property
    def options(self) -> dict[str, str]:
        """The same for the shim and for hooks."""
        return {"--url": self.url, "--token-file": self.token_file}

    def saved_token(self) -> str:
        with contextlib.suppress(OSError, ValueError), open(self.token_file, encoding="utf-8") as file:
            return file.read().strip()
        return ""

    def save(self) -> None:
        files.write_private(self.token_file, f"{self.token}\n".encode())

    def check(self) -> None:
        """That the daemon answers, can follow agents, and takes this token as an agent's."""
        if not re.fullmatch("[!-~]+", self.token):
            raise Unauthorized("A token is one word of ASCII characters. `askd token` prints it where the daemon runs.")
        with contextlib.closing(Connection(self.url, self.token)) as connection:
            try:
                agent = {"Askd-Agent": json.dumps({"name": CHECK_CLIENT, "session": CHECK_CLIENT})}
                connection.request("POST", CHECK_ROUTE, CHECK_BODY, headers=agent)
            except Refused as error:
                if error.status == 401:
                    raise Unauthorized(
                        f"{self.url} does not accept this token. `askd token` prints it where the daemon runs."
                    ) from None
                cause = "It is an older askd, so upgrade it." if error.status in (404, 405) else error
                raise AskdError(f"{self.url} cannot be used. {cause}") from None
            with contextlib.suppress(Refused):
                connection.request("GET", "/api/v1/presence")
                raise Invalid("This is the owner's token, with which an agent could answer for you. Use `askd token`.")


def for_hooks(launch: Launch) -> tuple[list[str], Remote | None]:
    """The flags that send hooks where the shim goes, and a token to save for them if only the entry has it."""
    if not (url := launch.option("--url")):
        return ["--home", home] if (home := launch.other_home()) and not Places().home else [], None
    if token_file := launch.option("--token-file"):
        return ["--url", url, "--token-file", token_file], None
    if token := launch.option("--token") or launch.option("--auth-token"):
        remote = Remote(url, token.strip())
        return ["--url", url, "--token-file", remote.token_file], remote
    return ["--url", url], None
