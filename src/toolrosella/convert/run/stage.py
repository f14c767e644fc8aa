"""Which receipts to replay, and in what order."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from toolrosella.convert.run.replay import Replayer, in_lanes
from toolrosella.convert.run.trial import PARTIAL, UNREPLAYED, Trial
from toolrosella.evidence.model import Candidate
from toolrosella.evidence.schedule import Scope
from toolrosella.guests.protocol.clock import Timer
from toolrosella.packages.downloads.kept import downloads_of
from toolrosella.runtime import Policy
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.model import Manifest, Origin, Receipt, Tool

MOST_TRIES = 4
RECEIPTS = 3  # of a headline tool
MOST_OTHERS = 120  # tools beside the foremost whose examples were met on the way, and are replayed if they are quick
MOST_FIGURES = 40
_TOOLS_A_LANE = 6
_KEPT = "It gets the downloads that were kept"


@dataclass(frozen=True)
class Verified:
    tools: list[Tool]
    receipts: list[Receipt]


def run(context: Context, manifest: Manifest, candidates: list[Candidate], scope: Scope, settled: Verified) -> Verified:
    """A tool in `settled` keeps its status and receipts, unless it is now called differently."""
    earlier = {tool.target: tool for tool in settled.tools}
    kept = {c.tool.target: earlier[c.tool.target] for c in candidates if _is_same(c.tool, earlier)}
    proven: dict[str, list[Origin]] = defaultdict(list)
    for receipt in settled.receipts:
        proven[receipt.target].append(receipt.origin)
    trials = {
        c.tool.target: Trial.of(
            replace(c, foremost=c.foremost or c.tool.target in proven or c.tool.key in (scope.tools or ())),
            proven.get(c.tool.target, []),
        )
        for c in candidates
        if c.tool.target not in kept
    }
    if open_trials := [trial for trial in trials.values() if trial.waiting]:
        served = replace(manifest, tools=[candidate.tool for candidate in candidates])
        policy = Policy(
            network=context.network, secrets=context.secrets, memory=context.memory, sandbox=context.sandbox
        )
        cores = min(context.cores, 1 + len(open_trials) // _TOOLS_A_LANE)
        in_lanes(context.toolkit, served, policy, cores, _ReplayQueue(context, open_trials, scope).jobs())
        _keep_figures(context, open_trials)
    tools = [
        _with_verdict(c.tool, kept[c.tool.target]) if c.tool.target in kept else trials[c.tool.target].verdict()
        for c in candidates
    ]
    if not context.network and (downloads := downloads_of(context.toolkit).kept):
        tools = [_offline(tool, min(each.date for each in downloads)) for tool in tools]
    receipts = [receipt for trial in trials.values() for receipt, _ in trial.held]
    return Verified(tools, [receipt for receipt in settled.receipts if receipt.target in kept] + receipts)


def _offline(tool: Tool, since: str) -> Tool:
    """A receipt that held with no network has connected only to what the toolkit keeps."""
    if not (tool.held and tool.effects.network):
        return tool
    note = f"{_KEPT} on {since}, unless their host is granted with --host."
    return replace(tool, effects=replace(tool.effects, network=False), notes=[*tool.notes, note])


def _keep_figures(context: Context, trials: list[Trial]) -> None:
    for trial in [trial for trial in trials if trial.held and trial.example[1].figure][:MOST_FIGURES]:
        path = context.toolkit.figure_file(trial.candidate.tool.target)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(trial.example[1].figure)


def _is_same(tool: Tool, earlier: Mapping[str, Tool]) -> bool:
    known = earlier.get(tool.target)
    return known is not None and (known.binding, known.steps) == (tool.binding, tool.steps)


def _with_verdict(tool: Tool, known: Tool) -> Tool:
    fields = ("status", "reason", "example", "example_result", "held", "tried", "effects")
    notes = tool.notes + [note for note in known.notes if note.startswith((PARTIAL, _KEPT))]
    return replace(
        tool, notes=notes, pending=known.reason == UNREPLAYED, **{name: getattr(known, name) for name in fields}
    )


class _ReplayQueue:
    """First one receipt for each tool that has an example, best tool first; then made-up inputs; then more receipts."""

    def __init__(self, context: Context, trials: list[Trial], scope: Scope) -> None:
        self._context, self._seconds = context, scope.seconds
        others = [trial for trial in trials if not trial.candidate.foremost]
        others = others if scope.everything else [trial for trial in others if trial.is_quick][:MOST_OTHERS]
        self._trials = [trial for trial in trials if trial.candidate.foremost] + others
        self._timer: Timer | None = None

    def jobs(self) -> Iterator[Callable[[Replayer], Awaitable[None]]]:
        for wants_more in (_lacks_proof, _could_rise, _lacks_receipts):
            for rank, trial in enumerate(self._trials, 1):
                if trial.waiting and wants_more(trial) and not self._is_late(trial):
                    self._context.progress("run", f"{rank} of {len(self._trials)} tools: {trial.candidate.tool.target}")
                    yield partial(self._try, trial, wants_more)

    async def _try(self, trial: Trial, wants_more: Callable[[Trial], bool], lane: Replayer) -> None:
        while trial.tried < MOST_TRIES and wants_more(trial) and (sample := trial.next_sample()):
            await trial.attempt(lane, sample, self._context.deadline)
            # The clock starts with the first answer, so a library that is slow to load loses nothing.
            self._timer = self._timer or Timer()
            if self._is_late(trial):
                return

    def _is_late(self, trial: Trial) -> bool:
        spent = self._timer.elapsed() if self._timer else 0
        share = 3 if trial.candidate.foremost and not trial.held else 1
        return time.monotonic() > self._context.deadline or spent > share * self._seconds


def _lacks_proof(trial: Trial) -> bool:
    return not trial.is_verified and trial.has_example()


def _could_rise(trial: Trial) -> bool:
    return trial.could_rise() and (trial.is_quick or not trial.is_verified)


def _lacks_receipts(trial: Trial) -> bool:
    return trial.candidate.tool.headline and trial.is_quick and 0 < len(trial.held) < RECEIPTS
