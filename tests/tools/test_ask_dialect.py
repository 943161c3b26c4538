"""`ask`, through a real shim."""

import itertools

import pytest

OPTIONS = [{"id": "a", "label": "Alpha"}, {"id": "b", "label": "Beta"}]
CHOICE = {"options": OPTIONS, "other": {}}
MULTI = {"type": "multi_choice", **CHOICE}
SCHEMA = {
    "type": "object",
    "properties": {
        "mail": {"type": "string", "title": "Mail", "format": "email"},
        "tier": {
            "type": "string",
            "title": "Tier",
            "enum": ["s", "l"],
            "enumNames": ["Small", "Large"],
            "default": "s",
        },
        "seats": {"type": "integer", "title": "Seats", "minimum": 1, "maximum": 9},
        "ratio": {"type": "number", "title": "Ratio"},
        "trial": {"type": "boolean", "title": "Trial", "description": "For 30 days"},
    },
    "required": ["mail", "trial"],
}
BLOCKS = [
    {"type": "heading", "text": "H", "level": 1},
    {"type": "paragraph", "text": "P"},
    {"type": "markdown", "markdown": "**M**"},
    {"type": "callout", "variant": "warn", "text": "C"},
    {"type": "steps", "items": ["one", "two"]},
    {"type": "option_card", "id": "x", "title": "X", "description": "D", "meta": "M"},
    {"type": "table", "headers": ["a", "b"], "rows": [["1", ""]]},
    {"type": "divider"},
    {"type": "diff", "diff": "-a\n+b", "path": "f.py"},
    {
        "type": "tree",
        "layout": "list",
        "root": {"title": "R", "note": "N", "meta": "M", "status": "done", "children": []},
    },
]
numbers = itertools.count()


@pytest.fixture(scope="module")
def shim(shared):
    return shared.shim("--tools", "ask")


def begin(shared, shim, **arguments):
    """The call, the ask's id and its title."""
    title = f"Page {next(numbers)}"
    return shim.begin("ask", {"title": title, **arguments}), shared.waiting(title), title


def outcome(shim, call):
    result = shim.reply(call)["result"]
    assert not result["isError"]
    return result["structuredContent"], result["content"][0]["text"]


@pytest.mark.parametrize(
    ("spec", "answer", "structured", "text"),
    [
        (None, {"approved": True}, {"action": "approve"}, 'User approved "{title}".'),
        (
            {},
            {"approved": False, "note": "no"},
            {"action": "reject", "note": "no"},
            'User rejected "{title}". (note: no)',
        ),
        (CHOICE, {"selected": ["b"]}, {"action": "choose", "optionId": "b"}, 'User chose "Beta".'),
        (
            CHOICE,
            {"selected": ["a"], "note": "n"},
            {"action": "choose", "optionId": "a", "note": "n"},
            'User chose "Alpha". (note: n)',
        ),
        (
            CHOICE,
            {"freeText": "Gamma"},
            {"action": "choose", "optionId": "__other__", "otherText": "Gamma"},
            'User chose "Gamma" (custom "Other").',
        ),
        (MULTI, {"selected": ["a", "b"]}, {"action": "choose", "optionIds": ["a", "b"]}, "User selected: Alpha, Beta."),
        (
            MULTI,
            {"selected": ["a"], "freeText": "Gamma"},
            {"action": "choose", "optionIds": ["a"], "otherText": "Gamma"},
            "User selected: Alpha, Gamma.",
        ),
        (MULTI, {}, {"action": "choose", "optionIds": []}, "User selected: (none)."),
        ({"type": "text"}, {"freeText": "x" * 5000}, {"action": "submit", "value": "x" * 5000}, None),
        ({"multiline": False}, {"freeText": "hi"}, {"action": "submit", "value": "hi"}, 'User provided text: "hi".'),
        ({"type": "text"}, {}, {"action": "submit", "value": ""}, 'User provided text: "".'),
    ],
    ids=range(11),
)
def test_each_result(shared, shim, spec, answer, structured, text):
    call, ask_id, title = begin(shared, shim, input=spec)
    shared.answer(ask_id, **answer)
    expected = text.format(title=title) if text else f'User provided text: "{answer["freeText"]}".'
    assert outcome(shim, call) == (structured, expected)


def test_a_typed_form_is_checked_on_the_server(shared, shim):
    call, ask_id, _ = begin(shared, shim, input={"schema": SCHEMA})
    good = {"mail": {"freeText": "a@example.com"}, "tier": {"selected": ["l"]}, "seats": {"value": 2}}
    good["trial"] = {"value": False}

    def submit(answers):
        body = {"answers": [{"id": key, **answer} for key, answer in answers.items()]}
        return shared.owner("POST", f"/api/v1/asks/{ask_id}/answer", body).status

    bad = [("mail", {"freeText": "a"}), ("tier", {"freeText": "xl"}), ("seats", {"value": 1.5}), ("trial", {})]
    assert [submit(good | {key: answer}) for key, answer in bad] == [400] * 4
    assert submit(good) == 200
    assert outcome(shim, call) == (
        {"action": "submit", "values": {"mail": "a@example.com", "tier": "l", "seats": 2, "trial": False}},
        "User submitted form: mail=a@example.com, tier=l, seats=2, trial=false.",
    )


def test_a_form_of_one_field_is_still_a_form(shared, shim):
    call, ask_id, _ = begin(shared, shim, input={"schema": {"properties": {"q1": {"type": "string"}}}})
    shared.answer(ask_id, freeText="a")
    assert outcome(shim, call)[0] == {"action": "submit", "values": {"q1": "a"}}


@pytest.mark.parametrize(
    ("spec", "refused", "accepted"),
    [
        ({"noteRequired": "on_reject"}, {"approved": False}, {"approved": True}),
        ({"noteRequired": "always"}, {"approved": True}, {"approved": True, "note": "ok"}),
        ({"options": OPTIONS}, {"freeText": "no Other"}, {"selected": ["a"]}),
        (MULTI | {"min": 2, "max": 2}, {"selected": ["a", "b"], "freeText": "c"}, {"selected": ["a"], "freeText": "c"}),
        ({"minLength": 2, "maxLength": 3}, {"freeText": "abcd"}, {"freeText": "ab"}),
        ({"minLength": 1}, {}, {"freeText": "a"}),
    ],
)
def test_an_inputs_rules_hold(shared, shim, spec, refused, accepted):
    _, ask_id, _ = begin(shared, shim, input=spec)
    assert shared.owner("POST", f"/api/v1/asks/{ask_id}/answer", {"answers": [{"id": "q1", **refused}]}).status == 400
    shared.answer(ask_id, **accepted)


@pytest.mark.parametrize(
    ("spec", "kinds"),
    [
        ({"type": "text", "options": OPTIONS}, ["text"]),
        ({"schema": SCHEMA, "options": OPTIONS}, ["text", "choice", "number", "number", "boolean"]),
        ({"options": OPTIONS, "placeholder": "p", "min": 2}, ["choice"]),
        *[({name: value}, ["text"]) for name, value in [("placeholder", "p"), ("minLength", 0), ("submitLabel", "Go")]],
        ({"max_length": 5}, ["text"]),
        ({"approveLabel": "Ship", "options": [], "schema": None}, ["approve"]),
    ],
)
def test_the_input_type_is_inferred_in_order(shared, shim, spec, kinds):
    _, ask_id, _ = begin(shared, shim, input=spec)
    assert [question["kind"] for question in shared.details(ask_id)["questions"]] == kinds


def test_all_ten_blocks_and_the_display_options_are_kept(shared, shim):
    display = {"density": "compact", "allowCancel": False, "locale": "ja"}
    _, ask_id, _ = begin(shared, shim, subtitle="S", blocks=BLOCKS, options=display)
    details = shared.details(ask_id)
    form = details["form"]
    assert form["blocks"] == BLOCKS
    assert (form["subtitle"], form["density"], form["allowDecline"], form["locale"]) == ("S", "compact", False, "ja")
    assert details["deadline"]


def test_the_decline_command_honours_allow_cancel(shared, shim):
    _, ask_id, _ = begin(shared, shim, options={"allowCancel": False})
    refused = shared.run("decline", ask_id)
    assert (refused.returncode, "cannot be declined" in refused.stderr) == (2, True)
    assert shared.owner("POST", f"/api/v1/asks/{ask_id}/decline").status == 400
    assert shared.details(ask_id)["status"] == "open"
    assert shared.run("cancel", ask_id).returncode == 0


def test_a_card_becomes_its_option_and_the_summary_keeps_the_label(shared, shim):
    cards = [{"type": "option_card", "id": name, "title": f"Card {name}", "meta": "$5"} for name in ("a", "z")]
    call, ask_id, _ = begin(shared, shim, blocks=cards, input=CHOICE)
    form = shared.details(ask_id)["form"]
    assert [block["id"] for block in form["blocks"]] == ["z"]
    assert [(option["title"], option["meta"]) for option in form["questions"][0]["options"]] == [
        ("Card a", "$5"),
        (None, None),
    ]
    shared.answer(ask_id, selected=["a"])
    assert outcome(shim, call)[1] == 'User chose "Alpha".'


def test_no_answer_is_cancel_or_timeout_and_no_error(shared, shim):
    call, ask_id, _ = begin(shared, shim)
    shared.owner("POST", f"/api/v1/asks/{ask_id}/cancel")
    assert outcome(shim, call)[0] == {"action": "cancel"}
    call, ask_id, _ = begin(shared, shim)
    shared.owner("POST", f"/api/v1/asks/{ask_id}/decline", {"reason": "Ask Ops"})
    structured, text = outcome(shim, call)
    assert structured == {"action": "cancel", "reason": "Ask Ops"}
    assert "unanswered" in text and "Ask Ops" in text
    hasty = shared.shim("--tools=ask", "--timeout-ms=1000")
    structured, text = outcome(hasty, hasty.begin("ask", {"title": "In time?"}))
    assert structured == {"action": "timeout"}
    assert "unanswered" in text


def test_after_open_ask_status_speaks_the_dialect(shared):
    shim = shared.shim("--tools=ask", "--wait-budget=0")
    opened = shim.call("ask", {"title": "Later?"})
    assert opened["status"] == "open"
    shared.answer(opened["id"], approved=True)
    assert shim.call("ask_status", {"id": opened["id"]}) == {"action": "approve"}


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ({"title": None}, "title"),
        ({"blocks": [{"type": "video"}]}, "blocks.0.type"),
        ({"blocks": [{"type": "heading"}]}, "blocks.0.text"),
        ({"blocks": [{"type": "heading", "text": "H", "level": 4}]}, "blocks.0.level"),
        ({"blocks": [{"type": "table", "headers": ["a"], "rows": [["1", "2"]]}]}, "blocks.0.rows.0"),
        ({"blocks": [{"type": "tree", "root": {"title": "R", "children": [{}]}}]}, "blocks.0.root.children.0.title"),
        ({"blocks": '[{"type": '}, "blocks"),
        ({"input": {"type": "single_choice"}}, "input.options"),
        ({"input": {"options": [{"id": "__other__", "label": "O"}]}}, "input.options.0.id"),
        ({"input": MULTI | {"min": 4}}, "input.min"),
        ({"input": {"minLength": 3, "maxLength": 2}}, "input.minLength"),
        ({"input": {"type": "form"}}, "input.schema"),
        ({"input": {"schema": SCHEMA | {"required": ["x"]}}}, "input.schema.required.0"),
        ({"input": {"schema": {"properties": {"k": {"type": "array"}}}}}, "input.schema.properties.k.type"),
        ({"options": {"density": "tight"}}, "options.density"),
        ({"template": "nope"}, "template"),
    ],
)
def test_bad_arguments_name_their_path(shim, arguments, path):
    assert shim.refusal("ask", {"title": "T"} | arguments).startswith(f"Invalid ask arguments: {path}: ")


def test_the_usual_slips_are_repaired_here_too(shared, shim):
    blocks = '[{"type": "Table", "headers": ["n"], "rows": [[1], [null]], "text": ""}, "plain"]'
    _, ask_id, _ = begin(shared, shim, blocks=blocks, input='{"options": ["A"], "other": true}', template="")
    form = shared.details(ask_id)["form"]
    assert form["blocks"] == [
        {"type": "table", "headers": ["n"], "rows": [["1"], [""]]},
        {"type": "paragraph", "text": "plain"},
    ]
    assert form["questions"][0]["allowOther"] is True
