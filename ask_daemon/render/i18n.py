"""The five languages: choosing one, and looking up its sentences."""

import contextlib
import functools
import json
from datetime import UTC, datetime

from babel.plural import PluralRule

from ask_daemon.render.webapp import WEBAPP

LANGUAGES = {"en": "English", "zh": "中文", "ko": "한국어", "ja": "日本語", "ru": "Русский"}
FALLBACK = "en"
# Stated here, because loading Babel's locale data for them would add 4 MB to the daemon.
_PLURAL_RULES = {
    "en": {"one": "i = 1 and v = 0"},
    "ru": {
        "one": "v = 0 and i % 10 = 1 and i % 100 != 11",
        "few": "v = 0 and i % 10 = 2..4 and i % 100 != 12..14",
        "many": "v = 0 and i % 10 = 0,5..9 or v = 0 and i % 100 = 11..14",
    },
}
_DATES = {"en": "{Y}-{M:02}-{D:02}", "ko": "{Y}년 {M}월 {D}일", "ru": "{D:02}.{M:02}.{Y}"} | dict.fromkeys(
    ("zh", "ja"), "{Y}年{M}月{D}日"
)

Message = str | dict[str, str]  # a sentence, or one for each plural category


class Translator:
    def __init__(self, language: str) -> None:
        self.language = language
        self._plural = PluralRule(_PLURAL_RULES.get(language, {}))
        self.catalogue: dict[str, Message] = json.loads((WEBAPP / "locales" / f"{language}.json").read_bytes())

    def __call__(self, key: str, /, **values: object) -> str:
        """The sentence for `key`, as plain text. `count` chooses among plural forms."""
        message = self.catalogue[key]
        if isinstance(message, dict):
            count = values["count"]
            message = message[self._plural(count) if isinstance(count, int | float) else "other"]
        return message.format(**values)

    def section(self, *prefixes: str) -> dict[str, Message]:
        return {key: message for key, message in self.catalogue.items() if key.startswith(prefixes)}

    def moment(self, timestamp: float) -> str:
        """A date and time for readers whose time zone is unknown."""
        time = datetime.fromtimestamp(timestamp, UTC)
        return f"{_DATES[self.language].format(Y=time.year, M=time.month, D=time.day)} {time:%H:%M} UTC"


_load = functools.cache(Translator)


def translator(language: str) -> Translator:
    """The translator for a language tag; English for one that askd does not support."""
    return _load(_supported(language) or FALLBACK)


def negotiate(setting: str, accept_language: str) -> str:
    """The language that the setting names, or else the best match for an `Accept-Language` header."""
    best, best_weight = FALLBACK, 0.0
    for item in accept_language.split(","):
        tag, _, quality = item.partition(";")
        with contextlib.suppress(ValueError):
            weight = float(quality.strip().removeprefix("q=") or 1)
            if (language := _supported(tag)) and weight > best_weight:
                best, best_weight = language, weight
    return _supported(setting) or best


def _supported(tag: str) -> str | None:
    primary = tag.strip().lower().replace("_", "-").partition("-")[0]
    return primary if primary in LANGUAGES else None
