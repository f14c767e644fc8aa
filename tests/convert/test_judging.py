import time

import pytest

from toolrosella.convert.run.judging import judge
from toolrosella.convert.run.replay import Replayed
from toolrosella.toolkit.model import EDITION, Witness

pytestmark = pytest.mark.anyio
NOW = int(time.time())


class Steady:
    def __init__(self, value):
        self._value = value

    async def replay(self, steps, seconds, edition):
        return Replayed(witness=Witness(edition=EDITION, value=self._value))


@pytest.mark.parametrize(
    ("direct", "replayed", "holds"),
    [
        ([NOW - 600, 1.5, 2.5], [NOW, 1.5, 2.5], True),
        ([NOW - 600, 1.5, 2.5], [NOW, 1.5, 2.6], False),
        ([NOW - 10**6, 1.5, 2.5], [NOW, 1.5, 2.5], False),
        ([NOW - 600], [NOW], False),
    ],
)
async def test_the_time_at_which_a_file_was_copied_is_left_out_and_nothing_else(direct, replayed, holds):
    found = await judge(Steady(replayed), [], Witness(edition=EDITION, value=direct), 10)
    assert (not found.fault) is holds


class Dating:
    """Gives a time of day so many seconds from the present one, beside a result."""

    def __init__(self, offset):
        self._offset, self.replays = offset, 0
        self._shown = ""

    async def replay(self, steps, seconds, edition):
        self.replays += 1
        self._shown = self._shown or time.strftime("%H:%M:%S", time.gmtime(time.time() + self._offset))
        return Replayed(witness=Witness(edition=EDITION, value=[f"made at {self._shown}", 1.5]))


async def test_the_present_time_of_day_is_masked_at_once_and_a_computed_one_is_a_difference():
    direct = Witness(edition=EDITION, value=[time.strftime("made at %H:%M:%S", time.gmtime(NOW - 100)), 1.5])
    found = await judge(clock := Dating(0), [], direct, 10)
    assert (found.fault, len(found.masked), clock.replays) == ("", 1, 1)
    assert (await judge(Dating(500), [], direct, 10)).fault
