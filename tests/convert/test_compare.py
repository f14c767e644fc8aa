"""The witness and the comparison must tell apart what differs, and only that."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest

from toolrosella.convert.run.compare import difference
from toolrosella.guest.witness import Watch
from toolrosella.toolkit.model import Witness


class Fit:
    def __init__(self, slope, cache=None):
        self.slope, self._cache = slope, cache


class Proxy:
    def __init__(self, held):
        self._held = held

    def __getattr__(self, name):
        return getattr(self._held, name)


def witness(value, **arguments):
    return Witness(**json.loads(json.dumps(Watch(arguments).finish(value)[0])))


def differs(one, other):
    second = witness(other)
    return difference(witness(one), second, second.plain[0] if second.plain else None, 1e-7)


def with_one_change(values, at):
    return [value + (place == at) * 0.001 for place, value in enumerate(values)]


LONG = [place / 7 for place in range(20_000)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1.0, 1.000001),
        (1e-20, 2e-20),
        (True, 1),
        ("1", 1),
        ([1, 2], (1, 2)),
        ([1, 2], [2, 1]),
        (2**70, 2**70 + 1),
        (LONG, with_one_change(LONG, 12_345)),
        (np.array(LONG), np.array(with_one_change(LONG, 12_345))),
        (np.ones(3), np.ones(3, "float32")),
        (np.ones((2, 3)), np.ones((3, 2))),
        (pd.Series([1.5], index=["a"]), pd.Series([1.5], index=["b"])),
        (datetime.date(2001, 1, 1), datetime.date(2001, 1, 2)),
        (Fit(1.5), Fit(2.5)),
        (Proxy(Fit(1.5)), Proxy(Fit(2.5))),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_differs_is_noticed(one, other):
    assert differs(one, other)
    assert not differs(one, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1.0, 1.0 + 1e-10),
        (float("nan"), float("nan")),
        ({8, 16, 0}, {0, 16, 8}),
        (Fit(1.5, cache=1), Fit(1.5, cache=2)),
        ("<Fit of 3 at 0x7f3a5c1b2e80>", "<Fit of 3 at 0x7f3a5c1b9999>"),
        ({"elapsed": 0.1, "x": 2}, {"elapsed": 0.3, "x": 2}),
    ],
)
def test_what_must_differ_between_runs_is_not(one, other):
    assert differs(one, other) == ""


def test_a_reply_that_loses_digits_is_noticed():
    expected = witness([0.123456789])
    assert difference(expected, expected, [0.1235], 1e-7) == "reply[0][0] was 0.123456789, and is now 0.1235"


@pytest.mark.parametrize(
    "value",
    [
        None,
        "",
        [],
        {},
        np.zeros(0),
        object(),
        float("nan"),
        -1,
        "Error: no file",
        {"success": False},
        ValueError("x"),
        4.5,
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_result_that_proves_nothing_is_void(value):
    assert witness(value, given=4.5).void
