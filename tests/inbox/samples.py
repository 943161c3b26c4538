"""Asks that the inbox's tests share."""

import contextlib

from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Agent, Caller, Proposal
from ask_daemon.model.form import Form
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.store.asks import AskTable
from ask_daemon.store.database import Database


def choice(text, *labels, **fields):
    options = [label if isinstance(label, dict) else {"label": label} for label in labels]
    return {"question": text, "options": options, **fields}


def asking(*questions, **fields):
    return {"questions": list(questions), **fields}


APPROVAL = asking({"question": "Deploy to production?", "kind": "approve"})
THREE_CHOICES = asking(
    choice("Which database?", "SQLite", {"label": "PostgreSQL", "recommended": True}, header="Database"),
    choice("Which cache?", {"label": "None", "recommended": True}, "Redis", header="Cache"),
    choice("Which region?", "US", "Asia", {"label": "EU", "recommended": True}, header="Region"),
)
SIX_KINDS = asking(
    choice("Which database?", "SQLite", "PostgreSQL"),
    choice("Which checks?", "Lint", "Types", "Tests", multiSelect=True),
    {"question": "What is it called?"},
    {"question": "How many seats?", "kind": "number", "minimum": 1, "maximum": 9, "integer": True},
    {"question": "Is it public?", "kind": "boolean"},
    {"question": "Ship it?", "kind": "approve"},
)
DIFF = """\
--- a/src/limits.py
+++ b/src/limits.py
@@ -7,3 +7,3 @@ def limits():
 # Per account
-SEATS = 5
+SEATS = int(os.environ.get("SEATS", 50))  # a line long enough to need wrapping on a narrow screen
 NAME = "basic"
"""
_LEAVES = [{"title": status.title(), "status": status} for status in ("done", "warn", "muted")]
_TREE = {"title": "Release", "children": [{"title": "Build", "status": "active", "note": "CI", "children": _LEAVES}]}
EVERYTHING = {
    "title": "Release 2.4",
    "subtitle": "Every block and every control",
    "layout": "page",
    "submitLabel": "Send it",
    "blocks": [
        {"type": "heading", "text": "The plan", "level": 3},
        {"type": "paragraph", "text": "Plain <b>text</b>\non two lines"},
        {"type": "markdown", "markdown": "# Code\n```python\ndef f(x):\n    return 'a' * 2  # twice\n```\n> Quoted"},
        *({"type": "callout", "variant": variant, "text": "Mind this"} for variant in ("info", "warn", "success")),
        {"type": "steps", "items": ["Build", "Test"]},
        {"type": "option_card", "id": "x", "title": "A card", "description": "With no option", "meta": "$5"},
        {"type": "table", "headers": ["", *(f"Column_{n}" for n in range(9))], "rows": [list("0123456789")]},
        {"type": "divider"},
        {"type": "diff", "diff": DIFF},
        {"type": "tree", "root": _TREE},
        {"type": "tree", "root": _TREE, "layout": "list"},
    ],
    "questions": [
        {
            "id": "layout",
            "kind": "choice",
            "text": "Which layout?",
            "header": "Layout",
            "allowOther": True,
            "options": [
                {"id": "a", "label": "Rows", "title": "In rows", "meta": "2 days", "preview": "```\n[==]\n[==]\n```"},
                {"id": "b", "label": "Grid", "recommended": True, "description": "Dense", "preview": "**Two** wide"},
            ],
        },
        {"id": "mail", "kind": "text", "text": "Contact", "format": "email", "help": "For the receipt"},
        {"id": "day", "kind": "text", "text": "Day", "format": "date", "required": False},
        {"id": "seats", "kind": "number", "text": "Seats", "default": 0, "minimum": 0},
        {"id": "public", "kind": "boolean", "text": "Public", "default": False, "required": False},
        {"id": "go", "kind": "approve", "text": "Go?", "approveLabel": "Ship", "noteRequired": "on_reject"},
    ],
}


def seed(askd, form, **proposal):
    """Store an ask that `ask_user` cannot express, before the daemon starts; its id."""
    with contextlib.closing(Database(askd.home / "askd.db")) as database:
        asks = Asks(AskTable(database), Events(database), Config(askd.home / "config.json", {}))
        caller = Caller(Agent(name="codex", project="billing", verified=False))
        return asks.open(Proposal(Form.model_validate(form), "ask_user", **proposal), caller)[0].id
