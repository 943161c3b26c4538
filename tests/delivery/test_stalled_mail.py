import asyncio

from ask_daemon.model.events import AlertRaised
from ask_daemon.model.routing import Recipient, Routing
from ask_daemon.tools.families.people import request_result
from tests.delivery.test_outbox import on_a_loop
from tests.support.service import caller, proposal
from tests.support.waiting import PATIENCE


@on_a_loop
async def test_both_hear_within_a_minute_that_the_server_is_down_and_the_mail_still_goes(parts, mail):
    settings = {"baseUrl": "https://ask.example.com", "mailAllowed": ["example.com"], "autoOpenBrowser": False}
    # The server speaks no TLS, so every connection fails.
    with parts(**mail.settings | settings | {"smtpSecurity": "tls"}) as daemon:
        alerts = asyncio.Queue()
        daemon.events.subscribe(AlertRaised, alerts.put_nowait)
        routing = Routing(recipients=(Recipient(address="ada@example.com"),), quiet_seconds=3600)
        ask, _ = daemon.asks.open(proposal(routing=routing), caller())
        waiting = asyncio.create_task(daemon.waiting.poll(ask, 3600))
        for pause in (0, 5):
            await daemon.work(after=pause)
        assert not waiting.done()
        await daemon.work(after=30)
        async with asyncio.timeout(PATIENCE):
            result, alert = request_result((await waiting).ask), await alerts.get()
        assert (result["status"], result["approvers"][0]["status"]) == ("open", "queued")
        assert "the mail server is failing" in result["message"]
        assert alert.title == "Mail from Codex is not going out"

        await daemon.work(after=120)
        assert not daemon.router.has_news(ask.id)
        daemon.config.update(mail.settings)
        await daemon.work()
        assert request_result(daemon.asks.get(ask.id))["message"].startswith("Mail went to ada@example.com.")
        assert not daemon.asks.get(ask.id).needs_owner
