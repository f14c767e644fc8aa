"""Names that a field makes from the starts of words, such as ANCOVA, and that its authors only ever spell out."""

from collections import Counter
from collections.abc import Iterable

from toolrosella.search.words import STOP_WORDS, words

LENGTHS = range(5, 13)  # a shorter one fits too many phrases by chance
LONGEST_PART = 4
FEWEST_WORDS = 3


def acronyms_in(query: str) -> list[str]:
    """The words that may be one: those in capitals, or a query's only word."""
    found = words(query)
    likely = (word for word in found if word.isupper() or len(found) == 1)
    return [word.lower() for word in likely if len(word) in LENGTHS and word.isascii() and word.isalpha()][:3]


def spelled_out(acronym: str, titles: Iterable[str]) -> str:
    """The phrase that most of these titles open with, and that it could stand for."""
    phrases: Counter[str] = Counter()
    for title in titles:
        found = words(title[:200].lower())
        if phrase := next(filter(None, (_covered(acronym, found[start:]) for start in range(3))), None):
            phrases[" ".join(phrase)] += len(phrase) >= FEWEST_WORDS
    return next((phrase for phrase, count in phrases.most_common(1) if count), "")


def _covered(letters: str, rest: list[str]) -> list[str] | None:
    """Each word gives its first letters, and a word such as `of` may give none."""
    if not letters or not rest:
        return None if letters else []
    word = rest[0]
    for size in range(min(LONGEST_PART, len(letters)), -1 if word in STOP_WORDS else 0, -1):
        if word.startswith(letters[:size]) and (more := _covered(letters[size:], rest[1:])) is not None:
            return [word, *more]
    return None
