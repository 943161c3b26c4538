"""A program written against a release finds all that it used."""

import re

import pytest

from tests.release import interface
from tests.release.fixtures import RELEASES

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def test_the_tools_commands_settings_and_python_names_are_all_there(shared, release):
    released = set((release / "interface.txt").read_text("utf-8").splitlines())
    assert sorted(released - interface.facts(shared)) == []


def examples(route):
    """Requests that it matches: one for each word, where a parameter allows only some."""
    if words := re.search(r"\{\w+:([\w|]+)\}", route):
        return [each for word in words[1].split("|") for each in examples(route.replace(words[0], word))]
    return [re.sub(r"\{[^}]*\}", "x", route)]


def test_the_routes_are_all_there(askd, release):
    def is_routed(request):
        reply = askd.http(*request.split())
        return reply.status != 405 and reply.json != unrouted.json

    askd.configure(authToken="needed")  # so that no request is carried out
    unrouted = askd.http("GET", "/no/such/route")
    assert unrouted.status == 404
    routes = (release / "routes.txt").read_text("utf-8").splitlines()
    assert [route for route in routes if not all(map(is_routed, examples(route)))] == []
