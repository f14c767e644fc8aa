"""What the authors put forward, and by which paths."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterable

from toolrosella.repository.prominence import weight_of
from toolrosella.repository.scan import Import
from toolrosella.toolkit.model import EvidenceKind

_QUOTED = re.compile(r"`~?\.?([A-Za-z][\w.]*\w)(?:\(\))?`")
_DOCUMENTED = re.compile(r"(?m)^\s*(?:\.\. auto(?:function|class|method)::|:::) +([\w.]+)|^ {3,4}~?([A-Za-z][\w.]+)$")
_USUAL_BREADTH = 25


class Prominence:
    """Weights of full paths, of bare names, and (as ".name") of methods called on some object."""

    def __init__(self, packages: Container[str], all_imports: Iterable[Import]) -> None:
        self._packages = packages
        # Documents often leave out the imports that their readers are used to.
        renamed = Counter((item.alias, item.path) for item in all_imports if item.alias)
        self._customary = {alias: path for (alias, path), count in reversed(renamed.most_common()) if count > 2}
        self._weights: dict[str, float] = {}
        self._paths: Counter[str] = Counter()

    def add(self, kind: EvidenceKind, file: str, imports: list[Import], called: Counter[str], prose: str) -> None:
        used = self._resolved(imports, called)
        self._paths.update(dict.fromkeys((key for key in used if "." in key[1:]), 1 if kind == "test" else 5))
        weight = _weight(kind, file)
        if not weight:
            return
        # A page that tours the whole API says less about each name than one that shows a few.
        weight /= math.sqrt(max(1, len(used) / _USUAL_BREADTH))
        for key, count in used.items():
            self._raise(key, weight * (1 + math.log10(count)))
        for name in dict.fromkeys(_QUOTED.findall(prose)):
            self._raise(name, weight / 4)
        if "auto" in prose or ":::" in prose:
            for directive, listed in _DOCUMENTED.findall(prose):
                self._raise(directive or listed, 0.3)

    def weights(self) -> dict[str, float]:
        return {key: round(weight, 2) for key, weight in self._weights.items()}

    def paths(self) -> dict[str, int]:
        """How much each full path is used, tests and docstrings included."""
        return dict(self._paths)

    def _raise(self, key: str, weight: float) -> None:
        self._weights[key] = self._weights.get(key, 0) + weight

    def _resolved(self, imports: list[Import], called: Counter[str]) -> Counter[str]:
        bound = dict(self._customary)
        for item in imports:
            bound[item.alias or item.name or item.top] = item.path if item.alias or item.name else item.top
        used: Counter[str] = Counter()
        for dotted, count in called.items():
            first, dot, rest = dotted.partition(".")
            path = bound.get(first, first) + dot + rest
            if path.partition(".")[0] in self._packages and "." in path:
                used[path] += count
            elif first not in bound:
                used[dot + dotted.rpartition(".")[2]] += count
        return used


def _weight(kind: EvidenceKind, file: str) -> float:
    if kind == "doctest" and file.endswith("/__init__.py"):
        # A package's docstring is its tutorial, the more so the nearer it is to the top.
        return 4 / file.removeprefix("src/").count("/")
    return weight_of(kind, file)
