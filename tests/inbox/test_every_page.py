"""What must hold on every page: accessible, narrow enough for a phone, light, and self-contained."""

import pytest

from tests.inbox.samples import APPROVAL, DIFF, EVERYTHING, THREE_CHOICES, asking, choice, seed
from tests.support.agents import FakeAgent
from tests.support.sandbox import ROOT, Sandbox

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
VIOLATIONS = """async () => {
    for (const transition of document.getAnimations()) transition.finish();  // a colour on its way has any contrast
    const {violations} = await axe.run({preload: false, resultTypes: ["violations"]});
    return violations.flatMap(({id, nodes}) => nodes.map((node) => `${id}: ${node.html.slice(0, 120)}`));
}"""
SIDEWAYS = """() => [document.documentElement,
    ...document.querySelectorAll("main, .list, .page-body, .reading, dialog")]
    .filter((element) => element.scrollWidth > element.clientWidth).map((element) => element.outerHTML.slice(0, 80))"""
LONG = "unbroken" * 30


def faults_on(page):
    """What scrolls sideways, and what axe-core objects to if it is installed."""
    if AXE.exists() and not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))
    return page.evaluate(SIDEWAYS) + (page.evaluate(VIOLATIONS) if AXE.exists() else [])


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A daemon with an ask in every state, and their ids."""
    with Sandbox(tmp_path_factory.mktemp("full")) as askd:
        ids = {"everything": seed(askd, EVERYTHING), "cancelled": seed(askd, EVERYTHING)}
        askd.owner("PUT", f"/ui/asks/{ids['cancelled']}/draft", {"picks": {}, "texts": {"q1": LONG}, "at": 1})
        askd.agent("POST", f"/api/v1/asks/{ids['cancelled']}/cancel")
        ids["steps"] = askd.ask(THREE_CHOICES | {"timeoutSeconds": 3000})
        ids["answered"] = askd.ask(APPROVAL)
        askd.answer(ids["answered"], approved=False, note=LONG)
        options = [{"label": LONG, "description": LONG, "preview": f"```\n{LONG}\n```"}, *"ABCDEFGHIJ"]
        long = asking(choice(LONG, *options), title=LONG, context=f"`{LONG}`\n```\n{LONG}\n```")
        ids["long"] = askd.ask(long, LONG[:60], f"/src/{LONG[:60]}", LONG[:60])
        yield askd, ids


def tour(page, askd, ids):
    """Brings each page and state on screen in turn; yields its name."""
    for path, ready in (
        *((f"/asks/{ask_id}", ".ask") for ask_id in ids.values()),
        ("/", "main h1"),
        ("/asks/gone", ".missing"),
        ("/history", ".record"),
        ("/settings", ".setting"),
    ):
        page.evaluate("(path) => { history.pushState(null, '', path); dispatchEvent(new Event('popstate')); }", path)
        page.wait_for_selector(f"main:not([aria-busy]):has({ready.removeprefix('main ')})")
        yield path
        if path.endswith(ids["steps"]):
            page.get_by_role("button", name="Review").click()
            page.get_by_role("button", name="Decline", exact=True).click()
            yield "review and decline"
    page.keyboard.press("?")
    page.wait_for_selector("#keys")
    yield "keys"
    page.evaluate("localStorage.clear()")
    page.reload()
    page.wait_for_selector(".signed-out")
    yield "signed out"


@pytest.mark.parametrize(("scheme", "width"), [("light", 1360), ("dark", 1360), ("light", 390)])
def test_no_axe_violations_and_no_sideways_scroll(full, open_page, scheme, width):
    if not AXE.exists():
        pytest.skip("axe-core is not installed; run `npm install`")
    askd, ids = full
    page = open_page(askd.link(), color_scheme=scheme, viewport={"width": width, "height": 860})
    page.wait_for_selector("main h1")
    faults = {}
    for name in tour(page, askd, ids):
        faults[name] = faults_on(page)
    assert {name: found for name, found in faults.items() if found} == {}


def test_the_first_load_is_small_and_comes_from_the_daemon_alone(daemon, open_page):
    FakeAgent(daemon, "first load").finish()
    context = f"![chart](http://127.0.0.1:1/chart.png) <img src=x onerror=alert(1)>\n```diff\n{DIFF}```"
    link = daemon.link(daemon.ask(THREE_CHOICES | {"context": context}))
    page = open_page("about:blank", reduced_motion="reduce")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(link)
    page.wait_for_selector("[data-armed] .form")
    assert all(url.startswith((f"{daemon.url}/", "data:")) for url in requested)
    assert (
        page.evaluate("performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)") < 150_000
    )
    assert page.locator("button.primary").first.evaluate("(it) => getComputedStyle(it).transitionDuration") == "0s"
