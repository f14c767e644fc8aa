"""Repair as a search: from a failure that holds back the purpose, to the nearest hints with which it is gone.

Each candidate gets a probe, which builds its environment in a copy of the toolkit and runs only what failed.
"""

import dataclasses
import heapq
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from toolrosella.adapters import adapters
from toolrosella.convert import environment
from toolrosella.convert.analyze import analyze
from toolrosella.convert.observe import observe
from toolrosella.convert.passes import Pass, problems_in
from toolrosella.evidence.leads import Leads
from toolrosella.evidence.model import Findings, Observation, ReleaseInstead
from toolrosella.evidence.schedule import FILES_A_HEADLINE, Scope
from toolrosella.packages.downloads import kept
from toolrosella.repository import patching
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import AUTHORS_SLIP, Problem, StageError, Symbol
from toolrosella.toolkit.folder import CARRIED_FILES, Toolkit
from toolrosella.toolkit.hints import Fix, Hints
from toolrosella.toolkit.store import remove_tree

MOST_PROBES = 10  # for one failure
MOST_GUESSES = 4  # the same, if nothing in it points to a version
MOST_SEARCHES = 4  # in one conversion
MOST_FRUITLESS = 1  # of those, once the toolkit has a verified headline tool
PROBE_SECONDS = 60.0  # for the evidence that failed. What is still running by then has probably got further.
_OF_TIME_LEFT = 0.4
_OF_DATA = ("needs_network", "missing_data")
_OF_IMPORTS = ("syntax", "missing_module", "system_library", "build_error")
_BY_ITS_SIGN = ("changed_api", *_OF_IMPORTS)
_NO_PROGRAM = re.compile(r"command not found|\b(?:Error|status) 127\b")
_FOLDERS = re.compile(r"""(?<![\w.])/(?:[^\s/'"]+/)+""")  # each run has its own
_LINKED = ("source", "files", kept.FOLDER, patching.BEFORE)  # whose files are replaced, and never written


@dataclass(frozen=True)
class Obstacle:
    """A failure, and the tools that it keeps from being proved."""

    found: Findings
    problem: Problem
    tools: list[str]


class Search:
    def __init__(self, context: Context, is_allowed: Callable[[Hints], bool]) -> None:
        self._context, self._is_allowed = context, is_allowed
        self._searched: set[str] = set()  # the messages of failures
        self._fruitless = 0
        self._passed: tuple[list[Fix], Problem] | None = None

    def fixes(self, last: Pass) -> list[Fix]:
        """The steps past the first obstacle that can be passed."""
        is_useful = any(tool.verified for tool in last.manifest.headline)
        for obstacle in obstacles(self._context.toolkit, last):
            if is_useful and self._fruitless >= MOST_FRUITLESS:
                break
            if _sign(obstacle.problem) not in self._searched and len(self._searched) < MOST_SEARCHES:
                self._searched.add(_sign(obstacle.problem))
                if fixes := self._past(obstacle, last.hints):
                    self._passed = fixes, obstacle.problem
                    return fixes
                self._fruitless += 1
        return []

    def was_wrong(self, fixes: list[Fix], attempt: Pass) -> bool:
        """Whether these are its fixes, and the failure that their probe had passed is still there."""
        if self._passed is None or not any(fix in self._passed[0] for fix in fixes):
            return False
        problem = self._passed[1]
        return any((each.where, _sign(each)) == (problem.where, _sign(problem)) for each in attempt.problems)

    def _past(self, obstacle: Obstacle, start: Hints) -> list[Fix]:
        """Cheapest first. A probe that meets another failure has perhaps got further, so its neighbours join."""
        queue: list[tuple[float, int, list[Fix], Hints]] = []
        order, tried, met = count(), [start], {_sign(obstacle.problem)}

        def extend(context: Context, cost: float, path: list[Fix], hints: Hints, problem: Problem) -> None:
            report = obstacle.found.report
            for rank, fix in enumerate(adapters()[report.language].alternatives(context, report, hints, problem)):
                if self._is_allowed(fix.hints):
                    heapq.heappush(queue, (cost + rank, next(order), [*path, fix], hints.plus(fix.hints)))

        extend(self._context, 0, [], start, obstacle.problem)
        if not queue:
            return []
        most = MOST_GUESSES if (obstacle.problem.kind, obstacle.problem.stage) == ("other", "observe") else MOST_PROBES
        with _trial(self._context) as trial:
            while queue and len(tried) <= most and time.monotonic() < trial.deadline:
                cost, _, path, hints = heapq.heappop(queue)
                if hints in tried:
                    continue
                tried.append(hints)
                self._context.progress("review", f"probing {obstacle.problem.where} with {path[-1].hints.in_brief()}")
                if (problem := _probe(trial, obstacle, start, hints)) is None:
                    return path
                if _sign(problem) not in met and problem.stage != "environment":
                    met.add(_sign(problem))
                    extend(trial, cost + 0.5, path, hints, problem)
        return []


def obstacles(toolkit: Toolkit, last: Pass) -> Iterator[Obstacle]:
    """What keeps the main code from loading, and then what keeps half the headline tools or more from being proved."""
    headline = last.manifest.headline
    waiting = {tool.key for tool in headline if not tool.verified}
    least = min((tool.score for tool in headline), default=float("-inf"))
    mended = tuple(f'/{file.rpartition("/")[2]}"' for file in patching.mended_files(toolkit))
    for found in last.findings:
        symbols = found.survey.symbols
        errors = tuple(each.load_error[:80] for each in symbols if each.load_error and each.score >= least)
        for problem in problems_in(found):
            if problem.stage in ("survey", "environment") and _may_yield(problem, is_urgent=problem.stage == "survey"):
                is_main = problem.message.startswith(errors) or not last.working
                if is_main or any(file in problem.log for file in mended):
                    yield Obstacle(found, problem, [])
    for found in last.findings if 2 * len(waiting) >= len(headline) else ():
        leads = Leads(found.report, found.survey.symbols, last.hints)
        for symbol in (each for each in found.survey.symbols if each.key in waiting):
            for problem in _failures_of(symbol, leads, found.observation):
                if _may_yield(problem, is_urgent=len(waiting) == len(headline) or symbol.kind == "script"):
                    yield Obstacle(found, problem, [symbol.key])


def _failures_of(symbol: Symbol, leads: Leads, seen: Observation) -> list[Problem]:
    """A file that lacks its data, or meets its authors' slip, fails in later places too. No version mends those."""
    files = leads.of(symbol)[:FILES_A_HEADLINE]
    causes = [each for each in seen.problems if each.kind in _OF_DATA or AUTHORS_SLIP in each.message]
    doomed = {each.where for each in causes}
    own = (each for each in seen.problems if each.where in files or each.message.startswith(f"{symbol.target} "))
    return [each for each in own if each.where not in doomed or (each.kind in _OF_IMPORTS and each not in causes)]


def _may_yield(problem: Problem, is_urgent: bool) -> bool:
    """Any exception may come of a wrong version, but most do not.

    What we failed to read ourselves never does, nor does an example's call of a program that is not there.
    """
    if problem.stage == "survey" and not problem.log:
        return False
    if problem.stage == "observe" and _NO_PROGRAM.search(f"{problem.message}\n{problem.log}"):
        return False
    is_exception = problem.kind == "other" and 'File "' in problem.log and "AssertionError" not in problem.message
    return problem.kind in _BY_ITS_SIGN or (is_urgent and is_exception)


def _sign(problem: Problem) -> str:
    """The same for one failure in any environment."""
    said = problem.log.strip().rpartition("\n")[2] if problem.message.endswith("runs it.") else problem.message
    return _FOLDERS.sub("", said.partition(" (/")[0])


def _probe(context: Context, obstacle: Obstacle, start: Hints, hints: Hints) -> Problem | None:
    """What stands in the obstacle's place with these hints, if anything."""
    before, problem = obstacle.found, obstacle.problem
    report = before.report
    try:
        if hints.for_source() != start.for_source() or hints.for_source() != Hints():
            report = next((each for each in analyze(context, hints) if each.language == report.language), report)
        if problem.stage == "observe":
            found = _run_again(context, obstacle, replace(before, report=report), hints)
        else:
            found = environment.build(context, report, hints)
    except StageError as error:
        return error.problem
    except ReleaseInstead:
        return problem
    if found.environment is None:
        return found.survey.problems[0]
    if time.monotonic() >= context.deadline or (problem.stage == "observe" and not found.observation.ran):
        return problem
    others = {(each.where, _sign(each)) for each in problems_in(before)} - {(problem.where, _sign(problem))}
    left = (each for each in problems_in(found) if (each.where, _sign(each)) not in others)
    return next((each for each in left if _is_in_place_of(problem, each)), None)


def _run_again(context: Context, obstacle: Obstacle, found: Findings, hints: Hints) -> Findings:
    built = environment.built(context, found.report, hints)
    evidence = [each for each in found.report.evidence if each.file == obstacle.problem.where]
    narrowed = Findings(report=replace(found.report, evidence=evidence), environment=built, survey=found.survey)
    return observe(context, narrowed, Hints(skip=hints.skip), Scope(PROBE_SECONDS, obstacle.tools))


def _is_in_place_of(problem: Problem, other: Problem) -> bool:
    if other.stage == "environment":  # a pin that could not be installed proves nothing by its absence
        return problem.stage == "environment" or other.kind == "unresolvable"
    if problem.stage == "observe":
        return other.stage == "observe" and other.where == problem.where and _may_yield(other, is_urgent=True)
    return other.stage == "survey" and bool(other.log) and f"{problem.where}.".startswith(f"{other.where}.")


@contextmanager
def _trial(context: Context) -> Iterator[Context]:
    """A toolkit with the same source and no environment, since the real one may be serving calls."""
    real, place = context.toolkit.folder, Path(tempfile.mkdtemp(prefix="trial-", dir=context.scratch)).resolve()
    toolkit = Toolkit(place / "toolkit", place / "home")
    try:
        toolkit.folder.mkdir()
        for name in (name for name in (*_LINKED, "loose") if (real / name).is_dir()):
            copy = os.link if name in _LINKED else shutil.copy2
            shutil.copytree(real / name, toolkit.folder / name, symlinks=True, copy_function=copy)
        for file in (file for pattern in CARRIED_FILES for file in real.glob(pattern) if "conda" not in file.name):
            shutil.copy(file, toolkit.folder)
        now = time.monotonic()
        deadline = now + (context.deadline - now) * _OF_TIME_LEFT
        yield dataclasses.replace(context, toolkit=toolkit, deadline=deadline, is_trial=True)
    finally:
        remove_tree(place)
