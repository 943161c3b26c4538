"""Calls as the hook sees them on a real disk, and as the rules read them."""

from ask_daemon.hooks.files import permission_request
from ask_daemon.integrations.base import ToolCall
from ask_daemon.model.action import PermissionRequest
from ask_daemon.model.rules import offers
from ask_daemon.model.rules.need import NoRule
from ask_daemon.model.rules.reading import needs_of


def request_for(root, given, tool="Bash", cwd=None):
    given = {"command": given} if isinstance(given, str) else given
    return PermissionRequest.model_validate(permission_request(ToolCall(tool, given), str(cwd or root), root))


def needs(root, given, tool="Bash", cwd=None):
    request = request_for(root, given, tool, cwd)
    return needs_of(request.action, request.checkout)


def typed(root, *patterns):
    """Shell rules, each made at the root from a call of its own words."""
    return [rule for pattern in patterns for rule in offers.typed(pattern, needs(root, pattern.removesuffix(" *")))]


def offered(root, given, tool="Bash", cwd=None):
    return offers.offered(needs(root, given, tool, cwd))


def covers(rules, root, given, tool="Bash", cwd=None):
    try:
        return all(any(rule.covers(need) for rule in rules) for need in needs(root, given, tool, cwd))
    except NoRule:
        return False
