"""Doing without OpenSSL, which `http.client` and `hmac` would load, and giving it root certificates."""

import sys
from importlib.util import find_spec


def block() -> None:
    """It would be a quarter of a shim's memory. Loopback needs no TLS, and Python has a SHA-256 of its own."""
    if find_spec("_sha2") or find_spec("_sha256"):  # some distributions build Python without it
        sys.modules.update(dict.fromkeys(("ssl", "_hashlib")))  # type: ignore[arg-type]  # None blocks an import


def trust_the_system(platform: str = sys.platform) -> None:
    """python.org's build for macOS has no roots, and Windows fetches most only when it checks a certificate itself.

    Call it before importing aiohttp, which makes its TLS context then.
    """
    if platform in ("darwin", "win32"):
        import truststore

        truststore.inject_into_ssl()
