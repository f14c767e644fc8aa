"""How much more is wanted of each tool, so that time goes to those that have no good sample yet."""

from typing import Dict, Iterable, List, Set

from .api import Api

ENOUGH = 2
MOST = 5
MOST_TRIES = 10
SHOWCASES = ("readme", "docs", "hint", "model")


class Quota:
    def __init__(self, api: Api) -> None:
        self._identities = {
            name: sorted({callee.identity for _, callee in found}) for name, found in api.by_name.items()
        }
        self._kept: Dict[str, int] = {}
        self._tried: Dict[str, int] = {}
        self._confirmed: Set[str] = set()
        self._parameters: Dict[str, Set[str]] = {}

    def wants(self, identity: str, kind: str, checked: bool, parameters: Iterable[str]) -> bool:
        kept = self._kept.get(identity, 0)
        if kept >= MOST or self._tried.get(identity, 0) >= MOST_TRIES + (MOST_TRIES if kept == 0 else 0):
            return kind in ("hint", "model")
        shows_more = not self._parameters.get(identity, set()).issuperset(parameters)
        return kept <= ENOUGH or kind in SHOWCASES or shows_more or (checked and identity not in self._confirmed)

    def count(self, identity: str, is_good: bool, checked: bool, parameters: Iterable[str]) -> bool:
        """True for a tool's first good sample."""
        self._tried[identity] = self._tried.get(identity, 0) + 1
        if is_good:
            self._kept[identity] = self._kept.get(identity, 0) + 1
            self._parameters.setdefault(identity, set()).update(parameters)
            if checked:
                self._confirmed.add(identity)
        return is_good and self._kept[identity] == 1

    def known(self, names: Iterable[str]) -> List[str]:
        return [name for name in names if name in self._identities]

    def need(self, name: str) -> float:
        """From 0 to 1, for the tools of this name."""
        needs = [self._need(identity) for identity in self._identities[name]]
        return sum(needs) / len(needs)

    def _need(self, identity: str) -> float:
        kept, tried = self._kept.get(identity, 0), self._tried.get(identity, 0)
        if kept == 0:
            return 0.7**tried if tried < MOST_TRIES else 0.0
        is_done = tried >= MOST_TRIES or kept >= MOST or (kept >= ENOUGH and identity in self._confirmed)
        return 0.0 if is_done else 0.1 / kept
