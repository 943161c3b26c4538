"""Where an agent may have askd send things."""

import contextlib
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from ask_daemon.config.delivery import network_of
from ask_daemon.config.settings import Settings
from ask_daemon.model.errors import Invalid

LONGEST_URL = 4000
NOT_PUBLIC = "it leads to a loopback, private or link-local address. The owner can allow that in allowedDestinations."
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Older Pythons call the first three global. The last is Azure's host service, which only looks public.
_NEVER_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "2002::/16", "3fff::/20", "168.63.129.16/32")))


def check_url(url: str, settings: Settings) -> None:
    """Refuse what can be told from the URL alone. Its message does not quote the URL, which can be a secret."""
    host = host_of(url)
    if address := _literal(host):
        if not may_connect(host, str(address), settings):
            raise Invalid(NOT_PUBLIC)
        if address.version == 4 and str(address) != host:
            raise Invalid("its address must be written as four decimal numbers.")
    elif host.rpartition(".")[2] == "localhost" and not any(
        may_connect(host, loopback, settings) for loopback in ("127.0.0.1", "::1")
    ):
        raise Invalid(NOT_PUBLIC)


def host_of(url: str) -> str:
    """As the HTTP client reads it, since two parsers can find two hosts in one URL."""
    if len(url) > LONGEST_URL:
        raise Invalid(f"it may have at most {LONGEST_URL:,} characters.")
    with contextlib.suppress(ValueError, IndexError):  # yarl raises the latter for "http://[]@"
        parts = URL(url)
        if parts.scheme in ("http", "https") and parts.raw_host and parts.port and url.isprintable():
            return parts.raw_host.lower().removesuffix(".")
    raise Invalid("it must be a full http:// or https:// URL.")


def may_connect(host: str, address: str, settings: Settings) -> bool:
    """Whether a URL that names `host` may lead to `address`."""
    target = ip_address(address)
    if isinstance(target, IPv6Address) and target.ipv4_mapped:
        target = target.ipv4_mapped
    for entry in settings.allowed_destinations:
        if target in network if (network := network_of(entry)) else _ascii_name(entry) == host:
            return True
    return _is_public(target)


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:  # how an IPv6-only network reaches every IPv4 host, good and bad
        return _is_public(IPv4Address(address.packed[-4:]))
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _NEVER_PUBLIC)


def _literal(host: str) -> IPv4Address | IPv6Address | None:
    with contextlib.suppress(ValueError):
        return ip_address(host)
    with contextlib.suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))  # 2130706433, 0x7f.1, 0177.0.0.1
    return None


def _ascii_name(name: str) -> str | None:
    with contextlib.suppress(ValueError):
        return URL.build(host=name.lower().removesuffix(".")).raw_host
    return None
