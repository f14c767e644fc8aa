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
