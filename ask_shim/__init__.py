"""The stdio shim: a relay between one MCP client and the shared daemon."""

__version__ = "0.2.0"
