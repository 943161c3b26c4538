"""The process that a client runs as its hook. It loads no library, since the client waits for it."""
