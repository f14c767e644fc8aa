import datetime as dt
import json
import subprocess
import sys

import numpy as np
import pint
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from hypothesis.extra import pandas as frames
from support.pipes import SPECIMENS, kind
from support.values import SAMPLES, argument_for, assert_same, refuse, round_trips

from toolrosella.guests.python.iterators import Tapes
from toolrosella.guests.python.values import Decoder, NotEncodable, as_argument, forms_of
from toolrosella.guests.python.values.viewing import shown

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120, suppress_health_check=HealthCheck)
offsets = st.none() | st.integers(-1400, 1400).map(lambda minutes: dt.timezone(dt.timedelta(minutes=minutes)))
words = st.text() | st.sampled_from(["NaN", "Infinity", "$kind", "2020-01-01", "5 km"])
leaves = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), st.complex_numbers(), words, st.binary(), st.fractions()),
    *(st.dates(), st.times(timezones=offsets), st.datetimes(timezones=offsets), st.timedeltas()),
)
keys = st.integers() | words | st.tuples(st.integers(), words)
nested = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner) | st.frozensets(keys),
    max_leaves=12,
)
columns = [frames.column(name, dtype=dtype) for name, dtype in enumerate(["f8", "f4", "i8", "u1", "?", "M8[ns]"])]


def check(value, folder):
    for found in round_trips(value, folder):
        assert_same(found, value)
    view = shown(value, "handle", Tapes())
    assert len(json.dumps(view.result, allow_nan=False, ensure_ascii=False).encode().decode()) < 12_000
    if view.is_exact:
        assert_same(Decoder().decode(view.result), value)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_kind_comes_back_exactly(name, tmp_path):
    check(SAMPLES[name], tmp_path)


@seeded
@given(nested)
def test_nested_standard_values_come_back_exactly(tmp_path, value):
    check(value, tmp_path)


@seeded
@given(
    arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_dims=0, min_side=0))
)
def test_arrays_keep_dtype_and_shape(tmp_path, value):
    check(value, tmp_path)


@settings(seeded, max_examples=30)
@given(
    frames.data_frames(
        [*columns, frames.column("text", words)],
        index=frames.indexes(elements=keys.filter(lambda key: type(key) is not tuple), max_size=4),
    )
)
def test_frames_keep_types_and_labels(tmp_path, value):
    check(value, tmp_path)


def test_quantities_keep_their_units(tmp_path):
    units = pint.get_application_registry()
    for quantity in (units.Quantity(20.0, "degC"), units.Quantity(np.arange(3), "km/h")):
        found, _ = round_trips(quantity, tmp_path)
        assert found.units == quantity.units
        assert_same(found.magnitude, quantity.magnitude)


def test_public_enumerations_and_named_tuples_are_values(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SPECIMENS)
    import specimens

    check([specimens.Phase.LIQUID, specimens.Fit(1.0, 2.0)], tmp_path)
    assert forms_of(specimens.Phase.SOLID) == ["enum:specimens.Phase"]
    assert forms_of(specimens.Tank(1)) == ["class:specimens.Tank"]


@pytest.mark.parametrize(
    ("value", "argument"),
    [
        ([1, 2.5, "a", None], [1, 2.5, "a", None]),
        ({"a": (1,)}, {"a": kind("tuple", [1])}),
        (np.array([1.0, np.inf]), kind("array", [1.0, "Infinity"])),
        (np.array([1], "uint8"), kind("array", [1], dtype="uint8")),
        (SAMPLES["frame"][["dose"]].dropna().reset_index(drop=True), kind("table", {"dose": [1.5, 3.0]})),
        (dt.datetime(2020, 1, 2), kind("datetime", "2020-01-02T00:00:00")),
    ],
)
def test_arguments_are_as_plain_as_they_can_be(value, argument, tmp_path):
    assert argument_for(value, tmp_path) == argument


def test_large_data_goes_into_one_file(tmp_path):
    assert argument_for(SAMPLES["long frame"], tmp_path) == kind("stored", str(tmp_path / "0-data.value.zip"))
    assert argument_for(SAMPLES["long array"], tmp_path) == kind("array", str(tmp_path / "1-array.npy"))


def test_other_objects_go_to_the_reference_untouched():
    items = iter([1, 2])
    found = as_argument({"a": [items]}, lambda other: {"$step": type(other).__name__}, None)
    assert found == {"a": [{"$step": "list_iterator"}]}
    assert list(items) == [1, 2]


def test_a_value_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(NotEncodable):
        as_argument(loop, refuse, None)


def test_an_open_file_is_copied_with_its_position(tmp_path):
    (tmp_path / "notes.txt").write_text("one\ntwo\n")
    with (tmp_path / "notes.txt").open() as file:
        file.readline()
        with Decoder().decode(argument_for(file, tmp_path)) as copy:
            assert (copy.read(), file.read()) == ("two\n", "two\n")


def test_encoding_imports_no_library():
    code = (
        "import sys; from toolrosella.guests.python.values import as_argument, forms_of;"
        "value = [1, (2.0,), {3: b'a'}]; as_argument(value, None, None); forms_of(value);"
        "print(sorted({'numpy', 'pandas', 'pint', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
