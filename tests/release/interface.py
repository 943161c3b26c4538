"""What an installation offers to other programs, as a set of facts. A later version may only add to it."""

import json
import re
from pathlib import Path

from tests.support.waiting import PATIENCE

TOOLSETS = ("core", "gemini", "ask", "plus", "people", "prompt", "forms", "all")


def output_of(askd, program, *arguments):
    child = askd.spawn(askd.programs / program, *arguments, encoding="utf-8")
    printed = child.communicate(timeout=PATIENCE)[0]
    assert child.returncode == 0, (program, arguments)
    return printed


def schema_facts(subject, schema):
    yield subject
    types = schema.get("type", [])
    yield from (f"{subject} can be {name}" for name in ([types] if isinstance(types, str) else types))
    yield from (f"{subject} can be {json.dumps(value)}" for value in schema.get("enum", ()))
    for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from schema_facts(subject, choice)
    if "items" in schema:
        yield from schema_facts(f"{subject}[]", schema["items"])
    for name, inner in schema.get("properties", {}).items():
        yield from schema_facts(f"{subject}.{name}", inner)
        if subject.startswith("argument") and name not in schema.get("required", ()):
            yield f"{subject}.{name} is optional"


def facts(askd):
    found = set(output_of(askd, "python", Path(__file__).with_name("introspect.py")).splitlines())
    for toolset in TOOLSETS:
        for tool in askd.shim("--tools", toolset).tools():
            found.add(f"toolset {toolset} has {tool['name']}")
            found.update(schema_facts(f"argument {tool['name']}", tool["inputSchema"]))
            if "outputSchema" in tool:
                found.update(schema_facts(f"result {tool['name']}", tool["outputSchema"]))
    found.update(f"setting {key}" for key in json.loads(output_of(askd, "askd", "config", "--json")))
    for flag, value in re.findall(r"(?m)^  (--[\w-]+)( [A-Z]+)?", output_of(askd, "askd-mcp", "--help")):
        found.add(f"command askd-mcp {flag} {'has a value' if value else 'is a switch'}")
    for module in ("ask_daemon.cli", "ask_shim"):
        if output_of(askd, "python", "-P", "-m", module, "--version").startswith("askd "):
            found.add(f"program python -m {module}")
    return found
