"""How much more is wanted of each tool, so that no example runs that could only show what is known."""

import os
from typing import Container, Dict, Iterable, List, Optional, Set, Tuple

from .api import Api, Callee

ENOUGH = 2
MOST = 5
MOST_TRIES = 10
EXAMPLES_A_TOOL = 4  # of one file, that are run for its sake
SHOWCASES = ("readme", "docs", "hint", "model")
_CHEAP = 0.01  # seconds to record a call; a tool that costs more gets no spare samples
_DEAR = 0.08  # and one that costs more than this gets only its first
_SLOW = 0.5  # seconds of processor time for its steps, past which no call is made for a spare sample
_UNLIKELY = 0.5  # the chance that a file means any of those, if it names none of their classes or modules
_SPARE = 0.02  # what a further sample is worth, beside the first

Meanings = List[Tuple[str, float]]  # identities, each with the chance that it is meant


class Quota:
    def __init__(self, api: Api, proved: Iterable[str] = ()) -> None:
        self._proved = set(proved)  # by an earlier run
        self.aims: Optional[Set[str]] = None  # the tools that this process runs its file for, if not all
        self._named = {name: list(dict.fromkeys(callee for _, callee in found)) for name, found in api.by_name.items()}
        self._kept: Dict[str, int] = {}
        self._tried: Dict[str, int] = {}
        self._examples: Dict[str, int] = {}
        self._confirmed: Set[str] = set()
        self._slow: Set[str] = set()
        self._costs: Dict[str, float] = {}
        self._parameters: Dict[str, Set[str]] = {}

    def has_sample(self, identity: str) -> bool:
        return identity in self._kept

    def lacks(self, identity: str) -> bool:
        """Whether this process is run for a first sample of it."""
        return identity in (self.aims or ()) and identity not in self._kept and identity not in self._proved

    def is_worth_checking(self, identity: str) -> bool:
        return identity not in self._confirmed and identity not in self._slow

    def wants(self, identity: str, kind: str, checked: bool, parameters: Iterable[str]) -> bool:
        """Whether to record a call that is being made anyway."""
        kept, tried = self._kept.get(identity, 0), self._tried.get(identity, 0)
        is_aim = identity in (self.aims or ())
        if kind in ("hint", "model") or identity in self._proved:
            return kind in ("hint", "model")
        if kept == 0 and tried < (6 if is_aim else 2) * MOST_TRIES:
            return True
        if checked and identity not in self._confirmed and tried < 3 * MOST_TRIES:
            return True
        if kept == 0 or kept >= MOST or tried >= MOST_TRIES:
            return False
        cost = self._costs[identity]
        if cost >= _CHEAP:
            return kept < ENOUGH and (is_aim or (kind in SHOWCASES if cost >= _DEAR else kind != "test"))
        return kept <= ENOUGH or kind in SHOWCASES or not self._parameters[identity].issuperset(parameters)

    def count(
        self, identity: str, is_good: bool, checked: bool, parameters: Iterable[str], cost: float, seconds: float = 0
    ) -> None:
        self._tried[identity] = self._tried.get(identity, 0) + _tries(cost)
        self._costs[identity] = max(cost, self._costs.get(identity, 0))
        if is_good:
            self._kept[identity] = self._kept.get(identity, 0) + 1
            self._parameters.setdefault(identity, set()).update(parameters)
            if checked:
                self._confirmed.add(identity)
            if seconds > _SLOW:
                self._slow.add(identity)

    def meanings(self, names: Iterable[str], file: str, *surroundings: Container[str]) -> Meanings:
        """Of tools that share a name, code means the one whose class or module it names, or that its file is named for.

        `surroundings` are the words of the code itself, and then those of its file.
        """
        found: Meanings = []
        for callees in filter(None, map(self._named.get, sorted(set(names)))):
            choices = [[callee for callee in callees if callee.holder in words] for words in surroundings]
            choices.insert(1, [callee for callee in callees if _stem(callee) in file.lower()])
            near = callees if len(callees) == 1 else next(filter(None, choices), [])
            found += [(callee.identity, 1 / len(near)) for callee in near]
            others = (callee for callee in callees if callee not in near and callee.identity in (self.aims or ()))
            found += [(callee.identity, _UNLIKELY / len(callees) / (1 + len(near))) for callee in others]
            found += [(callee.identity, _UNLIKELY / len(callees)) for callee in callees[:8] if not (near or self.aims)]
        return found

    def gain(self, meanings: Meanings) -> float:
        return sum(chance * self.need(identity) for identity, chance in meanings)

    def note_example(self, meanings: Meanings) -> None:
        """One that names these has run."""
        for identity, _ in meanings:
            self._examples[identity] = self._examples.get(identity, 0) + 1

    def need(self, identity: str) -> float:
        if self._examples.get(identity, 0) >= EXAMPLES_A_TOOL or not (self.aims is None or identity in self.aims):
            return 0.0
        kept = self._kept.get(identity, 0)
        if kept == 0:
            return float(identity not in self._proved)
        is_confirmed = identity in self._confirmed and (kept >= ENOUGH or self.aims is not None)
        is_done = is_confirmed or identity in self._slow or self._examples.get(identity, 0) >= ENOUGH + (not self.aims)
        return 0.0 if is_done else _SPARE

    def is_content(self) -> bool:
        return self.aims is not None and not any(map(self.need, self.aims))


def _tries(cost: float) -> int:
    """How many a recording counts as."""
    return 1 if cost < _CHEAP else 3 if cost < _DEAR else 7 if cost < _SLOW else 2 * MOST_TRIES


def _stem(callee: Callee) -> str:
    folder, name = os.path.split(os.path.splitext(callee.file)[0].lower())
    return (os.path.basename(folder) if name in ("__init__", "core", "base") else name).strip("_") or "/ /"
