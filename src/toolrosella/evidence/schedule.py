"""Which evidence is wanted, in what order, and how long it may take. `Observation.ran` records what has run."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import TypeVar

from toolrosella.evidence.model import Environment, Survey
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Evidence, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import EvidenceKind

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Plan:
    """What an adapter is asked to observe. The hints' examples come first, then `evidence`."""

    report: CodeReport
    environment: Environment
    survey: Survey  # its symbols are best first, which says what to spend a short time on
    hints: Hints
    evidence: list[Evidence]
    seconds: float
    only_examples: bool = False  # nothing has changed since the repository's own evidence ran

    def examples(self, language: str) -> list[tuple[EvidenceKind, str, str]]:
        """The kind, name and code of each that the hints give in this language."""
        own = (each for each in self.hints.examples if each.language.lower() == language)
        return [("model" if each.by == "model" else "hint", each.file_name, each.code) for each in own]


def wanted_evidence(
    report: CodeReport, tools: list[Symbol], hints: Hints, files: Collection[str] | None = None
) -> list[Evidence]:
    """All that the hints do not skip, or only `files`. The manual pages of the most prominent tools go first."""
    evidence = [each for each in report.evidence if not any(fnmatch(each.file, glob) for glob in hints.skip)]
    evidence = [each for each in evidence if files is None or each.file in files]
    worth: dict[str, float] = defaultdict(float)
    for tool in tools:
        worth[tool.file] += 0.1 + report.prominence.get(tool.target, 0)
    pages = iter(sorted((each for each in evidence if each.kind == "doctest"), key=lambda page: -worth[page.file]))
    return [next(pages) if each.kind == "doctest" else each for each in evidence]


def files_naming(report: CodeReport, targets: Iterable[str]) -> set[str]:
    """The evidence that may call any of these tools."""
    names = {target.rpartition(".")[2].rpartition("::")[2] for target in targets}
    return {each.file for each in report.evidence if names.intersection(each.mentions)}


class Budget:
    """So many seconds from now, and never past the end of the conversion."""

    def __init__(self, context: Context, seconds: float) -> None:
        self._end = min(time.monotonic() + seconds, context.deadline)

    def left(self) -> float:
        return self._end - time.monotonic()


def in_parallel(lanes: int, act: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """They are begun in their order, and answered in it."""
    with ThreadPoolExecutor(lanes) as pool:
        return list(pool.map(act, items))
