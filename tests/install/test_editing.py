"""Whatever the layout of a file, an edit changes what it names and keeps every comment."""

import copy
import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_daemon.config import jsonc
from ask_daemon.install.documents import Json, Toml

KEYS = st.sampled_from(["a", "b", "//", 'q"', "é", "}"])
SCALARS = st.sampled_from([None, True, 1, -2.5, "", "x, y]", "/* no */", "http://h", "\\"])
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3))
OBJECTS = st.dictionaries(KEYS, VALUES, min_size=1, max_size=4)
GAPS = st.sampled_from(["", "", " ", "\n  ", "\r\n\t", " \n\n", ' /* note, "} */ ', " // note ],\n"])
ENTRY = {"command": "C:\\Program Files\\é\\askd-mcp", "args": ["--x", '"'], "tools": {"t": {"mode": "approve"}}}


def typed(draw, value):
    """`value` as a person might have typed it."""
    if not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}{draw(GAPS)}:{draw(GAPS)}{typed(draw, inner)}" for key, inner in value.items()]
    else:
        items = [typed(draw, inner) for inner in value]
    body = ",".join(draw(GAPS) + item + draw(GAPS) for item in items) + "," * (bool(items) and draw(st.booleans()))
    return ("{%s}" if isinstance(value, dict) else "[%s]") % (body + draw(GAPS))


def paths_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in children:
        yield (*path, key)
        yield from paths_in(inner, (*path, key))


@given(OBJECTS, st.data())
def test_removing_takes_out_just_that(value, data):
    text = typed(data.draw, value)
    path = data.draw(st.sampled_from(list(paths_in(value))))
    parent = expected = copy.deepcopy(value)
    for key in path[:-1]:
        parent = parent[key]
    del parent[path[-1]]
    assert jsonc.loads(jsonc.remove(text, path), "f") == expected


@given(OBJECTS, st.data())
def test_adding_and_removing_keeps_the_data_and_the_comments(value, data):
    text = typed(data.draw, value | {"allow": ["theirs"]})
    document = Json(text, "f")
    document.set(("servers", "askd"), ENTRY)
    document.add(("allow",), "ours")
    assert jsonc.loads(document.text, "f") == value | {"servers": {"askd": ENTRY}, "allow": ["theirs", "ours"]}
    document.remove(("servers", "askd"))
    document.discard(("allow",), "ours".__eq__)
    assert document.text == text


@given(OBJECTS, st.sampled_from([2, 4, "\t"]), st.sampled_from(["\n", "\r\n"]))
def test_an_indented_file_stays_strict_json_and_comes_back_byte_for_byte(value, indent, newline):
    text = json.dumps(value, indent=indent).replace("\n", newline)
    document = Json(text, "f")
    document.set(("servers", "askd"), ENTRY)
    document.add(("p", "allow"), "one")
    document.add(("p", "allow"), "two")
    assert json.loads(document.text)["p"] == {"allow": ["one", "two"]}
    document.discard(("p", "allow"), bool)
    document.remove(("servers", "askd"))
    assert document.text == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"s":{"x":1}}', '{"s":{"x":1,"askd":{"a":[1,2]}}}'),
        ('{ "s": { "x": 1 } }\n', '{ "s": { "x": 1, "askd": {"a": [1, 2]} } }\n'),
        ('{"s": {}}', '{"s": {"askd": {"a": [1, 2]}}}'),
        ('{\n\t"s": {"x": 1,} // c \n}', '{\n\t"s": {"x": 1, "askd": {"a": [1, 2]},} // c \n}'),
        ('{\n\t"s": {}\n}', '{\n\t"s": {\n\t\t"askd": {\n\t\t\t"a": [\n\t\t\t\t1,\n\t\t\t\t2\n\t\t\t]\n\t\t}\n\t}\n}'),
    ],
)
def test_an_entry_takes_the_layout_of_its_neighbours(before, after):
    assert jsonc.assign(before, ("s", "askd"), {"a": [1, 2]}) == after


def test_a_repeated_key_is_removed_every_time():
    assert json.loads(jsonc.remove('{"a": 1, "b": 2, "a": 3}', ["a"])) == {"b": 2}


TOML_STARTS = ["", 'model = "m" # note\n', 'servers.dotted.command = "d"\n', 'text = """\n[servers.askd]\nx\n"""\n']
TOML_TABLES = [
    '[servers.one]\ncommand = "one"\n',
    "\n# note above\n[other]\nlist = [\n  1, # note inside\n]\n",
    "[servers.\"two words\".env]\nK = 'v'\n\n",
    "[[array]]\nwhen = 2020-01-01\n",
]


@given(st.sampled_from(TOML_STARTS), st.lists(st.sampled_from(TOML_TABLES), unique=True), st.booleans(), st.data())
def test_toml_keeps_its_comments_wherever_the_entry_is(start, tables, crlf, data):
    cut = data.draw(st.integers(0, len(tables)))
    head, tail = (
        part.replace("\n", "\r\n" if crlf else "\n") for part in (start + "".join(tables[:cut]), "".join(tables[cut:]))
    )
    document = Toml(head, "f")
    document.set(("servers", "askd"), ENTRY)
    document = Toml(document.text + tail, "f")
    changes = {"command": "/new", "env": {"A": "b"}, "timeout": 5}
    document.set(("servers", "askd"), changes)
    assert tomllib.loads(document.text)["servers"]["askd"] == ENTRY | changes
    document.remove(("servers", "askd"))
    assert "askd" not in tomllib.loads(document.text).get("servers", {})
    assert document.text.count("note") == (head + tail).count("note")


def test_toml_with_its_servers_in_one_line():
    document = Toml('servers = { one = { command = "one" } }\n', "f")
    document.set(("servers", "askd"), ENTRY)
    assert tomllib.loads(document.text)["servers"] == {"one": {"command": "one"}, "askd": ENTRY}
    document.remove(("servers", "askd"))
    assert tomllib.loads(document.text)["servers"] == {"one": {"command": "one"}}
