"""Using the inbox as a person does."""

from tests.support.waiting import PATIENCE, until


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def armed(page):
    """The page, once its form has been in view long enough to take every key."""
    page.wait_for_selector("[data-armed] main:not([aria-busy]) .form")
    return page


def answers(daemon, ask_id):
    """What the agent gets, leaving out what is empty."""
    result = daemon.result(ask_id, wait=PATIENCE // 4)
    assert result["status"] == "answered"
    return [
        {key: value for key, value in answer.items() if key not in ("id", "question") and value not in (None, [])}
        for answer in result["answers"]
    ]


def assert_not_submitted(page, daemon, ask_id):
    # Submitting disables the form at once, before any request is made. So wait for the daemon's refusal, if one is due.
    assert page.locator("form fieldset:enabled").count() == 1
    assert daemon.details(ask_id)["status"] == "open"


def second_tab(page, url):
    tab = page.context.new_page()
    tab.goto(url)
    return tab


def archived(daemon, ask_id):
    """The HTML of the ask's page in the audit trail."""
    return daemon.owner("GET", f"/ui/admin/asks/{ask_id}/page").json["html"]


def hold(page, pattern):
    """Stops the next such request on its way. Returns a function that waits for it, and gives its route."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)
    return lambda: until(lambda: page.evaluate("0") or held, pattern)[0]  # Playwright hears only while it is called
