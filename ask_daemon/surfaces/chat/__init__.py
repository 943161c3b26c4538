"""Asks and agents in a private chat. Everything is shared but the wire format, which is in `connectors`."""
