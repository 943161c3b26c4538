"""The text of the search index, and what a search's terms mean in SQL."""

import re
import unicodedata

from ask_daemon.model.errors import Invalid

MAX_TERMS = 100

# Kana, Han and Hangul. Their words are not set off by spaces (or carry suffixes), so each character is a token.
_CJK = re.compile("([\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af])")
_TOKEN = re.compile(r"[^\W_]+")
_SYMBOL = re.compile(r"[^\w\s]|_")
# A sentence's punctuation, which is no part of the word that it stands by.
_OPENING, _CLOSING = " \"'`“‘«「([¿¡", " \"'`”’»」)].,:;!?*。、"
_GLOB = str.maketrans({"*": "[*]", "?": "[?]", "[": "[[]", "'": "['’]", "’": "['’]"})


def indexed(text: str) -> str:
    # The tokenizer folds Latin accents only; Russian is written both with and without the dots.
    folded = unicodedata.normalize("NFKC", text).lower().replace("ё", "е").replace("\0", "\ufffd")
    return _CJK.sub(r" \1 ", folded)


def conditions(text: str) -> list[tuple[str, object]]:
    """On the `search` table, each with its parameter. Every term has one, so none is ignored."""
    terms = [_bare(indexed(term)) for term in text.split()]
    if len(terms) > MAX_TERMS:
        raise Invalid(f"A search takes at most {MAX_TERMS} words.")
    found: list[tuple[str, object]] = []
    if phrases := [_phrase(term) for term in terms if _TOKEN.search(term)]:
        found.append(("search MATCH ?", " ".join(phrases)))
    # The index has no symbols: to it, C++, C# and C are one word.
    return found + [("' ' || words GLOB ?", _pattern(term)) for term in terms if _SYMBOL.search(term)]


def _bare(term: str) -> str:
    return term.lstrip(_OPENING).rstrip(_CLOSING) or term.strip()


def _phrase(term: str) -> str:
    """Quoted, so that nothing typed is read as FTS5 syntax."""
    # One letter would be the start of nearly every word, which is slow and finds everything.
    return '"' + term.replace('"', " ") + '"' + ("*" if len(_TOKEN.findall(term)[-1]) > 1 else "")


def _pattern(term: str) -> str:
    word_start = "[^a-z0-9]" if _TOKEN.match(term) else ""
    return f"*{word_start}{term.translate(_GLOB)}*"
