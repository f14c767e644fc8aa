"""What the store as a whole says of a query: which of its terms matter, and which toolkits it is about."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from toolrosella import rules
from toolrosella.search.words import terms

MOST_TOOLKITS = 64  # a term that more have says nothing of the subject
WORDY = 8  # terms; a longer query is a question, with its inputs and the form of its answer
_EFFECTS = rules.values("search", "effects")
_INCIDENTAL = frozenset(terms(rules.values("search", "words")["incidental"]))
_SMOOTHING = 300  # tools, so that one mention in a small toolkit does not make the term its own


@dataclass(frozen=True)
class Term:
    tools: int
    toolkits: int
    by_toolkit: dict[str, int] = field(default_factory=dict)  # left empty past MOST_TOOLKITS


@dataclass(frozen=True)
class Statistics:
    sizes: dict[str, int]  # toolkit -> its tools
    terms: dict[str, Term]  # those of the query, held by any tool or not

    @cached_property
    def holders(self) -> dict[str, int]:
        return {text: term.tools for text, term in self.terms.items() if term.tools}

    @cached_property
    def weights(self) -> dict[str, float]:
        """`standard` is rare among tools but is found in every field; `seismogram` is not."""
        total, weights = sum(self.sizes.values()), {}
        for text, term in self.terms.items():
            holders = min(max(term.tools, 1), total)  # a word that none has is no rarer than one that one has
            rarity = math.log(1 + (total - holders + 0.5) / (holders + 0.5))
            weights[text] = rarity * (1 - _EFFECTS["spread"] * self._spread(term))
            if len(self.terms) > WORDY and text in _INCIDENTAL:
                weights[text] *= _EFFECTS["incidental"]
        return weights

    @cached_property
    def affinities(self) -> dict[str, float]:
        """From 0 to 1, for each toolkit: how much the query's terms are its own."""
        sums: Counter[str] = Counter()
        for term in (term for text, term in self.terms.items() if len(text) > 1):
            focus = 1 - self._spread(term)
            sums.update(
                {name: focus * math.log1p(share * len(self.sizes)) for name, share in self._shares(term).items()}
            )
        best = max(sums.values(), default=0)
        return {name: value / best for name, value in sums.items()} if best > 0.01 else dict.fromkeys(self.sizes, 1.0)

    def share_known_to(self, toolkit: str) -> float:
        """How much of the query, by weight, a toolkit's tools and guides have words for."""
        known = (
            text for text, term in self.terms.items() if toolkit in term.by_toolkit or term.toolkits > MOST_TOOLKITS
        )
        return sum(self.weights[text] for text in known) / (sum(self.weights.values()) or 1)

    def _shares(self, term: Term) -> dict[str, float]:
        rates = {name: tools / (self.sizes[name] + _SMOOTHING) for name, tools in term.by_toolkit.items()}
        total = sum(rates.values())
        return {name: rate / total for name, rate in rates.items()}

    def _spread(self, term: Term) -> float:
        """The entropy of its shares, from 0 to 1."""
        if term.toolkits < 2:
            return 0.0
        shares = self._shares(term).values()
        entropy = -sum(share * math.log(share) for share in shares) if shares else math.log(term.toolkits)
        return entropy / math.log(len(self.sizes))
