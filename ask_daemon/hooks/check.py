"""A hook's reply to `askd doctor`: it goes to the daemon and back, and nothing is stored."""

import contextlib
import json

from ask_daemon.hooks.link import Link, Stopped
from ask_daemon.integrations.base import Origin
from ask_daemon.integrations.checking import CHECK_BODY, CHECK_CLIENT, CHECK_KEY, CHECK_ROUTE
from ask_daemon.model.errors import AskdError
from ask_shim import runtime
from ask_shim.connection import DaemonError
from ask_shim.places import Places


def reply(client: str, url: str | None, token: str | None) -> None:
    """Print the address of the daemon that answered."""
    places = Places()
    try:
        with contextlib.closing(Link(client, Origin(CHECK_CLIENT, None), url, token)) as link:
            link.request("POST", CHECK_ROUTE, CHECK_BODY)
    except Stopped:
        raise AskdError(f"It looks for a daemon in {places.runtime_folder}, and none is running there.") from None
    except DaemonError as error:
        raise AskdError(str(error)) from None
    local = runtime.read(places)
    print(json.dumps({CHECK_KEY: url or (local and local.url)}))
