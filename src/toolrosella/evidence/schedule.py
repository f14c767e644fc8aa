"""Which evidence is wanted, for which tools, and in what order. Time limits only stop what goes wrong."""

import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from toolrosella.evidence.leads import MOST_LEADS, Leads
from toolrosella.evidence.model import Environment, Findings, Survey
from toolrosella.guests.protocol.clock import busyness
from toolrosella.repository import roles
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Evidence, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import EvidenceKind

T = TypeVar("T")
R = TypeVar("R")

FEW_FILES = 16  # of evidence, which are simply all run
FILES_A_TOOL, FILES_A_HEADLINE = 3, 6
PATIENCE, HEADLINE_PATIENCE = 3.0, 60.0  # seconds for one example


@dataclass(frozen=True)
class Scope:
    """How much is to be proved: the foremost tools, unless it says otherwise."""

    seconds: float
    tools: Collection[str] | None = None  # their keys
    everything: bool = False
    proved: frozenset[str] = frozenset()  # the tools that need no more samples
    files: int = FILES_A_TOOL  # that may be tried for each
    patient: bool = False  # each is waited for as a headline tool is
    again: bool = False  # the files that have been tried for them count too
    only_examples: bool = False  # those of the hints


@dataclass(frozen=True)
class Wish:
    """A tool, and the files to try for it until one shows it at work."""

    tool: str
    files: list[str]
    headline: bool = False
    foremost: bool = True


@dataclass(frozen=True)
class Plan:
    """What an adapter is asked to observe. The hints' examples come first, then `evidence`."""

    report: CodeReport
    environment: Environment
    survey: Survey  # its symbols are best first
    hints: Hints
    evidence: list[Evidence]
    seconds: float
    only_examples: bool = False
    wishes: list[Wish] = field(default_factory=list)
    aimed: frozenset[str] = frozenset()  # the files that need run only as far as the wishes ask
    proved: frozenset[str] = frozenset()

    def examples(self, language: str) -> list[tuple[EvidenceKind, str, str]]:
        """The kind, name and code of each that the hints give in this language."""
        own = (each for each in self.hints.examples if each.language.lower() == language)
        return [("model" if each.by == "model" else "hint", each.file_name, each.code) for each in own]

    def wished(self, kind: str) -> list[tuple[Symbol, Wish]]:
        """The tools of this kind that are to be proved, best first."""
        wishes = {wish.tool: wish for wish in self.wishes}
        return [(each, wishes[each.key]) for each in self.survey.symbols if each.kind == kind and each.key in wishes]

    def patience(self, is_headline: bool) -> float:
        return min(HEADLINE_PATIENCE, self.seconds) if is_headline else min(PATIENCE, self.seconds / 3)

    def likeliest(self) -> list[Evidence]:
        """For a tracer that runs all it is given: without the files that a wish names only in case others fail."""
        first = {file for wish in self.wishes for file in wish.files[: FILES_A_TOOL if wish.headline else 1]}
        return [each for each in self.evidence if each.file in first or each.file not in self.aimed]


def plan_for(found: Findings, environment: Environment, hints: Hints, scope: Scope) -> Plan:
    """What has not yet been tried for the tools in the scope."""
    report, survey, seen = found.report, found.survey, found.observation
    if scope.only_examples:
        return Plan(report, environment, survey, hints, [], scope.seconds, only_examples=True)
    leads = Leads(report, survey.symbols, hints)
    is_all = scope.everything or (len(leads.evidence) <= FEW_FILES and not scope.patient)
    wishes = []
    for symbol in survey.symbols:
        is_wanted = (is_all or symbol.foremost) if scope.tools is None else symbol.key in scope.tools
        most = max(scope.files, FILES_A_HEADLINE if symbol.headline else 0)
        files = leads.of(symbol) if is_wanted and not symbol.load_error else []
        if files := (files if scope.again else seen.untried(symbol, files))[:most]:
            is_headline = symbol.headline or scope.patient
            wishes.append(Wish(symbol.key, files, is_headline, symbol.foremost or is_headline))
    whole = {each.file for each in leads.evidence if is_all or roles.is_front_page(each.file)}
    whole -= set(seen.run_whole)
    # Every tool's first file comes before any tool's second.
    turns = (wish.files[turn : turn + 1] for turn in range(MOST_LEADS) for wish in wishes)
    order = {file: place for place, file in enumerate(dict.fromkeys(file for files in turns for file in files))}
    evidence = [each for each in leads.evidence if each.file in order or each.file in whole]
    evidence.sort(key=lambda each: (not roles.is_front_page(each.file), order.get(each.file, len(order))))
    aimed = frozenset(order) - whole
    return Plan(report, environment, survey, hints, evidence, scope.seconds, False, wishes, aimed, scope.proved)


class Budget:
    """So many seconds from now, more on a busy machine, and never past the end of the conversion."""

    def __init__(self, context: Context, seconds: float) -> None:
        self._end = min(time.monotonic() + seconds * busyness(), context.deadline)

    def left(self) -> float:
        return self._end - time.monotonic()


def in_turn(context: Context, act: Callable[[T], R], items: list[T]) -> list[R]:
    """Or all at once, where the context asks for that."""
    return in_parallel(len(items), act, items) if context.side_by_side else list(map(act, items))


def in_parallel(lanes: int, act: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """They are begun in their order, and answered in it."""
    with ThreadPoolExecutor(lanes) as pool:
        return list(pool.map(act, items))
