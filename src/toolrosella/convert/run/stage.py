"""Which receipts to replay in the time that there is."""

import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from toolrosella.convert.run.replay import Replayer, in_lanes
from toolrosella.convert.run.trial import PARTIAL, Trial
from toolrosella.evidence.model import Candidate
from toolrosella.guests.protocol.clock import Timer
from toolrosella.runtime import Policy
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.model import Manifest, Receipt, Tool

MOST_TRIES = 4
FOREMOST = 40  # the tools likely to be listed are always tried, and get up to three receipts
RECEIPTS = 3
_TOOLS_A_LANE = 6
_REPLAY_SECONDS, _FIGURE_SECONDS = 0.05, 0.2  # beside the time of the direct call


@dataclass(frozen=True)
class Verified:
    tools: list[Tool]
    receipts: list[Receipt]


def run(
    context: Context, manifest: Manifest, candidates: list[Candidate], seconds: float, settled: Verified
) -> Verified:
    """A tool in `settled` keeps its status and receipts, unless it is now called differently."""
    earlier = {tool.target: tool for tool in settled.tools}
    kept = {c.tool.target: earlier[c.tool.target] for c in candidates if _is_same(c.tool, earlier)}
    trials = {c.tool.target: Trial.of(c) for c in candidates if c.tool.target not in kept}
    if open_trials := [trial for trial in trials.values() if trial.waiting]:
        served = replace(manifest, tools=[candidate.tool for candidate in candidates])
        policy = Policy(
            network=context.network, secrets=context.secrets, memory=context.memory, sandbox=context.sandbox
        )
        cores = min(context.cores, 1 + len(open_trials) // _TOOLS_A_LANE)
        in_lanes(context.toolkit, served, policy, cores, _ReplayQueue(context, open_trials, seconds).jobs())
        _keep_figures(context, open_trials)
    tools = [
        _with_verdict(c.tool, kept[c.tool.target]) if c.tool.target in kept else trials[c.tool.target].verdict()
        for c in candidates
    ]
    receipts = [receipt for trial in trials.values() for receipt, _ in trial.held]
    return Verified(tools, [receipt for receipt in settled.receipts if receipt.target in kept] + receipts)


def _keep_figures(context: Context, trials: list[Trial]) -> None:
    for trial in [trial for trial in trials if trial.held and trial.example[1].figure][:FOREMOST]:
        path = context.toolkit.figure_file(trial.candidate.tool.target)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(trial.example[1].figure)


def _is_same(tool: Tool, earlier: Mapping[str, Tool]) -> bool:
    known = earlier.get(tool.target)
    return known is not None and (known.binding, known.steps) == (tool.binding, tool.steps)


def _with_verdict(tool: Tool, known: Tool) -> Tool:
    fields = ("status", "reason", "example", "example_result", "held", "tried", "effects")
    notes = tool.notes + [note for note in known.notes if note.startswith(PARTIAL)]
    return replace(tool, notes=notes, **{name: getattr(known, name) for name in fields})


def _quick_first(trials: list[Trial]) -> list[Trial]:
    """After the foremost, a slow tool gives way to the many quick ones that its time would prove."""

    def price(rank: int) -> float:
        sample = trials[rank].waiting[0]
        draws = bool(sample.expected and "figures" in sample.expected.changed)
        return rank * (_REPLAY_SECONDS + sample.effects.seconds + _FIGURE_SECONDS * draws)

    return trials[:FOREMOST] + [trials[rank] for rank in sorted(range(FOREMOST, len(trials)), key=price)]


class _ReplayQueue:
    """First one receipt for each tool that has an example, best tool first; then made-up inputs; then more receipts."""

    def __init__(self, context: Context, trials: list[Trial], seconds: float) -> None:
        self._context, self._trials, self._seconds = context, trials, seconds
        self._timer: Timer | None = None

    def jobs(self) -> Iterator[Callable[[Replayer], Awaitable[None]]]:
        shown = _quick_first([trial for trial in self._trials if trial.has_example()])
        for rank, trial in enumerate(shown):
            if self._is_late(3 if rank < FOREMOST else 1.5):
                break
            self._context.progress("run", f"{rank + 1} of {len(shown)} tools: {trial.candidate.tool.target}")
            yield partial(self._try, trial, lambda trial: not trial.is_verified and trial.has_example())
        self._context.progress("run", "more receipts")
        foremost, others = self._trials[:FOREMOST], self._trials[FOREMOST:]
        rounds: list[tuple[list[Trial], Callable[[Trial], bool]]] = [
            (foremost, Trial.could_rise),
            (foremost, lambda trial: 0 < len(trial.held) < RECEIPTS),
            (others, Trial.could_rise),
        ]
        for trials, wants_more in rounds:
            for trial in trials:
                if trial.waiting and wants_more(trial) and not self._is_late(1):
                    yield partial(self._try, trial, wants_more)

    async def _try(self, trial: Trial, wants_more: Callable[[Trial], bool], lane: Replayer) -> None:
        while trial.tried < MOST_TRIES and wants_more(trial) and (sample := trial.next_sample()):
            await trial.attempt(lane, sample, self._context.deadline)
            # The clock starts with the first answer, so a library that is slow to load loses nothing.
            self._timer = self._timer or Timer()
            if self._is_late(1.25):
                return

    def _is_late(self, share: float) -> bool:
        spent = self._timer.elapsed() if self._timer else 0
        return time.monotonic() > self._context.deadline or spent > share * self._seconds
