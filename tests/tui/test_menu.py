"""Options at a plain prompt."""

import pytest

from ask_daemon.model.form import Option, Question
from ask_daemon.render.i18n import translator
from ask_daemon.tui.entry import Entry, InvalidEntry
from ask_daemon.tui.menu import Menu
from tests.tui.test_rendering import shown


def entry_with(labels):
    options = tuple(Option(id=label, label=label) for label in labels)
    return Entry(Question(id="q", kind="multi", text="?", options=options), translator("en"))


@pytest.mark.parametrize(
    ("line", "rows", "needs_no_review"),
    [("1 3", {0, 2}, True), ("EU west", {0}, True), ("a, b", {1}, True), ("Go, 8080", {3, 5}, True), ("2", {1}, False)],
)
def test_numbers_and_labels(line, rows, needs_no_review):
    entry = entry_with(["eu west", "a, b", "2", "Go", "GO", "8080"])
    Menu(entry).pick(line)
    assert (entry.picked, entry.touched) == (rows, needs_no_review)


@pytest.mark.parametrize("line", ["go", "G", "3", "1, x", ","])
def test_no_guessing(line):
    with pytest.raises(InvalidEntry, match="not one of the options"):
        Menu(entry_with(["Go", "GO"])).pick(line)


def test_pages_and_a_filter_keep_the_numbers():
    menu = Menu(entry_with([f"host-{number}" for number in range(1, 1001)]))
    assert "host-18\n   1-18/1000 · /more" in shown(menu.more())
    assert "19-36/1000" in shown(menu.more())
    assert "999 [ ] host-999\n   1-1/1" in shown(menu.find("999 HOST"))
    assert "No option matches." in shown(menu.find("none"))
