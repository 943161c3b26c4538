"""Choosing the port."""

import errno
import socket

from ask_daemon.config.settings import DEFAULT_PORT, Settings
from ask_daemon.model.errors import Conflict


def candidates(chosen: int | None, last: int | None, tab_is_waiting: bool) -> list[int]:
    """Ports to try in turn; 0 is any. The last one used is what open tabs will reconnect to."""
    if chosen:
        return [chosen]
    order = [last] if chosen == 0 else [last, DEFAULT_PORT] if tab_is_waiting else [DEFAULT_PORT, last]
    return [*dict.fromkeys(port for port in order if port), 0]


def listen(settings: Settings, ports: list[int]) -> tuple[socket.socket, list[int]]:
    """A listening socket, and the ports that were found taken on the way."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    both = settings.host == "::" and socket.has_dualstack_ipv6()
    taken: list[int] = []
    for port in ports:
        try:
            return socket.create_server((settings.host, port), family=family, backlog=1024, dualstack_ipv6=both), taken
        except OSError as error:
            # Windows refuses its reserved ranges with "access denied".
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise Conflict(f"Cannot listen on {settings.host}: {error.strerror}. Check the host setting.") from None
            taken.append(port)
        except (TypeError, ValueError):
            raise Conflict(f"Cannot listen on {settings.host!r}: it is not a host name or an address.") from None
    raise Conflict(f"Port {ports[0]} is already in use, or not allowed. Free it, or set another port.")


def local_url(host: str, port: int) -> str:
    """The address at which programs on this machine reach the daemon."""
    host = "127.0.0.1" if host in ("0.0.0.0", "::", "localhost") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
