"""Doing without OpenSSL, which `hmac` would load, and giving it root certificates."""

import sys


def block() -> None:
    """It would be a quarter of a shim's memory. Loopback needs no TLS, and Python has a SHA-256 of its own."""
    try:
        __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256")
    except ImportError:  # some distributions build Python without it
        return
    sys.modules.update(dict.fromkeys(("ssl", "_hashlib")))  # type: ignore[arg-type]  # None blocks an import


def trust_the_system(platform: str = sys.platform) -> None:
    """python.org's build for macOS has no roots. Call it before importing aiohttp, which makes its context then."""
    if platform == "darwin":
        import truststore

        truststore.inject_into_ssl()
