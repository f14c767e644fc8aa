"""Plain values for a parameter, likeliest first. Its `place` keeps the arguments of one call from being equal."""

import math

from toolrosella import rules
from toolrosella.repository.names import plain_words
from toolrosella.toolkit.model import Json

_LENGTH = 48


def is_named_like(what: str, name: str) -> bool:
    return rules.group("made_up", "names")[what].search(name) is not None


def is_not_tried(what: str, text: str) -> bool:
    """`what` is a program's name, a function's name or a body."""
    return rules.group("made_up", "not_tried")[what].search(text) is not None


def numbers(name: str, is_whole: bool, place: int = 0) -> list[Json]:
    words = " ".join(plain_words(name))
    named = [rules.values("made_up", "numbers")[key] for key in rules.matching("made_up", "numbers", words)[:1]]
    usual = [2 + place, 3 + place, 8] if is_whole else [0.5 + place / 8, 2.0 + place, 300.0 + place]
    return list(dict.fromkeys([*(math.ceil(each) if is_whole else each for each in named), *usual]))


def sequences(place: int) -> list[Json]:
    """Of DNA, then of a protein."""
    return ["ATGGCCATTGTAATGGGCCGCTGAAAGGGTGCCCGA"[3 * place :], "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ"[place:]]


def vectors(name: str, is_series: bool, place: int) -> list[Json]:
    rising = [30 + 25 * at + (at * at + place) % 7 for at in range(_LENGTH)]
    labels = [(at + place * (at % 5 == 0)) % 4 for at in range(_LENGTH)]
    if is_series:
        return [rising, _fractions(place), labels]
    return [labels, _fractions(place), rising] if is_named_like("labels", name) else [_fractions(place), rising, labels]


def matrices(place: int) -> list[Json]:
    """A square one, a tall one, and a vector after all."""
    fractions = _fractions(place)
    square = [[fractions[3 * row + column] + (row == column) for column in range(3)] for row in range(3)]
    tall = [[round(value**power, 3) for power in (1, 2, -1)] for value in fractions[:16]]
    return [square, tall, fractions]


def _fractions(place: int) -> list[float]:
    return [round(0.5 + 0.3 * math.sin(0.7 * at + place), 3) for at in range(_LENGTH)]
