"""The review stage: turn failures into hints, make another pass, and keep it unless it loses tools."""

import time
from functools import reduce
from typing import TYPE_CHECKING

from toolrosella.adapters import adapters
from toolrosella.convert.passes import Pass, problems_in
from toolrosella.convert.rounds import MakePass, Rounds
from toolrosella.convert.searching import Search
from toolrosella.evidence.leads import name_of
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.hints import Fix, Hints
from toolrosella.toolkit.model import Tool

if TYPE_CHECKING:
    from toolrosella.convert.advice import Adviser

ROUNDS = 3
PLENTY = 25  # verified tools, with which only a headline tool is worth changing the packages that work
_WORTH_A_ROUND = 0.25  # of those tools, that missing packages must hold back
_HEADLINE_WORTH = 4  # in other tools, beside itself
LEAST_SECONDS = 20


class Review:
    def __init__(self, context: Context, make_pass: MakePass, adviser: "Adviser | None", rounds: int = ROUNDS) -> None:
        self._context, self._adviser, self._most = context, adviser, rounds
        self._rounds = Rounds(context, make_pass)
        self.rounds = self._rounds.made
        self._harmful: list[Hints] = []
        self._given = Hints()
        self._search = Search(context, self._is_allowed)

    def conduct(self, hints: Hints) -> Pass:
        self._given = hints
        best = self._rounds.make(None, hints, [])
        while len(self.rounds) <= self._most and self._has_time() and (fixes := self._fixes(best)):
            best = self._attempt(best, fixes)
        if self._adviser and self._most and self._has_time():
            best = self._adviser.repair(self._context, self._rounds, hints, best)
        if self._adviser and best.manifest.tools and self._has_time():
            fixes = self._adviser.summarise(self._context, best.reports, best.hints)
            fixes += self._adviser.improve(self._context, best.reports, best.symbols, best.manifest.tools, best.hints)
            best = self._attempt(best, fixes) if fixes else best
        return best

    def _has_time(self) -> bool:
        return self._context.deadline - time.monotonic() > LEAST_SECONDS + self.rounds[-1].seconds / 2

    def _fixes(self, last: Pass) -> list[Fix]:
        if any(problem.kind == "index_unreachable" for problem in last.problems):
            return []
        return self._by_rules(last) or self._fresh(last, self._search.fixes(last))

    def _is_allowed(self, more: Hints) -> bool:
        """What the conversion was given may be the user's word."""
        return more not in self._harmful and not any(
            getattr(more, name) and getattr(self._given, name) for name in ("python", "as_of", "project")
        )

    def _by_rules(self, last: Pass) -> list[Fix]:
        held = _held_back(last)
        is_gentle = last.verified >= PLENTY and not any(tool.headline for tool in held)
        missed = sum(tool.listed or tool.status == "failed" for tool in held)
        if is_gentle and (len(self.rounds) > 1 or missed < last.verified * _WORTH_A_ROUND):
            return []
        fixes = [
            fix
            for found in last.findings
            for fix in adapters()[found.report.language].diagnose(
                self._context, found.report, last.hints, problems_in(found)
            )
        ]
        return [fix for fix in self._fresh(last, fixes) if not is_gentle or _only_adds(fix)]

    def _fresh(self, last: Pass, fixes: list[Fix]) -> list[Fix]:
        return [fix for fix in fixes if fix.hints not in self._harmful and last.hints.plus(fix.hints) != last.hints]

    def _attempt(self, best: Pass, fixes: list[Fix]) -> Pass:
        hints = reduce(Hints.plus, (fix.hints for fix in fixes), best.hints)
        attempt = self._rounds.make(best, hints, [fix.reason for fix in fixes])
        if _worth(attempt) >= _worth(best) and not self._search.was_wrong(fixes, attempt):
            return attempt
        # The gentler fixes of a round that did harm get a round of their own.
        self._harmful += [fix.hints for fix in [fix for fix in fixes if not _only_adds(fix)] or fixes]
        self._rounds.go_back(best, attempt, len(self.rounds) - 1)
        return best


def _held_back(last: Pass) -> list[Tool]:
    """The tools that might be verified if no package were missing or changed."""
    blocked = {problem.where for problem in last.problems if problem.kind in ("missing_module", "changed_api")}
    evidence = [each for report in last.reports for each in report.evidence]
    named = {name for each in evidence if each.file in blocked for name in each.mentions}
    shown = {name for each in evidence for name in each.mentions}
    waiting = {name_of(tool.target): tool for tool in reversed(last.manifest.tools) if not tool.verified}
    return [tool for name, tool in waiting.items() if name in (shown if tool.status == "failed" else named)]


def _worth(each: Pass) -> tuple[int, int, bool, int]:
    headline = sum(tool.verified for tool in each.manifest.headline)
    return (
        each.verified + _HEADLINE_WORTH * headline,
        each.working,
        any(not symbol.load_error for symbol in each.symbols),
        sum(found.environment is not None for found in each.findings),
    )


def _only_adds(fix: Fix) -> bool:
    return fix.hints == Hints(packages=fix.hints.packages, extras=fix.hints.extras, env=fix.hints.env)
