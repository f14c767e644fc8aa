"""Text as search terms. A term holds only letters and digits, so no user's text can become query syntax."""

import re
import unicodedata
from functools import lru_cache

import Stemmer  # type: ignore[import-not-found]

from toolrosella import rules
from toolrosella.guests.protocol.words import words_of

MAX_QUERY_CHARACTERS = 4000

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_BRITISH = re.compile(r"(?<=\w{3})(?:(?<=[iy])s(?=(?:e|es|ed|er|ing|ation|ations)$)|(?<=o)u(?=r))")
STOP_WORDS = frozenset(rules.values("search", "words")["stop"].split())


def words(text: str) -> list[str]:
    """The words of a text, without accents."""
    return _WORD.findall(text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def terms(text: str) -> list[str]:
    """The stems of a text, in order. `KaplanMeier` gives its parts and the whole."""
    return [term for word in words(text) for term in _terms_of(word)]


def keywords(text: str) -> list[str]:
    """The words of a question that say what it is about, in order, as they were typed."""
    found = words(text[:MAX_QUERY_CHARACTERS])
    return [word for word in found if len(word) > 1 and not word.isdigit() and word.lower() not in STOP_WORDS]


@lru_cache(maxsize=1 << 17)
def _terms_of(word: str) -> tuple[str, ...]:
    parts = [part for each in words_of(word) for part in re.findall(r"\d+|\D+", each)] if word.isascii() else []
    spellings = [part.casefold() for part in ([*parts, word] if len(parts) > 1 else [word])]
    kept = [_american(part) for part in spellings if part not in STOP_WORDS and not part.isdigit()]
    # A stemmer keeps state, so threads cannot share one; making one is cheap.
    return tuple(Stemmer.Stemmer("english", 0).stemWords(kept))


def _american(word: str) -> str:
    """`normalise` and `neighbour` find what `normalize` and `neighbor` do."""
    return _BRITISH.sub(lambda match: "z" if match[0] == "s" else "", word)
