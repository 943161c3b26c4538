"""Which sessions of /mcp to end when too many are idle. Each takes about 60 KB, and few clients end their own."""

from collections import Counter

MAX_IDLE = 500


class IdleSessions:
    """A session with a call in flight is not idle.

    Those that hold an event stream open are counted apart, so that sessions whose clients have gone never push out
    one whose client is still there.
    """

    def __init__(self) -> None:
        self._requests: dict[str, Counter[str]] = {}  # those in flight, by method, for each session that has any
        self._silent: dict[str, None] = {}  # longest idle first
        self._listening: dict[str, None] = {}

    def begin(self, session: str, method: str) -> None:
        self._requests.setdefault(session, Counter())[method] += 1
        self._file(session, exists=session in self._silent or session in self._listening)

    def end(self, session: str, method: str, *, exists: bool) -> None:
        self._requests[session] -= Counter([method])
        if not self._requests[session]:
            del self._requests[session]
        self._file(session, exists)

    def take_surplus(self) -> str | None:
        for idle in (self._silent, self._listening):
            if len(idle) > MAX_IDLE:
                del idle[session := next(iter(idle))]
                return session
        return None

    def _file(self, session: str, exists: bool) -> None:
        self._silent.pop(session, None)
        self._listening.pop(session, None)
        requests = self._requests.get(session, ())
        if exists and "POST" not in requests:
            (self._listening if requests else self._silent)[session] = None
