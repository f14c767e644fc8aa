"""What the name of an argument or a file says."""

import re

from toolrosella import rules
from toolrosella.guests.protocol.words import words_of


def plain_words(name: str) -> list[str]:
    """In lower case, and without digits."""
    return [part for word in words_of(name) for part in re.findall(r"\D+", word.lower())]


def names_an_output(name: str) -> bool:
    return any("output" in rules.matching("names", "words", word) for word in plain_words(name))


def looks_like_output(file: str) -> bool:
    return any(rules.matching("names", "words", word) for word in plain_words(file))
