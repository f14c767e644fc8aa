"""The passes of one conversion, and the way back to an earlier one."""

import time
from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from toolrosella.convert import environment
from toolrosella.convert.analyze import analyze
from toolrosella.convert.passes import Pass
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem, Round
from toolrosella.toolkit.hints import Hints

_DIAGNOSES_SHOWN = 8
MakePass = Callable[[Hints, Pass | None], Pass]


class Rounds:
    def __init__(self, context: Context, make_pass: MakePass) -> None:
        self.made: list[Round] = []
        self._context, self._make_pass = context, make_pass

    def make(self, last: Pass | None, hints: Hints, reasons: list[str], afresh: bool = False) -> Pass:
        """`last` is the pass whose environment is on disk. Unless `afresh`, what it found is used again."""
        start = time.monotonic()
        if reasons:
            self._context.progress("review", f"round {len(self.made)}: {reasons[0]}")
        made = self._make_pass(hints, None if afresh else last)
        self.made.append(
            Round(
                diagnoses=most_common(last.problems)[:_DIAGNOSES_SHOWN] if last else [],
                fixes=reasons,
                verified=made.verified,
                converted=made.manifest.converted,
                seconds=round(time.monotonic() - start, 1),
            )
        )
        return made

    def go_back(self, best: Pass, present: Pass, kept: int) -> None:
        """Undo the rounds after the first `kept`, which led to `best`."""
        self.made[kept:] = [replace(each, rolled_back=True) for each in self.made[kept:]]
        self.restore(best, present.hints)

    def restore(self, best: Pass, followed: Hints) -> None:
        """Put its source and environments back on disk, in place of those of the `followed` hints."""
        if best.hints.for_environment() != followed.for_environment():
            self._context.progress("review", "that did not help, so it is undone")
            # Past the deadline too: without its environment, the earlier pass is lost as well.
            context = self._context.with_more_time()
            if best.hints.for_text() != followed.for_text():
                analyze(context, best.hints)
            for found in best.findings:
                if found.environment is not None:
                    environment.built(context, found.report, best.hints)


def most_common(problems: list[Problem]) -> list[Problem]:
    """Each distinct problem once, with its count: those that stopped a stage first, then the frequent."""
    counts: Counter[tuple[str, str]] = Counter()
    first: dict[tuple[str, str], Problem] = {}
    for problem in problems:
        counts[problem.stage, problem.message] += problem.count
        first.setdefault((problem.stage, problem.message), problem)
    distinct = [replace(first[key], count=count) for key, count in counts.items()]
    return sorted(distinct, key=lambda each: (each.kind == "other", each.stage in ("observe", "analyze"), -each.count))
