"""The Slack app that a person makes for askd. Showing it needs no SDK."""

import json
from urllib.parse import quote

COMMAND = "/askd"  # Slack keeps /away for itself, so the commands are words after this one
SCOPES = ("chat:write", "commands", "files:read", "files:write", "im:history", "users:read")

MANIFEST = {
    "display_information": {"name": "askd", "description": "Answer your AI agents"},
    "features": {
        "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        "bot_user": {"display_name": "askd"},
        "slash_commands": [{"command": COMMAND, "description": "Your agents", "usage_hint": "agents | away | back"}],
    },
    "oauth_config": {"scopes": {"bot": SCOPES}},
    "settings": {
        "event_subscriptions": {"bot_events": ["message.im"]},
        "interactivity": {"is_enabled": True},
        "socket_mode_enabled": True,
    },
}

MANIFEST_TEXT = json.dumps(MANIFEST, indent=2)
CREATE_URL = "https://api.slack.com/apps?new_app=1&manifest_json=" + quote(json.dumps(MANIFEST, separators=(",", ":")))
