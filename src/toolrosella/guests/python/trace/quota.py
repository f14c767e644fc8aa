"""How much more is wanted of each tool, so that time goes to the best of those that have no good sample yet."""

import os
from typing import Container, Dict, Iterable, List, Set, Tuple

from .api import Api, Callee

ENOUGH = 2
MOST = 5
MOST_TRIES = 10
SHOWCASES = ("readme", "docs", "hint", "model")
_CHEAP = 0.01  # seconds to record a call; a tool that costs more gets no spare samples
_DEAR = 0.08  # and one that costs more than this gets only its first
_UNLIKELY = 0.5  # the chance that a file means any of those, if it names none of their classes or modules
_TOP_WEIGHT, _HALVED_AT = 40.0, 25.0  # of the best tool, and the rank at which that has halved

Meanings = List[Tuple[str, float]]  # identities, each with its weight times the chance that it is meant


class Quota:
    def __init__(self, api: Api) -> None:
        self._named = {name: list(dict.fromkeys(callee for _, callee in found)) for name, found in api.by_name.items()}
        self._weights = {each: 1 + _TOP_WEIGHT / (1 + rank / _HALVED_AT) for rank, each in enumerate(api.by_identity)}
        self._kept: Dict[str, int] = {}
        self._tried: Dict[str, int] = {}
        self._missed: Dict[str, float] = {}
        self._confirmed: Set[str] = set()
        self._costs: Dict[str, float] = {}
        self._parameters: Dict[str, Set[str]] = {}

    def wants(self, identity: str, kind: str, checked: bool, parameters: Iterable[str]) -> bool:
        kept = self._kept.get(identity, 0)
        if kept >= MOST or self._tried.get(identity, 0) >= MOST_TRIES + (MOST_TRIES if kept == 0 else 0):
            return kind in ("hint", "model")
        cost = self._costs.get(identity, 0)
        if kept and cost >= _DEAR:
            return kind in SHOWCASES and kept < ENOUGH
        if kept == 0 or (checked and identity not in self._confirmed):
            return True
        if cost >= _CHEAP:
            return kept < ENOUGH and kind != "test"
        return kept <= ENOUGH or kind in SHOWCASES or not self._parameters[identity].issuperset(parameters)

    def count(self, identity: str, is_good: bool, checked: bool, parameters: Iterable[str], cost: float) -> bool:
        """True for a tool's first good sample."""
        self._tried[identity] = self._tried.get(identity, 0) + (1 if cost < _CHEAP else 3 if cost < _DEAR else 7)
        self._costs[identity] = max(cost, self._costs.get(identity, 0))
        if is_good:
            self._kept[identity] = self._kept.get(identity, 0) + 1
            self._parameters.setdefault(identity, set()).update(parameters)
            if checked:
                self._confirmed.add(identity)
        return is_good and self._kept[identity] == 1

    def meanings(self, names: Iterable[str], file: str, words: Container[str]) -> Meanings:
        """Of tools that share a name, a file means the one it is named after, or whose class or module it names."""
        found: Meanings = []
        file = file.lower()
        for callees in filter(None, map(self._named.get, set(names))):
            near = [callee for callee in callees if _stem(callee) in file] if len(callees) > 1 else callees
            near = near or [callee for callee in callees if _holder(callee) in words]
            chance = 1 / len(near) if near else _UNLIKELY / len(callees)
            found += [(callee.identity, self._weights[callee.identity] * chance) for callee in (near or callees)[:8]]
        return found

    def miss(self, meanings: Meanings) -> None:
        """A file that named these has run. Those that it did not reach are less likely to be reached by the next."""
        for identity, weight in meanings:
            self._missed[identity] = self._missed.get(identity, 0) + weight / self._weights[identity]

    def gain(self, meanings: Meanings) -> float:
        return sum(weight * self._need(identity) for identity, weight in meanings)

    def _need(self, identity: str) -> float:
        kept, tried = self._kept.get(identity, 0), self._tried.get(identity, 0)
        if kept == 0:
            return 0.7**tried / (1 + self._missed.get(identity, 0)) ** 2 if tried < MOST_TRIES else 0.0
        is_done = tried >= MOST_TRIES or kept >= MOST or (kept >= ENOUGH and identity in self._confirmed)
        return 0.0 if is_done else 0.02 / kept


def _holder(callee: Callee) -> str:
    return callee.target.rpartition(".")[0].rpartition(".")[2]


def _stem(callee: Callee) -> str:
    folder, name = os.path.split(os.path.splitext(callee.file)[0].lower())
    return (os.path.basename(folder) if name in ("__init__", "core", "base") else name).strip("_") or "/ /"
