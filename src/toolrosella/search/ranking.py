"""Which tool answers a query best: BM25F over its fields, times what is known of the tool beforehand."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

from toolrosella.search.statistics import Statistics
from toolrosella.search.words import terms
from toolrosella.toolkit.model import JsonObject, Status, Tool


class Field(NamedTuple):
    weight: float
    usual_length: int  # in terms; a longer text counts for less


FIELDS = {
    "name": Field(4.0, 3),
    "path": Field(1.5, 5),
    "summary": Field(2.0, 10),
    "body": Field(0.8, 100),
    "context": Field(0.6, 50),
}
SATURATION = 2.0
LENGTH_EFFECT = 0.6
BODY_CHARACTERS = 3000
STATUS_WEIGHT = {"confirmed": 1.0, "reproduced": 1.0, "ran": 0.95, "untested": 0.9}
PROMINENCE_EFFECT = 0.12  # for each point of a tool's score
PRIOR_EFFECT = 0.7  # below 1, so that a well-known tool does not hide the one that the words mean
WHOLE_NAME_EFFECT = 0.5  # for a query that holds every word of a tool's name
PHRASE_EFFECT = 0.15  # for two terms that follow each other in the tool as in the query
NORM = 1.4  # above 1, a few strong matches beat many weak ones
SUBJECT_EFFECT = 0.5  # what a tool loses if its toolkit is about something else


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
        * (1 + PROMINENCE_EFFECT * min(max(tool.score, -2), 8))
        for place, tool in enumerate(tools)
    ]


def rank(entries: list[Entry], asked: list[str], statistics: Statistics) -> list[Hit]:
    phrases = set(pairwise(asked))
    scored = [(entry.named, _scored(entry, phrases, statistics)) for entry in entries]
    return [hit for _, hit in sorted(scored, key=lambda pair: (not pair[0], -pair[1].score))]


def _scored(entry: Entry, phrases: set[tuple[str, str]], statistics: Statistics) -> Hit:
    weights = statistics.weights
    frequency: dict[str, float] = {}
    shared: set[tuple[str, str]] = set()
    for field, text in zip(FIELDS.values(), entry.fields, strict=True):
        held = text.split()
        weight = field.weight / (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(held) / field.usual_length)
        matched = weights.keys() & held
        if len(matched) > 1:
            shared |= phrases.intersection(pairwise(held))
        for term in matched:
            frequency[term] = frequency.get(term, 0.0) + weight * held.count(term)
    name = entry.fields[0].split()
    score = sum((weights[term] * count / (count + SATURATION)) ** NORM for term, count in frequency.items()) ** (
        1 / NORM
    )
    score += PHRASE_EFFECT * sum(min(weights[first], weights[second]) for first, second in shared)
    score *= entry.prior**PRIOR_EFFECT
    score *= 1 + WHOLE_NAME_EFFECT * sum(term in weights for term in name) / max(len(name), 1)
    score *= 1 - SUBJECT_EFFECT + SUBJECT_EFFECT * statistics.affinities.get(entry.hit.toolkit, 0.0)
    coverage = sum(weights[term] for term in frequency) / sum(weights.values()) if frequency else 0.0
    return msgspec.structs.replace(entry.hit, score=round(score, 4), coverage=round(coverage, 3))
