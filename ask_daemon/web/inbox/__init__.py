"""The browser inbox: one public shell, and the private fragments and socket that fill it."""

from ask_daemon.web.inbox import agents, answering, asks, history, live, rules, settings, shell
from ask_daemon.web.inbox.live import attach
from ask_daemon.web.routes import Routes

__all__ = ["attach", "routes"]

routes = Routes(
    [
        *shell.routes,
        *asks.routes,
        *agents.routes,
        *answering.routes,
        *history.routes,
        *rules.routes,
        *settings.routes,
        *live.routes,
    ]
)
