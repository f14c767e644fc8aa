"""How often the rest of a library's documentation speaks of each name.

A library without tutorials still shows what is central to it: many of its docstrings mention "friction factor", and
few mention any one correlation for it.
"""

import re
from collections import Counter
from collections.abc import Iterable

from toolrosella.evidence.leads import name_of
from toolrosella.guests.protocol.words import words_of
from toolrosella.toolkit.findings import Symbol

Phrase = tuple[str, ...]
_READ_CHARACTERS = 2500
_LONGEST = 4
_WORD = re.compile(r"[a-z0-9]+")


def phrase_of(symbol: Symbol) -> Phrase:
    return tuple(word.lower() for word in words_of(name_of(symbol.target)))


def is_topic(symbol: Symbol) -> bool:
    """A method's one word, such as "fit", says too little."""
    return len(phrase_of(symbol)) > 1 if symbol.kind == "method" else symbol.kind == "function" and not symbol.owner


def mentions(symbols: Iterable[Symbol]) -> Counter[Phrase]:
    """For the name of each topic, the number of distinct docstrings that hold its words."""
    documented = [symbol for symbol in symbols if symbol.documentation]
    wanted = {phrase_of(symbol) for symbol in documented if is_topic(symbol)}
    sizes: dict[str, set[int]] = {}
    for phrase in wanted:
        if 0 < len(phrase) <= _LONGEST and len("".join(phrase)) > 3:
            sizes.setdefault(phrase[0], set()).add(len(phrase))
    counts: Counter[Phrase] = Counter()
    for text in {symbol.summary: symbol.documentation[:_READ_CHARACTERS] for symbol in documented}.values():
        words = tuple(_WORD.findall(text.lower().partition("\nreferences")[0]))
        counts.update(
            wanted & {words[at : at + size] for at, word in enumerate(words) if word in sizes for size in sizes[word]}
        )
    return counts
