from hypothesis import example, given
from hypothesis import strategies as st

from ask_shim.options import parse, parse_pairs

WORDS = ["--tools", "--name", "--port", "--no-open", "--timeout", "--tools=all", "core", "a b", "", "-1"]


@given(st.lists(st.sampled_from(WORDS), max_size=4))
@example(["--name", "first", "--name", "second"])
def test_the_short_way_reads_flags_as_argparse_does(arguments):
    if (pairs := parse_pairs(arguments)) is not None:
        assert pairs == {key: value for key, value in parse(arguments).items() if value not in (None, False)}


def test_what_the_installer_writes_takes_the_short_way():
    assert parse_pairs(["--wait-budget", "43200", "--tools", "gemini"]) == {"waitBudget": "43200", "tools": "gemini"}
