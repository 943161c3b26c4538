"""Personal links: each answers one ask as one person. They are derived, so none is stored."""

import hmac

from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import NotFound
from ask_daemon.service.access import Access

OWNER = "owner"  # in place of a recipient's position


class Links:
    def __init__(self, access: Access, config: Config, local_url: str) -> None:
        self._access, self._config, self._local_url = access, config, local_url

    def url(self, path: str) -> str:
        return (self._config.current.base_url or self._local_url) + path

    def personal(self, ask_id: str, holder: int | str) -> str:
        return self.url(self.personal_path(ask_id, holder))

    def personal_path(self, ask_id: str, holder: int | str) -> str:
        return f"/r/{ask_id}/{holder}/{self._signature(ask_id, str(holder))}"

    def check(self, ask_id: str, holder: str, signature: str) -> None:
        if not hmac.compare_digest(signature.encode(errors="replace"), self._signature(ask_id, holder).encode()):
            raise NotFound("This link is not valid.")

    def _signature(self, ask_id: str, holder: str) -> str:
        return self._access.sign("personal link", f"{ask_id} {holder}")


def holder_name(ask: Ask, holder: str) -> str:
    return ask.routing.recipients[int(holder)].address if ask.routing and holder != OWNER else OWNER
