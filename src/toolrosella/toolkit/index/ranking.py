"""Which tool answers a query best: BM25F over its fields, times what is known of the tool beforehand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec

from toolrosella.toolkit.index.words import terms
from toolrosella.toolkit.model import JsonObject, Status, Tool


class Field(NamedTuple):
    weight: float
    usual_length: int  # in terms; a longer text counts for less


FIELDS = {
    "name": Field(4.0, 3),
    "path": Field(1.5, 5),
    "summary": Field(2.0, 10),
    "body": Field(0.6, 100),
    "context": Field(0.6, 50),
}
SATURATION = 2.0
LENGTH_EFFECT = 0.6
BODY_CHARACTERS = 3000
STATUS_WEIGHT = {"confirmed": 1.0, "reproduced": 1.0, "ran": 0.9, "untested": 0.75}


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


class Entry(NamedTuple):
    hit: Hit
    prior: float
    named: bool  # the query is its name or path
    fields: Sequence[str]


@dataclass(frozen=True)
class Statistics:
    sizes: dict[str, int]  # toolkit -> its tools
    by_toolkit: dict[str, dict[str, int]]  # term -> toolkit -> its tools that hold the term

    @cached_property
    def holders(self) -> dict[str, int]:
        return {term: sum(counts.values()) for term, counts in self.by_toolkit.items()}

    def rarity(self, term: str) -> float:
        holders = self.holders.get(term, 0)
        return math.log(1 + (sum(self.sizes.values()) - holders + 0.5) / (holders + 0.5))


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
        STATUS_WEIGHT[tool.status] * (1.0 if tool.does_work else 0.85) * (1 + 0.5 / math.sqrt(1 + place / 10))
        for place, tool in enumerate(tools)
    ]


def rank(entries: list[Entry], asked: list[str], statistics: Statistics) -> list[Hit]:
    rarity = {term: statistics.rarity(term) for term in asked}
    scored = [(entry.named, _scored(entry, rarity)) for entry in entries]
    return [hit for _, hit in sorted(scored, key=lambda pair: (not pair[0], -pair[1].score))]


def _scored(entry: Entry, rarity: dict[str, float]) -> Hit:
    frequency: dict[str, float] = {}
    for field, text in zip(FIELDS.values(), entry.fields, strict=True):
        held = text.split()
        weight = field.weight / (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(held) / field.usual_length)
        for term in rarity.keys() & held:
            frequency[term] = frequency.get(term, 0.0) + weight * held.count(term)
    score = sum(rarity[term] * count / (count + SATURATION) for term, count in frequency.items())
    coverage = sum(rarity[term] for term in frequency) / sum(rarity.values()) if frequency else 0.0
    return msgspec.structs.replace(entry.hit, score=round(score * entry.prior, 4), coverage=round(coverage, 3))
