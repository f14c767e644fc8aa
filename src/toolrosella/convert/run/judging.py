"""Replay steps until it is clear whether they give what was expected. Converting and verifying judge alike."""

import asyncio
import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from toolrosella.convert.run.compare import CLOCK, Difference, difference, differences, is_now
from toolrosella.convert.run.masks import leaves_enough
from toolrosella.convert.run.replay import Replayed, Replayer
from toolrosella.toolkit.model import RTOL, Place, Step, Witness

MOST_RUNS = 3
_TIME_OF_DAY = re.compile(r"\d:\d\d:\d\d")
_SECONDS = re.compile(r"[0-5]\d")
_TICK_SECONDS = 1.0  # after this, a clock that shows whole seconds has moved on


@dataclass(frozen=True)
class Judgement:
    replayed: Replayed
    fault: str = ""
    masked: tuple[Place, ...] = ()  # where two runs differed
    varies: bool = False  # so much differed that the rest proves nothing


async def judge(
    lane: Replayer,
    steps: Sequence[Step],
    expected: Witness,
    seconds: float,
    masked: Collection[Place] = (),
    rtol: float = RTOL,
) -> Judgement:
    """Two replays that disagree show what varies; two that agree, against the direct call, show a real difference."""
    began = time.time()
    first = await lane.replay(steps, seconds, expected.edition)
    varying: dict[Place, Difference] = {}
    took = first.seconds
    last, fault = first, fault_of(expected, first, rtol, masked)
    if fault and (varying := _clock_readings(expected, first, steps, began, rtol, masked)):
        fault = fault_of(expected, first, rtol, [*masked, *varying])
    for runs in range(1, MOST_RUNS):
        if not fault or last.error or last.witness.void:
            break
        if runs > 1:
            # Two readings of a coarse clock may agree by chance.
            others = list(differences(expected, first.witness, rtol, [*masked, *varying]))
            is_clock = any(_TIME_OF_DAY.search(each.now) for each in others if isinstance(each.now, str))
            if not (
                others and (is_clock or leaves_enough(first.witness, [*varying.values(), *others], steps, seconds))
            ):
                break
            await asyncio.sleep(_TICK_SECONDS if any(map(_may_be_a_date, others)) else 0)
        last = await lane.replay(steps, seconds, expected.edition)
        if last.error or last.witness.void:
            break
        took = max(took, last.seconds)
        varying |= {each.place: each for each in differences(first.witness, last.witness, rtol, masked)}
        if varying and not leaves_enough(first.witness, varying.values(), steps, took):
            return Judgement(first, fault, varies=True)
        fault = fault_of(expected, last, rtol, [*masked, *varying])
    return Judgement(first, fault, (*masked, *varying))


def fault_of(expected: Witness | None, replayed: Replayed, rtol: float = RTOL, masked: Collection[Place] = ()) -> str:
    if replayed.error:
        return replayed.error
    different = difference(expected, replayed.witness, replayed.result, rtol, masked) if expected else ""
    return different or replayed.witness.void


def _may_be_a_date(found: Difference) -> bool:
    if isinstance(found.now, str):
        return _SECONDS.search(found.now) is not None
    return isinstance(found.now, int | float) and found.now > 1e9


def _clock_readings(
    expected: Witness, replayed: Replayed, steps: Sequence[Step], began: float, rtol: float, masked: Collection[Place]
) -> dict[Place, Difference]:
    """The differences that need no second replay to be masked, if enough remains without them."""
    if replayed.error or replayed.witness.void:
        return {}
    found = [each for each in differences(expected, replayed.witness, rtol, masked) if _is_reading(each, began)]
    is_enough = found and leaves_enough(replayed.witness, found, steps, replayed.seconds)
    return {each.place: each for each in found} if is_enough else {}


def _is_reading(found: Difference, began: float) -> bool:
    """The time of day during the replay, or today's Unix time, as a copied file has it."""
    if isinstance(found.was, str) and isinstance(found.now, str):
        moments = range(int(began), int(time.time()) + 1)
        shown = (time.strftime("%H:%M:%S", zone(each)) for each in moments for zone in (time.gmtime, time.localtime))
        return bool(CLOCK.fullmatch(found.was) and CLOCK.fullmatch(found.now)) and any(map(found.now.count, shown))
    return all(isinstance(side, int | float) and is_now(side) for side in (found.was, found.now))
