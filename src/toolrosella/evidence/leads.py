"""Which files of evidence may call a tool, as far as reading them tells."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import PurePosixPath

from toolrosella import rules
from toolrosella.repository.prominence import weight_of
from toolrosella.toolkit.findings import CodeReport, Evidence, Symbol
from toolrosella.toolkit.hints import Hints

MOST_LEADS = 12
_WORTH: dict[str, float] = rules.values("ranking", "leads")


class Leads:
    def __init__(self, report: CodeReport, symbols: Iterable[Symbol], hints: Hints) -> None:
        self.evidence = [each for each in report.evidence if not any(fnmatch(each.file, glob) for glob in hints.skip)]
        self._files = {each.file for each in self.evidence}
        self._namesakes = Counter(name_of(symbol.target) for symbol in symbols)
        self._naming: dict[str, list[tuple[Evidence, frozenset[str]]]] = defaultdict(list)
        for each in self.evidence:
            for name in (names := frozenset(each.mentions)):
                self._naming[name].append((each, names))
        # A manual page is about its tool, whatever its examples name.
        self._pages = {each.file for each in self.evidence if each.kind == "doctest" and not each.module}

    def of(self, symbol: Symbol) -> list[str]:
        """The likeliest first. A script or a command is its own evidence."""
        if symbol.kind in ("script", "command"):
            return [symbol.target] if symbol.kind == "command" or symbol.target in self._files else []
        names = dict.fromkeys(map(name_of, (symbol.target, *symbol.aliases)))
        names = {name_of(symbol.owner): None} if "__call__" in names else names
        found = [
            (_worth(symbol, each) * self._certainty(symbol, each, named), each)
            for name in names
            for each, named in self._naming.get(name, ())
        ]
        # Files of one kind tend to fail alike, as when every tutorial downloads its data.
        earlier: Counter[str] = Counter()
        mixed: dict[str, float] = {symbol.file: _WORTH["own"]} if symbol.file in self._pages else {}
        for worth, each in sorted(found, key=lambda pair: -pair[0])[: 4 * MOST_LEADS]:
            mixed.setdefault(each.file, worth * _WORTH["same_kind"] ** earlier[each.kind])
            earlier[each.kind] += 1
        return sorted(mixed, key=lambda file: -mixed[file])[:MOST_LEADS]

    def _certainty(self, symbol: Symbol, evidence: Evidence, named: frozenset[str]) -> float:
        """That the name in this file means this tool."""
        module = PurePosixPath(symbol.file).stem.strip("_").lower()
        is_about_it = bool(module) and module in evidence.file.lower()
        is_sure = name_of(symbol.owner) in named if symbol.owner else self._namesakes[name_of(symbol.target)] == 1
        chance = (
            1.0 if is_sure or evidence.file == symbol.file else 0.5 / self._namesakes[name_of(symbol.target)] ** 0.5
        )
        return chance * (_WORTH["named_after_it"] if is_about_it else 1)


def name_of(target: str) -> str:
    """As evidence writes it. An R name may hold dots."""
    return target.rpartition("::" if "::" in target else ".")[2]


def _worth(symbol: Symbol, evidence: Evidence) -> float:
    if evidence.file == symbol.file and evidence.kind == "doctest":
        return _WORTH["own"]
    if evidence.kind in ("test", "doctest"):
        return _WORTH[evidence.kind]
    # A tutorial runs from its start, so a long one is slow to reach anything.
    shown = weight_of(evidence.kind, evidence.file) / (1 + len(evidence.mentions) / _WORTH["long_tutorial"])
    return shown * _WORTH["headline_tutorial" if symbol.headline else "tutorial"]
