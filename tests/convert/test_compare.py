"""The witness and the comparison must tell apart what differs, and only that."""

import ctypes
import datetime
import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pytest

from toolrosella.convert.run.compare import difference, differences
from toolrosella.convert.run.masks import leaves_enough
from toolrosella.convert.run.reception import received
from toolrosella.guests.python.witness import Watch
from toolrosella.toolkit.model import Witness


class Fit:
    def __init__(self, slope, cache=None):
        self.slope, self._cache = slope, cache


class Run:
    def __init__(self, log, flags):
        self.log, self.flags = log, flags


class Proxy:
    def __init__(self, held):
        self._held = held

    def __getattr__(self, name):
        return getattr(self._held, name)


class Compiled:
    def __init__(self, packed):
        self._packed = packed

    def __reduce__(self):
        return Compiled, (self._packed,)


def witness(value, **arguments):
    return received(Witness(**json.loads(json.dumps(Watch(arguments).finish(value)[0]))))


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
        (Run(log=[1], flags=0), Run(log=[2], flags=0)),
        (Run(log=[1], flags=0), Run(log=[1], flags=4)),
        (np.array([1e15, *LONG]), np.array([1e15, *with_one_change(LONG, 99)])),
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
    ],
)
def test_what_must_differ_between_runs_is_not(one, other):
    assert differs(one, other) == ""


def test_a_reply_that_loses_digits_is_noticed():
    expected = witness([0.123456789])
    assert difference(expected, expected, [0.1235], 1e-7) == "reply[0] was 0.123456789, and is now 0.1235"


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


def witness_of_call(function, **arguments):
    watch = Watch(arguments, function)
    return received(Witness(**json.loads(json.dumps(watch.finish(function(**arguments))[0]))))


def test_a_call_that_only_prints_its_answer_is_compared_by_that():
    def summary(values):
        print(f"mean {sum(values) / len(values)}")

    one, same, other = (witness_of_call(summary, values=each) for each in ([1, 2], [0, 3], [1, 3]))
    assert not one.void and not difference(one, same, None, 1e-7)
    assert difference(one, other, None, 1e-7) == 'line 1 of changed.stdout was "1.5", and is now "2.0"'
    watch = Watch({}, summary)
    assert not watch.finish(summary([1]))[1]["mutates"]


@pytest.mark.parametrize(
    "function",
    [
        lambda name: print("Done!"),
        lambda name: print(f"Loading {name} ..."),
        lambda name: print("-" * len(name)),
        lambda name: print(f"Error: line {len(name)} is too long"),
        lambda name: print(f"Warning: {len(name)} rows were skipped"),
        lambda name: sys.audit("socket.getaddrinfo", name, 443, 0, 0, 0) or print(len(name)),
    ],
)
def test_printing_fixed_words_an_argument_or_a_complaint_proves_nothing(function):
    assert witness_of_call(function, name="rivers").void


def test_an_object_with_no_public_content_is_compared_by_what_it_stores():
    class Model:
        def __init__(self, weights):
            self._weights = weights

        @property
        def _costly(self):
            pytest.fail("A private property was run.")

    assert not witness(Model({"a": 0.25})).void and witness(Model(None)).void
    assert differs(Model({"a": 0.25}), Model({"a": 0.5})) and not differs(Model([1]), Model([1]))


def test_an_object_that_shows_only_its_pickled_bytes_is_compared_by_them():
    assert not witness(Compiled(b"CCO")).void and witness(Compiled(b"")).void
    assert differs([Compiled(b"CCO")], [Compiled(b"CCN")]) and not differs(Compiled(b"CCO"), Compiled(b"CCO"))


def test_a_change_to_a_large_structure_is_seen_through_its_properties():
    class System(ctypes.Structure):
        _fields_ = [(f"setting_{number}", ctypes.c_double) for number in range(60)]
        position = property(lambda self: self.setting_7)

        def __repr__(self):
            return "A system"

    assert differs(System(setting_7=1), System(setting_7=2))


def test_a_mapping_that_walks_through_its_values_is_read():
    class Bodies(Mapping):
        def __init__(self, *masses):
            self._masses = masses

        def __len__(self):
            return len(self._masses)

        def __iter__(self):
            return iter(self._masses)

        def __getitem__(self, at):
            return self._masses[at]

    assert differs(Bodies(1.5, 2.5), Bodies(1.5, 3.5))


def test_false_from_a_call_that_reached_for_the_network_proves_nothing():
    watch = Watch({})
    sys.audit("socket.getaddrinfo", "data.example", 443, 0, 0, 0)
    assert watch.finish(False)[0]["void"] and not witness(False).void


def test_a_witness_says_where_it_is_partial():
    assert witness(iter(range(5, 1000))).partial == ["the items after the first 200"]
    assert witness(iter(range(5, 10))).partial == []


def test_only_a_reading_of_the_clock_stands_for_the_day_of_the_run():
    now = datetime.datetime.now()
    assert witness(f"Written {now:%Y-%m-%d %H:%M}, n = 3").value == "Written <today>, n = 3"
    assert differs(f"Sunrise {now:%Y-%m-%d} 06:41", f"Sunrise {now:%Y-%m-%d} 07:41")


@pytest.mark.parametrize(
    ("one", "other", "is_proved"),
    [
        ((1.41, 0.012), (1.41, 0.015), True),
        ({"x": 1.41, "steps": 6, "ms": 12.5}, {"x": 1.41, "steps": 6, "ms": 14.1}, True),
        ({"score": [0.9, 0.8], "fit": [0.011] * 10}, {"score": [0.9, 0.8], "fit": [0.012] * 10}, True),
        ("x = 1.41 after 0.012s", "x = 1.41 after 0.015s", True),
        ({"spent": 0.012}, {"spent": 0.015}, False),
        ({"pi": 3.13, "draws": 1000}, {"pi": 3.15, "draws": 1000}, False),
        ({"mean": 81.2, "n": 50, "df": 49, "ok": True}, {"mean": 80.7, "n": 50, "df": 49, "ok": True}, False),
        ([1.5, 2.5, 0.012], [1.5, 2.5], False),
    ],
)
def test_a_timing_may_be_masked_and_a_result_of_chance_may_not(one, other, is_proved):
    varying = list(differences(witness(one), witness(other), 1e-7))
    assert leaves_enough(witness(one), varying, [], seconds=0.02) == is_proved


def test_how_the_evidence_prints_arrays_and_tables_is_no_part_of_a_result(monkeypatch):
    class Series:
        def __repr__(self):
            return f"{np.array([1 / 3])!r} {pd.DataFrame(np.eye(12) / 3)!r} {shutil.get_terminal_size().columns}"

    monkeypatch.delenv("COLUMNS", raising=False)
    usual = Watch({}).finish(Series())[0]
    monkeypatch.setenv("COLUMNS", "180")
    with np.printoptions(precision=2), pd.option_context("display.precision", 2):
        before = repr(Series())
        assert Watch({}).finish(Series())[0] == usual
        assert repr(Series()) == before


def test_a_collection_that_is_its_own_iterator_is_told_by_what_it_stores():
    class Outlines:
        def __init__(self, points):
            self.points, self._left = points, iter(points)

        def __iter__(self):
            return self

        def __next__(self):
            return Outlines([next(self._left)])

    assert not witness(Outlines([1.5])).void and witness(Outlines([])).void
    assert differs(Outlines([1.5]), Outlines([2.5])) and not differs(Outlines([1.5]), Outlines([1.5]))


def test_an_object_that_makes_an_item_for_any_index_is_described_and_not_changed():
    class Counts:
        def __init__(self, total):
            self.total, self._tables = total, defaultdict(dict)

        def __len__(self):
            return len(self._tables)

        def __getitem__(self, order):
            return self._tables[order]

    counts = Counts(3)
    assert not witness(counts).void and len(counts) == 0
    assert differs(counts, Counts(4))
