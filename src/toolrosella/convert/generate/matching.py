"""Which symbol a path or a sample means."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from toolrosella.evidence.model import Sample
from toolrosella.toolkit.findings import Symbol


@dataclass(eq=False)
class Subject:
    """One piece of code, under all its paths, with the calls of it that were seen."""

    symbol: Symbol
    samples: list[Sample] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return [self.symbol.target, *self.symbol.aliases]


class Subjects:
    def __init__(self, symbols: Iterable[Symbol], samples: Iterable[Sample]) -> None:
        self.all: list[Subject] = []
        self._by_identity: dict[str, Subject] = {}
        self._by_path: dict[str, Subject] = {}
        # What loads comes first, so it wins over a twin that does not.
        for symbol in sorted(symbols, key=lambda symbol: bool(symbol.load_error)):
            self._add(symbol)
        for subject in self.all:
            for alias in subject.symbol.aliases:
                self._by_path.setdefault(alias, subject)
        for sample in samples:
            if called := self._by_identity.get(sample.identity) or self._by_path.get(sample.target):
                called.samples.append(sample)

    def at(self, path: str) -> Subject | None:
        return self._by_path.get(path) or self._by_identity.get(path)

    def constructor_of(self, subject: Subject) -> Subject | None:
        owner = self.at(subject.symbol.owner) if subject.symbol.kind == "method" else None
        return owner if owner and owner.symbol.kind == "constructor" else None

    def _add(self, symbol: Symbol) -> None:
        known = self._by_path.get(symbol.target) or self._by_identity.get(symbol.identity)
        if known is None:
            known = Subject(symbol)
            self.all.append(known)
            self._by_path[symbol.target] = known
        elif known.symbol.worker == symbol.worker and not symbol.load_error:
            paths = dict.fromkeys([*known.paths, symbol.target, *symbol.aliases])
            known.symbol = replace(known.symbol, aliases=list(paths)[1:])
        if symbol.identity:
            self._by_identity.setdefault(symbol.identity, known)
