"""Whether a result is still proved once the places where two runs differ are left out of its comparison."""

import re
from collections.abc import Collection, Iterator, Sequence

import msgspec

from toolrosella.convert.run.compare import CLOCK, TOKEN, Difference, is_now, is_under, parts
from toolrosella.guests.protocol.words import ABOUT_A_VALUE
from toolrosella.toolkit.model import Json, Place, Step, Witness

FEW = 4  # masked values, besides timings and readings of the clock
KEPT_FOR_EACH = 20  # values that must be compared for each masked one, beyond those few
_LABEL = 0.5  # of a value: words and switches are mostly fixed, whatever was computed
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_MEASURE = re.compile(rf"({_NUMBER.pattern})[a-z]{{0,3}}")
# Keys under which guests describe a value, and do not give it.


def leaves_enough(witness: Witness, varying: Collection[Difference], steps: Sequence[Step], seconds: float) -> bool:
    """A few values may go, if enough that were computed stay. A part that differs in its size or hash may not.

    `seconds` is how long the steps took, by which a timing is told from a result that is due to chance.
    """
    if any(_is_a_whole_part(each) for each in varying):
        return False
    masks = {each.place for each in varying}
    costs = [cost for each in varying if (cost := _cost(each, seconds))]
    content = parts(witness)
    # The state of its arguments does not vouch for what a call returned.
    if not witness.files and any(place[0] == "result" for place in masks):
        content = {"result": witness.value}
    given = {float(number) for number in _NUMBER.findall(msgspec.json.encode([s.args for s in steps]).decode())}
    kept = sum(_kept(content, (), masks, given))
    return kept >= max(sum(costs), 1) and len(costs) <= max(FEW, kept / KEPT_FOR_EACH)


def _is_a_whole_part(found: Difference) -> bool:
    sides = (found.was, found.now)
    is_compound = any(isinstance(side, list | dict) or (isinstance(side, str) and "\n" in side) for side in sides)
    return is_compound or found.place[-1] == "hash"


def _cost(found: Difference, seconds: float) -> int:
    """How many values must still be compared, to make up for this one."""
    one, other = _number_in(found.was), _number_in(found.now)
    if one is None or other is None:
        text = str(found.was)
        return 0 if CLOCK.fullmatch(text) else max(1, sum(bool(_NUMBER.match(t)) for t in TOKEN.findall(text)))
    least, most = sorted((one, other))
    if is_now(most) or 0 <= least <= most <= seconds:
        return 0
    may_be_in_finer_units = most <= 1000 * seconds or (least.is_integer() and most.is_integer())
    return 2 if least >= 0 and may_be_in_finer_units else KEPT_FOR_EACH


def _number_in(value: Json) -> float | None:
    if isinstance(value, str):
        found = _MEASURE.fullmatch(value)
        return float(found[1]) if found else None
    return float(value) if type(value) in (int, float) else None


def _kept(content: Json, place: Place, masks: set[Place], given: set[float]) -> Iterator[float]:
    """The worth of each value that is compared. A number that the call was given is worth nothing."""
    if place in masks or content is None:
        return
    if isinstance(content, dict):
        skipped = ABOUT_A_VALUE | {"attributes"} if "content" in content else ABOUT_A_VALUE
        for key in content.keys() - skipped:
            yield from [FEW] if key == "hash" else _kept(content[key], (*place, key), masks, given)
    elif isinstance(content, list):
        is_pair = place[-2:-1] == ("dict",)
        for at in range(1 if is_pair else 0, len(content)):
            yield from _kept(content[at], (*place, at), masks, given)
    elif isinstance(content, str):
        for at, line in enumerate(content.split("\n")):
            yield _kept_in_line(line, (*place, at), masks, given)
    else:
        yield _LABEL if isinstance(content, bool) else content not in given


def _kept_in_line(line: str, place: Place, masks: set[Place], given: set[float]) -> float:
    tokens = TOKEN.findall(line)
    kept = [token for at, token in enumerate(tokens) if not is_under((*place, at), masks)]
    numbers = sum(float(token) not in given for token in kept if _NUMBER.fullmatch(token))
    return numbers or (_LABEL if tokens and kept == tokens else 0)
