"""Which tool answers a query best: BM25F over its fields, times what is known of the tool beforehand."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

from toolrosella import rules
from toolrosella.search.statistics import Statistics
from toolrosella.search.words import terms
from toolrosella.toolkit.model import JsonObject, Status, Tool


class Field(NamedTuple):
    weight: float
    usual_length: int  # in terms; a longer text counts for less


FIELDS = {name: Field(*value) for name, value in rules.values("search", "fields").items()}
_EFFECTS: dict[str, float] = rules.values("search", "effects")
STATUS_WEIGHT: dict[str, float] = rules.values("search", "statuses")
BODY_CHARACTERS = 3000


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


def fields_of(tool: Tool) -> list[list[str]]:
    """A tool's terms, in the order of FIELDS."""
    summary, _, rest = tool.description.partition("\n")
    parameters = " ".join(tool.input_schema.get("properties", ()))
    name = terms(tool.name)
    path = [term for term in dict.fromkeys(terms(" ".join([tool.target, *tool.aliases[:3]]))) if term not in name]
    body = f"{parameters} {(tool.documentation or rest)[:BODY_CHARACTERS]}"
    return [name, path, terms(summary), terms(body), terms(tool.context[:BODY_CHARACTERS])]


def priors(tools: Sequence[Tool]) -> list[float]:
    """How likely each tool of a toolkit (best first) is to be wanted, whatever the query."""
    return [
        STATUS_WEIGHT[tool.status]
        * (1.0 if tool.does_work or tool.kind == "constructor" else 0.85)
        * (1 + 0.5 / math.sqrt(1 + place / 10))
        * (1 + _EFFECTS["prominence"] * min(max(tool.score, -2), 8))
        for place, tool in enumerate(tools)
    ]


def rank(entries: list[IndexedTool], asked: list[str], statistics: Statistics) -> list[Hit]:
    phrases = set(pairwise(asked))
    scored = [(entry.named, _scored(entry, phrases, statistics)) for entry in entries]
    return [hit for _, hit in sorted(scored, key=lambda pair: (not pair[0], -pair[1].score))]


def _scored(entry: IndexedTool, phrases: set[tuple[str, str]], statistics: Statistics) -> Hit:
    weights = statistics.weights
    frequency: dict[str, float] = {}
    shared: set[tuple[str, str]] = set()
    for field, text in zip(FIELDS.values(), entry.fields, strict=True):
        held = text.split()
        weight = field.weight / (1 - _EFFECTS["length"] + _EFFECTS["length"] * len(held) / field.usual_length)
        matched = weights.keys() & held
        if len(matched) > 1:
            shared |= phrases.intersection(pairwise(held))
        for term in matched:
            frequency[term] = frequency.get(term, 0.0) + weight * held.count(term)
    name = entry.fields[0].split()
    norm, saturation = _EFFECTS["norm"], _EFFECTS["saturation"]
    strengths = (weights[term] * count / (count + saturation) for term, count in frequency.items())
    score = sum(strength**norm for strength in strengths) ** (1 / norm)
    score += _EFFECTS["phrase"] * sum(min(weights[first], weights[second]) for first, second in shared)
    score *= entry.prior ** _EFFECTS["prior"]
    score *= 1 + _EFFECTS["whole_name"] * sum(term in weights for term in name) / max(len(name), 1)
    score *= 1 - _EFFECTS["subject"] + _EFFECTS["subject"] * statistics.affinities.get(entry.hit.toolkit, 0.0)
    coverage = sum(weights[term] for term in frequency) / sum(weights.values()) if frequency else 0.0
    return msgspec.structs.replace(entry.hit, score=round(score, 4), coverage=round(coverage, 3))
