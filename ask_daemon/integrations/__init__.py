"""What askd knows about each client: one module in `clients/`, named after it, whose `CLIENT` describes it.

Every hook loads this package, so it imports nothing but the standard library and askd's own plain modules.
"""

import functools
import importlib
import re

from ask_daemon.integrations import clients
from ask_daemon.integrations.base import Integration, WaitBudget


def load(name: str) -> Integration | None:
    """The client with exactly this name. Only its own module is imported."""
    if not re.fullmatch("[a-z][a-z0-9-]*", name):
        return None
    module = f"{clients.__name__}.{name.replace('-', '_')}"
    try:
        client: Integration = importlib.import_module(module).CLIENT
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        return None
    return client


@functools.cache
def all_clients() -> dict[str, Integration]:
    import pkgutil

    loaded = (load(module.name.replace("_", "-")) for module in pkgutil.iter_modules(clients.__path__))
    return {client.name: client for client in loaded if client}


def find(name: str) -> Integration | None:
    """By a name that a person types, or the one that the client gives over MCP."""
    key = name.lower().replace(" ", "-").replace("_", "-")
    return next((each for each in all_clients().values() if key in (each.name, each.mcp_name, *each.aliases)), None)


def wait_budget(mcp_name: str, has_progress_token: bool) -> float:
    budgets = (client.wait_budget for client in all_clients().values() if client.mcp_name == mcp_name)
    budget = next(budgets, WaitBudget())
    return budget.with_progress if has_progress_token else budget.seconds
