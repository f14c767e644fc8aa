"""What to search for: by a model's reading of the request, or by its keywords."""

import re
from dataclasses import dataclass
from itertools import groupby, zip_longest

from toolrosella.discover.results import Need
from toolrosella.llm import Model
from toolrosella.search.words import keywords, terms
from toolrosella.text import clean

MAX_TOPICS = 5
TOPIC_WORDS = 3

# Words that any request might hold, whatever its field.
GENERIC = frozenset(
    terms(
        """best calculate code compute data determine file find get good help library looking make package perform
        program python repository result run show software something tool value way"""
    )
)
_NEXT_TASK = re.compile(r";|\b(?:and\s+)?then\b|\bfollowed\s+by\b", re.IGNORECASE)
_FILE_OR_LINK = re.compile(r"\S+://\S+|\b[\w/-]+\.[a-z][a-z0-9]{1,4}\b")
_QUALIFIER = re.compile(r"-?\b\w+:\S+|\b(?:AND|OR|NOT)\b")


@dataclass
class _Need:
    task: str
    topics: list[str]


@dataclass
class _Needs:
    needs: list[_Need]


def needs_by_model(model: Model, query: str, tried: list[str]) -> list[Need]:
    """With `tried`, the topics are broader than those."""
    data = {"request": query} | ({"tried": tried} if tried else {})
    answer = model.ask("topics", data, _Needs, lambda answer: [] if _sound(answer) else ["Give at least one topic."])
    return _sound(answer)


def needs_by_keywords(query: str) -> list[Need]:
    tasks = [task.strip(" ,.") for task in _NEXT_TASK.split(query)]
    return _at_most_five([Need(task, _phrases(task)) for task in tasks])


def broader(needs: list[Need]) -> list[Need]:
    """Each topic without its first word, which in English is the one that narrows it most."""
    return [Need(need.task, _unique([topic.split(" ", 1)[-1] for topic in need.topics])) for need in needs]


def subject_terms(text: str) -> set[str]:
    return set(terms(" ".join(keywords(_FILE_OR_LINK.sub(" ", text))))) - GENERIC


def _sound(answer: _Needs) -> list[Need]:
    """A model's qualifiers and operators can silently empty a search, so only its words are kept."""
    needs = []
    for need in answer.needs:
        topics = [" ".join(keywords(_QUALIFIER.sub(" ", topic))[: 2 * TOPIC_WORDS]).lower() for topic in need.topics]
        needs.append(Need(clean(need.task, 200), _unique(topics)))
    return _at_most_five(needs)


def _phrases(task: str) -> list[str]:
    """Runs of keywords, longest first. A short request is one topic as a whole."""
    tokens = re.findall(r"[^\W_]+(?:-[^\W_]+)*|[^\w\s]", _FILE_OR_LINK.sub(",", task).lower())
    runs = [list(run) for kept, run in groupby(tokens, lambda token: bool(subject_terms(token))) if kept]
    if sum(map(len, runs)) <= TOPIC_WORDS:
        return _unique([" ".join(word for run in runs for word in run)])
    windows = [run[start : start + TOPIC_WORDS] for run in runs for start in range(max(len(run) - TOPIC_WORDS, 0) + 1)]
    return _unique([" ".join(window) for window in sorted(windows, key=len, reverse=True)])


def _at_most_five(needs: list[Need]) -> list[Need]:
    """Needs take turns, so that each keeps its best topic."""
    turns = zip_longest(*([(index, topic) for topic in need.topics] for index, need in enumerate(needs)))
    kept = [pair for turn in turns for pair in turn if pair][:MAX_TOPICS]
    shared = [Need(need.task, [topic for at, topic in kept if at == index]) for index, need in enumerate(needs)]
    return [need for need in shared if need.topics]


def _unique(topics: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, topics)))
