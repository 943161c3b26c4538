"""`askd test-phone`, and what `askd doctor` says of the phone."""

from collections.abc import Iterator

import click

from ask_daemon.cli.output import say, warn
from ask_daemon.client.api import Client
from ask_daemon.client.exits import Exit
from ask_daemon.install.findings import Finding


@click.command("test-phone")
def test_phone() -> int:
    """Send a test message to each push service and chat."""
    results = Client(owner=True).request("POST", "/api/v1/phone/test")["results"]
    for result in results:
        if result["error"]:
            warn(f"{result['name']}: {result['error']}")
        else:
            say(f"{result['name']}: sent.")
    return Exit.FAILURE if any(result["error"] for result in results) else 0


def check_phone(client: Client) -> Iterator[Finding]:
    """From what the daemon has seen. It sends nothing."""
    health = client.request("GET", "/api/v1/phone")
    if not health["surfaces"] and health["away"]:
        fix = "Run `askd away off`, or set one up with `askd connect telegram`."
        yield Finding("fault", "Phone", "Away is on, so no tab opens, and no phone is set up.", fix)
    elif not health["surfaces"]:
        yield Finding("ok", "Phone", "Not set up; only answering away from the desk needs it.")
    for surface in health["surfaces"]:
        name = surface["name"]
        for problem in surface["problems"]:
            yield Finding(
                "fault", "Phone", f"Not reached by {name}. {problem}", "Mend that, then run `askd test-phone`."
            )
        if not surface["problems"]:
            yield Finding("ok", "Phone", f"Set up for {name}, with no failure seen. `askd test-phone` sends a test.")
        if name == "push" and not health["hasLinks"]:
            fix = "Set `baseUrl` to an address that your phone can reach, as with Tailscale."
            yield Finding("warning", "Phone", "Pushes have no link to answer by.", fix)
