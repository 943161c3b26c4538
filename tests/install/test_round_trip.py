"""Installing and then uninstalling gives back the same bytes."""

import codecs
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ask_daemon.integrations import all_clients
from tests.install.test_editing import TOML_TABLES, typed

CLIENTS = all_clients()
THEIR_HOOK = {"hooks": [{"type": "command", "command": "lint"}]}


def objects(**members):
    return st.fixed_dictionaries({}, optional=members)


def lists(item):
    return st.sampled_from([None, [], [item]])


SERVERS = st.none() | objects(other=st.just({"command": "é"}))
CONFIGS = objects(
    mcpServers=SERVERS,
    mcp=SERVERS,
    hooks=st.none() | objects(PermissionRequest=lists(THEIR_HOOK), Stop=lists(THEIR_HOOK), Other=lists(THEIR_HOOK)),
    permissions=objects(allow=lists("Bash(ls)"), deny=lists("Bash(rm)")),
    permission=objects(bash=st.just("ask")),
    tools=objects(allowed=lists("read_file")),
)
TOML_STARTS = [
    "",
    "\n",
    'model = "m" # note\n',
    "[mcp_servers]\n",
    '[mcp_servers.one]\ncommand = "one"\n\n\n',
    'mcp_servers.one.command = "one"\n',
    "mcp_servers = {}\n",
    "mcp_servers = { } # askd = {}\n",
    "mcp_servers = { one = { command = 'one' } }\n",
    "'mcp_servers'={one={command='one'},two={command='}'}}\n",
]


def json_text(draw):
    value = draw(CONFIGS)
    layouts = [json.dumps(value, indent=indent) + "\n" for indent in (None, 2, 4, "\t")]
    layouts += [json.dumps(value, separators=",:"), typed(draw, value)]
    return draw(st.sampled_from([*layouts, "", " \n", "// nothing yet\n"]))


def toml_text(draw):
    return draw(st.sampled_from(TOML_STARTS)) + "".join(draw(st.lists(st.sampled_from(TOML_TABLES), unique=True)))


def saved(draw, text):
    text = text.removesuffix("\n") if draw(st.booleans()) else text
    text = text.replace("\n", "\r\n") if draw(st.booleans()) and "\r" not in text else text
    mark, encoding = draw(st.sampled_from([(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (b"\xff\xfe", "utf-16-le")]))
    return mark + text.encode(encoding)


def everything(machine):
    folders = {path for path in machine.home.rglob("*") if path.is_dir() and ".askd" not in path.parts}
    return machine.files(), folders


@settings(max_examples=40)
@given(st.data())
def test_whatever_the_files_were_like(machine, data):
    shutil.rmtree(machine.home)
    machine.home.mkdir()
    (notes := machine.project / "AGENTS.md").unlink(missing_ok=True)
    if data.draw(st.booleans()):
        notes.write_bytes(saved(data.draw, data.draw(st.sampled_from(["", "\n", "# Rules\n", "# Rules\n\n"]))))
    names = ["claude-code", "codex", "gemini", "opencode"]
    for client in map(CLIENTS.get, names):
        for path in (client.file(None), *([client.hooks.file(None)] if client.hooks else [])):
            if path.suffix != ".js" and data.draw(st.integers(0, 4)):
                machine.write(path, saved(data.draw, (toml_text if path.suffix == ".toml" else json_text)(data.draw)))
    original = everything(machine)
    if data.draw(st.booleans()):
        machine.change("install", *names)
    machine.change("install", *names, "--hooks", "--agents-md")
    if data.draw(st.booleans()):
        machine.change("uninstall", "--hooks")
    machine.change("uninstall", "--agents-md")
    assert everything(machine) == original


def test_an_empty_object_stays_although_the_client_rewrote_its_file(machine):
    path = machine.write(".claude.json", '{"mcpServers":{}}')
    machine.change("install", "claude")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"starts": 2}, indent=2))
    machine.change("uninstall")
    assert path.read_text() == json.dumps({"mcpServers": {}, "starts": 2}, indent=2)


@pytest.mark.parametrize("record", ["", "[]", '{"%s": 1}'])
def test_without_its_record_what_is_left_empty_goes(machine, record):
    path = machine.write(".cursor/mcp.json", '{"a": 1, "mcpServers": {}}')
    machine.change("install", "cursor")
    next(machine.home.glob(".askd/*/installed.json")).write_text(record.replace("%s", path.as_posix()))
    machine.change("uninstall")
    assert path.read_text() == '{"a": 1}'
