"""Which tool answers a query best: BM25F over its fields, times what is known of the tool beforehand."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

from toolrosella import rules
from toolrosella.search.statistics import Statistics
from toolrosella.toolkit.model import JsonObject, Status


class Field(NamedTuple):
    weight: float
    usual_length: int  # in terms; a longer text counts for less


FIELDS = {name: Field(*value) for name, value in rules.values("search", "fields").items()}
EFFECTS: dict[str, float] = rules.values("search", "effects")
_FIT: dict[str, float] = rules.values("search", "fit")


class Hit(msgspec.Struct, frozen=True):
    """A tool that a search found."""

    toolkit: str
    name: str
    target: str
    status: Status
    description: str
    score: float = 0.0
    coverage: float = 0.0  # the share of the query's terms that it holds, weighted by their rarity

    @property
    def tool(self) -> str:
        """Its name on the gateway."""
        return f"{self.toolkit}:{self.name}"

    def as_json(self) -> JsonObject:
        return {"tool": self.tool} | {key: getattr(self, key) for key in self.__struct_fields__ if key != "coverage"}


class IndexedTool(NamedTuple):
    hit: Hit
    prior: float
    named: bool  # the query is its name or path
    fields: Sequence[str]


def rank(entries: list[IndexedTool], asked: list[str], statistics: Statistics) -> list[Hit]:
    phrases = set(pairwise(asked))
    scored = [(entry.named, _scored(entry, phrases, statistics)) for entry in entries]
    return [hit for _, hit in sorted(scored, key=lambda pair: (not pair[0], -pair[1].score))]


def fitting(hits: list[Hit], statistics: Statistics, is_chosen: bool) -> tuple[list[Hit], bool]:
    """Without those of toolkits that only share a word with the query, and whether the rest is about it.

    A toolkit that the caller has chosen keeps its hits.
    """
    best: dict[str, float] = {}
    for hit in hits:
        best[hit.toolkit] = max(hit.coverage, best.get(hit.toolkit, 0.0))
    shares = {name: statistics.share_known_to(name) for name in best}
    # A long question also gives its inputs, for which no library has words.
    leniency = min(_FIT["usual_terms"] / max(len(statistics.terms), 1), 1)
    rivals = _FIT["beside_the_best"] * max(best.values(), default=0)
    kept = [
        hit
        for hit in hits
        if is_chosen or (shares[hit.toolkit] >= _FIT["least"] * leniency and best[hit.toolkit] >= rivals)
    ]
    sure = (hit for hit in kept[:5] if shares[hit.toolkit] >= _FIT["sure"] * leniency)
    return kept, any(hit.coverage >= _FIT["coverage"] * leniency for hit in sure)


def _scored(entry: IndexedTool, phrases: set[tuple[str, str]], statistics: Statistics) -> Hit:
    weights = statistics.weights
    frequency: dict[str, float] = {}
    shared: set[tuple[str, str]] = set()
    for field, text in zip(FIELDS.values(), entry.fields, strict=True):
        held = text.split()
        weight = field.weight / (1 - EFFECTS["length"] + EFFECTS["length"] * len(held) / field.usual_length)
        matched = weights.keys() & held
        if len(matched) > 1:
            shared |= phrases.intersection(pairwise(held))
        for term in matched:
            frequency[term] = frequency.get(term, 0.0) + weight * held.count(term)
    name = entry.fields[0].split()
    norm, saturation = EFFECTS["norm"], EFFECTS["saturation"]
    strengths = (weights[term] * count / (count + saturation) for term, count in frequency.items())
    score = sum(strength**norm for strength in strengths) ** (1 / norm)
    score += EFFECTS["phrase"] * sum(min(weights[first], weights[second]) for first, second in shared)
    score *= entry.prior ** EFFECTS["prior"]
    score *= 1 + EFFECTS["whole_name"] * sum(term in weights for term in name) / max(len(name), 1)
    score *= 1 - EFFECTS["subject"] + EFFECTS["subject"] * statistics.affinities.get(entry.hit.toolkit, 0.0)
    coverage = sum(weights[term] for term in frequency) / sum(weights.values()) if frequency else 0.0
    return msgspec.structs.replace(entry.hit, score=round(score, 4), coverage=round(coverage, 3))
