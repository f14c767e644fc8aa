"""Values of every kind, and a strict comparison that knows nothing of the codecs."""

import array
import collections
import datetime as dt
import decimal
import fractions
import io
import json
import math
import pathlib
import random
import re
import zoneinfo

import numpy as np
import pandas as pd
import scipy.sparse
import sympy
import xarray as xr
from PIL import Image

from toolrosella.guests.protocol.readings import first_reading
from toolrosella.guests.python.reach import Reach
from toolrosella.guests.python.values import Decoder, NotEncodable, as_argument, forms_of

BERLIN = zoneinfo.ZoneInfo("Europe/Berlin")
HOURS = pd.date_range("2024-03-30 22:00", periods=6, freq="h", tz="Europe/Berlin", name="when")
FRAME = pd.DataFrame(
    {
        "id": ["007", "NA", "NaN"],
        "dose": [1.5, np.nan, 3.0],
        "count": pd.array([1, None, 3], dtype="Int64"),
        "arm": pd.Categorical(["b", "a", None], categories=["b", "a", "c"], ordered=True),
        "seen": HOURS[:3],
        "wait": pd.to_timedelta([1, 2, 3], unit="h"),
        "small": np.array([1, 2, 3], "int8"),
        "mixed": [1, "a", (2, 3)],
    },
    index=pd.Index([10, 20, 30], name="subject"),
)
x, t = sympy.Symbol("x"), sympy.Symbol("t", positive=True)

SAMPLES = {
    "huge integer": -(7**9000),
    "surrogate": "a\udc80b",
    "handle-like text": "obj_" + "0" * 32,
    "long text": "line\n" * 2000,
    "long text with CRLF": "line\r\n" * 2000,
    "word and NaN": ["a", math.nan, "NaN"],
    "long bytes": bytes(range(256)) * 20,
    "decimal": decimal.Decimal("1.10"),
    "fraction": fractions.Fraction(-1, 3),
    "ordered": collections.OrderedDict(b=1, a=2),
    "counter": collections.Counter("abb"),
    "default": collections.defaultdict(list, {1: [2]}),
    "dollar key": {"$kind": "array", "$step": 1},
    "deque": collections.deque([1, 2], 3),
    "range": range(1, 9, 2),
    "slices": (slice(1, None), Ellipsis),
    "buffer": array.array("i", [1, 2]),
    "pattern": re.compile("a+", re.I),
    "path": pathlib.Path("a/b.txt"),
    "builtin": [int, len, math.sin],
    "zone": BERLIN,
    "repeated hour": dt.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=BERLIN),
    "stringio": io.StringIO("a\nb"),
    "bytesio": io.BytesIO(b"\0\1"),
    "long array": np.linspace(0, 1, 5000),
    "arrays in a list": [np.arange(300), np.ones((20, 20), "float32")],
    "empty array": np.empty((0, 3)),
    "no dimensions": np.array(2.5),
    "big-endian": np.array([1, 2], ">i4"),
    "records": np.array([(1, 2.0)], [("a", "i4"), ("b", "f8")]),
    "objects": np.array([[1, "a"], [None, (2,)]], object),
    "words": np.array(["NaN", "b"]),
    "record array": np.array([[1.0, 2.0]]).view(np.recarray),
    "scalars": [np.float32(0.1), np.int8(3), np.bool_(True), np.str_("a"), np.datetime64("2020-01"), np.complex64(1j)],
    "dtype": [np.dtype("float32"), np.dtype("U3"), np.dtype([("a", "i4")])],
    "masked": np.ma.array([1.0, 2.0], mask=[False, True], fill_value=-9.0),
    "sparse": scipy.sparse.csc_array(np.eye(3, 4, dtype="float32")),
    "frame": FRAME,
    "long frame": pd.concat([FRAME] * 100),
    "frame of numbered columns": pd.DataFrame(np.eye(2)),
    "frame with repeated columns": pd.DataFrame([[1, 2.0]], columns=["a", "a"]),
    "frame labelled like its columns": pd.DataFrame({"a": [1, 2], "b": [3, 4]}, index=["a", "b"]),
    "frame with no columns": pd.DataFrame(index=[1, 2]),
    "frame with no rows": FRAME.iloc[:0],
    "frame with levels": FRAME.set_index(["id", "small"]),
    "series": pd.Series(np.arange(6.0), HOURS, name="flow"),
    "series labelled with ISO text": pd.Series([1, 2], ["2020-01-01", "2020-01-02"]),
    "series of objects": pd.Series(["a", "b"], dtype=object),
    "series of periods": pd.Series([1, 2], pd.period_range("2020-01", periods=2, freq="M")),
    "intervals": pd.Series(pd.cut([1, 5, 9], 2)),
    "irregular times": HOURS[[0, 3, 4]],
    "many irregular times": pd.DatetimeIndex(np.arange(300) ** 2 * 10**9, tz="Asia/Tokyo"),
    "timestamp": [pd.Timestamp("2020-01-01T00:00:00.000000001", tz="US/Eastern"), pd.Timedelta("1D2ns"), pd.NaT],
    "labelled": xr.DataArray(np.eye(2), {"lat": ("lat", [1.0, 2.0], {"units": "deg"})}, ("lat", "lon"), "t", {"a": 1}),
    "dataset": xr.Dataset({"t": ("time", [1.0, 2.0])}, {"time": HOURS[:2].tz_localize(None)}),
    "expression": sympy.Eq(sympy.Function("y")(t).diff(t), sympy.pi * x**2 / 3 + sympy.Float("0.1", 40) + 0.5),
    "image": Image.new("RGB", (2, 3), (1, 2, 3)),
    "generators": [random.Random(1), np.random.RandomState(2), np.random.default_rng(3)],
}


def refuse(value):
    raise NotEncodable(type(value).__name__)


def argument_for(value, folder):
    def save(name, data):
        path = folder / f"{len(list(folder.iterdir()))}-{name}"
        path.write_bytes(data)
        return str(path)

    return json.loads(json.dumps(as_argument(value, refuse, save), allow_nan=False).encode())


def round_trips(value, folder):
    """Decoded as an operand, which has no forms, and for a parameter that has been seen to take such a value."""
    argument = argument_for(value, folder)
    decoder = Decoder(Reach(["specimens"], ["scipy."]))
    return decoder.decode(argument), decoder.decode(first_reading(argument, forms_of(value)))


def assert_same(found, wanted):
    assert type(found) is type(wanted)
    check = next((check for classes, check in _CHECKS if isinstance(wanted, classes)), None)
    if check:
        check(found, wanted)
    else:
        assert found is wanted or found == wanted


def _same_items(found, wanted):
    for pair in zip(found, wanted, strict=True):
        assert_same(*pair)


def _same_array(found, wanted):
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
    if wanted.dtype.hasobject:
        _same_items(found.flat, wanted.flat)
    else:
        np.testing.assert_array_equal(found, wanted)


def _by(*features):
    return lambda found, wanted: _same_items([each(found) for each in features], [each(wanted) for each in features])


def _same_repr(found, wanted):
    assert repr(found) == repr(wanted)


_CHECKS = [
    (np.ma.MaskedArray, _by(lambda a: a.data, lambda a: a.mask, lambda a: a.fill_value)),
    ((np.ndarray, np.generic), _same_array),
    ((float, complex, decimal.Decimal), _same_repr),
    ((list, tuple), _same_items),
    (dict, _by(lambda d: list(d.items()), lambda d: getattr(d, "default_factory", None))),
    ((set, frozenset), _by(lambda s: sorted(map(repr, s)))),
    (pd.DataFrame, lambda a, b: pd.testing.assert_frame_equal(a, b, check_exact=True, check_index_type=True)),
    (pd.Series, lambda a, b: pd.testing.assert_series_equal(a, b, check_exact=True, check_index_type=True)),
    (pd.Index, lambda a, b: pd.testing.assert_index_equal(a, b, exact=True)),
    ((dt.datetime, dt.time), _by(lambda moment: moment.isoformat(), lambda moment: str(moment.tzinfo))),
    ((xr.DataArray, xr.Dataset), xr.testing.assert_identical),
    (scipy.sparse.sparray, _by(lambda matrix: matrix.toarray())),
    (sympy.Basic, _by(sympy.srepr)),
    (Image.Image, _by(lambda image: image.mode, np.asarray)),
    ((io.StringIO, io.BytesIO), _by(lambda stream: stream.getvalue(), lambda stream: stream.tell())),
    (random.Random, _by(lambda generator: generator.getstate())),
    (np.random.RandomState, _by(lambda generator: generator.get_state())),
    (np.random.Generator, _by(lambda generator: generator.bit_generator.state)),
]
