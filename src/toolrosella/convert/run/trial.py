"""One tool on trial: what each of its samples proves, and the status that follows."""

import time
from dataclasses import dataclass, field
from dataclasses import replace as replace_fields

from msgspec.structs import replace

from toolrosella.convert.run.compare import brief, condensed, named
from toolrosella.convert.run.judging import fault_of, judge
from toolrosella.convert.run.reception import is_only_the_day
from toolrosella.convert.run.replay import Replayed, Replayer
from toolrosella.evidence.model import Candidate, Sample
from toolrosella.evidence.schedule import HEADLINE_PATIENCE
from toolrosella.text import clean
from toolrosella.toolkit.model import (
    NOT_THE_AUTHORS,
    RTOL,
    STATUSES,
    VERIFIED,
    Effects,
    Origin,
    Receipt,
    Status,
    Tool,
    Witness,
)

PARTIAL = "Its proof leaves out"
UNREPLAYED = "Its example has not been replayed yet."
MADE_UP_FAILED = "Made-up inputs failed:"
LEAST_SECONDS = 20.0  # a replay may have to import what the evidence had already loaded
GUESS_SECONDS = 10.0  # made-up inputs may ask for endless work
QUICK_SECONDS = 0.5  # of processor time
_SLOWDOWN = 5


def seconds_for(direct_seconds: float) -> float:
    return LEAST_SECONDS + _SLOWDOWN * direct_seconds


def status_of(receipt: Receipt) -> Status:
    if receipt.varies or receipt.origin.kind in NOT_THE_AUTHORS:
        return "ran"
    return "confirmed" if receipt.checked else "reproduced"


@dataclass
class Trial:
    candidate: Candidate
    waiting: list[Sample]
    held: list[tuple[Receipt, Replayed]] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    tried: int = 0

    @classmethod
    def of(cls, candidate: Candidate, proven: list[Origin]) -> "Trial":
        """The samples from `proven` places have held before, so they come first."""
        usable = [each for each in candidate.samples if each.steps and not (each.expected and each.expected.void)]
        usable.sort(key=lambda each: each.origin not in proven or _promise(each) == "ran")
        return cls(candidate, usable if candidate.tool.status != "failed" else [])

    @property
    def status(self) -> Status:
        return min((status_of(receipt) for receipt, _ in self.held), key=STATUSES.index, default="untested")

    @property
    def example(self) -> tuple[Receipt, Replayed]:
        """The first receipt that is as good as the tool's status. There must be one."""
        return next(pair for pair in self.held if (status_of(pair[0]) == "ran") == (self.status == "ran"))

    def next_sample(self) -> Sample | None:
        """The best one; but once there is a receipt, first one that could raise the status."""
        better = [each for each in self.waiting if STATUSES.index(_promise(each)) < STATUSES.index(self.status)]
        sample = next(iter(better or self.waiting), None)
        self.waiting = [each for each in self.waiting if each is not sample]
        return sample

    @property
    def is_verified(self) -> bool:
        return self.status in VERIFIED

    def has_example(self) -> bool:
        """Whether a call that really ran is yet to be replayed."""
        return any(each.expected for each in self.waiting)

    @property
    def is_quick(self) -> bool:
        return all(each.effects.seconds < QUICK_SECONDS for each in self.waiting[:1])

    def could_rise(self) -> bool:
        return any(STATUSES.index(_promise(each)) < STATUSES.index(self.status) for each in self.waiting)

    async def attempt(self, lane: Replayer, sample: Sample, deadline: float) -> None:
        self.tried += 1
        # The direct call may have found compiled what the replay must compile.
        needed = seconds_for(sample.effects.seconds) + (HEADLINE_PATIENCE if self.candidate.tool.headline else 0)
        seconds = min(needed if sample.expected else GUESS_SECONDS, deadline - time.monotonic())
        steps, expected = sample.steps, sample.expected
        if expected is None:
            first = await lane.replay(steps, seconds)
            if fault := fault_of(None, first):
                return self.reasons.append(fault)
            expected = first.witness
        found = await judge(lane, steps, expected, seconds)
        if found.fault and sample.settings and sample.expected:
            settled = await judge(lane, [*sample.settings, *steps], expected, seconds)
            if not settled.fault:
                steps, found = [*sample.settings, *steps], settled
        if found.fault and not found.varies:
            return self.reasons.append(found.fault)
        receipt = Receipt(
            target=self.candidate.tool.target,
            steps=steps,
            expected=condensed(replace(expected, plain=[]), found.masked),
            origin=sample.origin,
            checked=sample.checked,
            varies=found.varies or is_only_the_day(expected),
            rtol=RTOL,
            masked=list(found.masked),
        )
        return self.held.append((receipt, replace_fields(found.replayed, witness=Witness())))

    def verdict(self) -> Tool:
        tool = self.candidate.tool
        if tool.status == "failed":
            return tool
        effects = _merged(tool.effects, self.candidate.samples, [replayed.effects for _, replayed in self.held])
        tool = replace(tool, status=self.status, held=len(self.held), tried=self.tried, effects=effects)
        tool = replace(tool, pending=not self.is_verified and not self.tried and self.has_example())
        if not self.held:
            return replace(tool, reason=self._why_untested(), example=None)
        receipt, replayed = self.example
        reason = "" if self.status != "ran" else _why_ran(receipt)
        notes = tool.notes + (_uncompared(receipt) if self.is_verified else [])
        return replace(tool, reason=reason, notes=notes, example=receipt.steps, example_result=_shown(replayed))

    def _why_untested(self) -> str:
        samples = self.candidate.samples
        voids = [each.expected.void for each in samples if each.expected and each.expected.void]
        if self.reasons and any(each.expected and not each.expected.void for each in samples):
            return f"Its example did not hold: {self.reasons[0]}"
        if self.has_example():
            return UNREPLAYED
        if voids:
            return f"Its example proves nothing: {voids[0]}."
        if reasons := [each.reason for each in samples if each.reason]:
            return f"Its example cannot be replayed: {reasons[0].rstrip('.')}."
        if self.reasons:
            return f"{MADE_UP_FAILED} {self.reasons[0]}"
        return self.candidate.tool.reason


def _promise(sample: Sample) -> Status:
    if sample.expected is None or sample.origin.kind in NOT_THE_AUTHORS:
        return "ran"
    return "confirmed" if sample.checked else "reproduced"


def _uncompared(receipt: Receipt) -> list[str]:
    varying = list(dict.fromkeys(named(receipt.expected, place) for place in receipt.masked))
    shown = ", ".join(varying[:3]) + (f" and {len(varying) - 3} more" if len(varying) > 3 else "")
    left_out = [f"what differs between runs ({shown})"] if varying else []
    left_out += [clean(gap, 100) for gap in receipt.expected.partial[:5]]
    return [f"{PARTIAL} {'; '.join(left_out)}."] if left_out else []


def _why_ran(receipt: Receipt) -> str:
    if receipt.varies:
        return "Its result differs between runs."
    what = "Its example's inputs" + ("" if receipt.origin.kind == "rule" else ", or patches to its code,")
    return f"{what} come from a {receipt.origin.kind}, not from its authors."


def _shown(replayed: Replayed) -> str:
    result = replayed.result
    if isinstance(result, dict) and "handle" in result:
        result = {key: value for key, value in result.items() if key != "handle"}
    return brief(result, 300)


def _merged(read: Effects, samples: list[Sample], replays: list[Effects]) -> Effects:
    """All that was seen. Only the network is left out where the code mentions it but a replay did without."""
    seen = [each for each in (*(sample.effects for sample in samples), *replays) if each.observed]
    every = [read, *seen]
    return Effects(
        observed=bool(seen),
        writes=any(each.writes for each in every),
        mutates=any(each.mutates for each in every),
        processes=any(each.processes for each in every),
        network=any(each.network for each in replays or every),
        gpu=any(each.gpu for each in every),
        shell=sorted({name for each in every for name in each.shell}),
        evaluates=sorted({name for each in every for name in each.evaluates}),
        outputs=sorted({name for each in every for name in each.outputs}),
        seconds=round(max((each.seconds for each in replays), default=0.0), 4),
        memory=max((each.memory for each in replays), default=0),
    )
