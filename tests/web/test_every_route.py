"""Every route has a declared role, holds to it, and takes any input without failing."""

import asyncio
import re
import socket
from types import SimpleNamespace

import psutil
import pytest

from ask_daemon.config.sources import Config
from ask_daemon.daemon.assembly import assemble
from ask_daemon.service.access import Access
from ask_daemon.service.events import Events
from ask_daemon.store.database import Database
from ask_daemon.web.app import ROUTES, build_app
from ask_daemon.web.routes import Role
from ask_shim.places import Places
from tests.support.sandbox import ROOT, Sandbox
from tests.support.waiting import run_async

HALF_EMOJI = b'"\\ud83d"'
BODIES = [
    b"",
    b"\xff\xfe\x00",
    b"[" * 5000,
    b"null",
    b"q0=%ff&q0=1&decline=&=&%",
    *(
        b"{" + b",".join(b'"%s":%s' % (name, value) for name in names) + b"}"
        for value in (b"null", b"-1e308", b"9" * 400, HALF_EMOJI, b'"\\u0000"', b'[{"id":[]}]', b'{"a":{"b":[1]}}')
        for names in [
            b"id shim code token ask answers reason receipts wait picks texts at text spec title port method".split(),
            b"questions question options blocks input template timeout approvers resume_url".split(),
        ]
    ),
]
QUERIES = ["", "?wait=nan&limit=-1&cursor=x&status=%00&q=%22%ff&before=1e999&tools=%ff&age=inf&format=x&nonce=%ed%a0"]
PARAMETERS = ["%00%ff", "..%2f..%2fconfig", "9" * 300]
ENDS_THE_TEST = re.compile("/stop$|/rotate|/sign-out")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("router")

    async def build():
        config, database = Config(folder / "config.json", {}), Database(folder / "askd.db")
        events = Events(database)
        access = Access(database, events, folder / "tokens.json", config.current)
        runtime = SimpleNamespace(url="http://127.0.0.1:1", data=str(folder), version="0", overrides={})
        built = build_app(assemble(Places(), config, database, events, access, runtime))
        await asyncio.sleep(0)
        database.close()
        return built

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASKD_HOME", str(folder))
        return run_async(build())


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("target")) as sandbox:
        yield sandbox.start()


def fill(path, value):
    return re.sub(r"\{[^}]*\}", value, path)


def reaching(path, value):
    """A path that the route matches, where a parameter allows only some words."""
    return fill(re.sub(r"\{\w+:(\w+)\|[^}]*\}", r"\1", path), value)


def test_the_router_has_no_route_without_a_role(app):
    declared = {(route.method, fill(route.path, "{}")) for route in app[ROUTES]}
    served = {(route.method, fill(route.resource.canonical, "{}")) for route in app.router.routes()}
    assert {(method.replace("HEAD", "GET"), path) for method, path in served} == declared


def test_each_role_keeps_out_whom_it_should(app, target):
    for route in app[ROUTES]:
        path = reaching(route.path, "x")
        if route.role in (Role.AGENT, Role.LOCAL, Role.OWNER):
            assert target.http(route.method, path).status == 401, route
        if route.role in (Role.LOCAL, Role.OWNER):
            assert target.agent(route.method, path).status == 403, route
        if route.role is Role.OWNER:
            assert target.http(route.method, path, token=target.token("local")).status == 403, route


@pytest.mark.parametrize("who", [None, "agent", "owner"])
def test_no_input_makes_a_route_fail_or_harms_an_ask(app, target, who):
    bystander = target.ask({"question": "Untouched?", "kind": "approve"})
    victim, token = target.ask("Target?"), who and target.token(who)
    target.configure(timeoutMs=1000)  # for any body that /api/ask takes as a question
    for route in app[ROUTES]:
        if ENDS_THE_TEST.search(route.path):
            continue
        requests = [(reaching(route.path, value) + query, b"{}") for value in PARAMETERS for query in QUERIES]
        if route.method != "GET":
            requests += [(reaching(route.path, victim), body) for body in BODIES]
        for path, body in dict.fromkeys(requests):
            reply = target.http(route.method, path, None if route.method == "GET" else body, token=token)
            assert reply.status < 500, (route.method, path, body[:200], target.log[-2000:])
    target.configure(timeoutMs=0)
    assert target.result(bystander)["status"] == "open"


def test_a_client_that_hangs_up_at_once_leaves_no_fault_in_the_log(app, target):
    ask_id, daemon = target.ask("Still there?"), psutil.Process(target.runtime["pid"])
    upgrade = (
        f"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {'A' * 22}==\r\n"
    )
    head = f"HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {target.token('owner')}\r\n"
    daemon.suspend()  # so that each request and its end are there to be read together
    try:
        for route in app[ROUTES]:
            if not ENDS_THE_TEST.search(route.path):
                rest = upgrade + "\r\n" if route.path == "/ws" else "Content-Length: 2\r\n\r\n{}"
                with socket.create_connection(("127.0.0.1", int(target.url.rpartition(":")[2]))) as client:
                    client.sendall(f"{route.method} {reaching(route.path, ask_id)} {head}{rest}".encode())
    finally:
        daemon.resume()
    assert target.result(target.ask("And now?"))["status"] == "open"
    assert "ERROR" not in target.log


def test_every_api_route_is_in_the_reference(app):
    reference = fill("".join(page.read_text("utf-8") for page in ROOT.glob("docs/reference/*.md")), "{}")
    paths = {fill(route.path, "{}") for route in app[ROUTES] if route.path.startswith("/api/")}
    assert sorted(path for path in paths if path not in reference) == []
