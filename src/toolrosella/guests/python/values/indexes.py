"""pandas' indexes, and the columns and cells that have types of their own."""

import re
import sys
from typing import Any, Optional

from ...protocol.columns import READER_OPTIONS
from ...protocol.notation import is_moment
from ...protocol.values import Json, Spec, is_file_name, tagged
from ...protocol.zones import NO_ZONE, zone, zone_with
from .arrays import encode_array
from .containers import encode_items, hashable
from .decoding import Decoder
from .encoding import MAX_INLINE_ITEMS, Encoder
from .kinds import NotEncodable, decodes, encodes, required, spelled_as_call, spells, views
from .spelling import Speller
from .times import moment, zone_name
from .viewing import Viewer

_OFFSET = re.compile(r":\d\d[.\d]* ?(Z|[+-]\d\d:?\d*)$")


def labels_from(index: Json, decoder: Decoder, pandas: Any) -> Any:
    if isinstance(index, list) and are_moments(index):
        return times_from(index, None, pandas)
    labels = decoder.decode(index)
    return pandas.Index([hashable(label) for label in labels]) if isinstance(labels, list) else labels


def are_moments(values: Any) -> bool:
    return len(values) > 0 and all(map(is_moment, values))


def is_inferred(index: Any, pandas: Any) -> bool:
    """Whether a plain list of its labels gives this index."""
    if type(index) is not pandas.Index or index.name is not None or not 0 < len(index) <= MAX_INLINE_ITEMS:
        return False
    labels = index.tolist()
    return {type(label) for label in labels} in ({str}, {int}, {float}) and pandas.Index(labels).dtype == index.dtype


def encode_values(column: Any, encoder: Encoder, bare: bool = True) -> Json:
    """The values of a series or an index, as a plain list if `bare` and pandas would give that their type."""
    pandas, dtype = sys.modules["pandas"], column.dtype
    if bare and 0 < len(column) <= MAX_INLINE_ITEMS:
        items = column.tolist()
        if set(map(type, items)) in ({str}, {int}, {float}, {bool}) and pandas.Series(items).dtype == dtype:
            return encode_items(items, encoder)
    if getattr(dtype, "tz", None) is not None:
        return _encode_times(pandas.DatetimeIndex(column).rename(None), encoder)
    if isinstance(dtype, sys.modules["numpy"].dtype):
        return encode_array(column.values, encoder)
    return encoder.encode(column.values if dtype.name == "category" else column.array)


@decodes("index", "name", "names")
def _decode_index(spec: Spec, decoder: Decoder) -> Any:
    """With `names`, the value holds the labels of each level."""
    pandas, labels = required("pandas", "index"), decoder.decode(spec["value"])
    if "names" in spec:
        return pandas.MultiIndex.from_arrays(labels, names=decoder.decode(spec["names"]))
    dtype = object if str(getattr(labels, "dtype", "")) == "object" else None
    return pandas.Index(labels, dtype=dtype, name=decoder.decode(spec.get("name")), tupleize_cols=False)


@spells("index")
def _spell_index(spec: Spec, speller: Speller) -> str:
    if "names" in spec:
        return speller.call("pandas.MultiIndex.from_arrays", speller.of(spec["value"]), names=spec["names"])
    return speller.call("pandas.Index", speller.of(spec["value"]), name=spec.get("name"))


@encodes(lambda _: ["index", "array"], "pandas.Index+")
def _encode_index(value: Any, encoder: Encoder) -> Json:
    if type(value).__name__ == "MultiIndex":
        levels = [encoder.encode(value.get_level_values(level)) for level in range(value.nlevels)]
        return tagged("index", levels, names=encode_items(value.names, encoder))
    if type(value).__name__ == "RangeIndex" and hasattr(value, "step"):
        labels = encoder.encode(range(value.start, value.stop, value.step))
    else:
        labels = encode_values(value, encoder, bare=is_inferred(value.rename(None), sys.modules["pandas"]))
    return tagged("index", labels, name=encoder.encode(value.name))


@views("pandas.Index", "pandas.ExtensionArray", "pandas.Categorical")
def _view_index(value: Any, viewer: Viewer) -> Json:
    items = viewer.each(value, len(value))
    if len(items) == len(value):
        return items
    return viewer.box(value, items, truncated=True, length=len(value), dtype=str(value.dtype))


@decodes("times", "timezone", "freq", "periods", "unit", "name", *READER_OPTIONS)
def decode_times(spec: Spec, decoder: Decoder) -> Any:
    """With `periods`, the value is the first of them."""
    pandas, value, name = required("pandas", "times"), spec["value"], spec.get("timezone")
    if is_file_name(value) and not is_moment(value):
        content = decoder.decode(_times_column(spec))
    else:
        content = [value] if is_moment(value) else decoder.decode(value)
    times = times_from(content, name, pandas)
    if "periods" in spec:
        times = pandas.date_range(times[0], periods=spec["periods"], freq=spec.get("freq"))
    elif "freq" in spec:
        times = pandas.DatetimeIndex(times, freq=spec["freq"])
    times = times.as_unit(spec["unit"]) if "unit" in spec and hasattr(times, "as_unit") else times
    return times.rename(decoder.decode(spec.get("name")))


@spells("times")
def _spell_times(spec: Spec, speller: Speller) -> str:
    value, zone, name = spec["value"], spec.get("timezone"), spec.get("name")
    if "periods" in spec:
        start = speller.as_kind("timestamp", spec)
        return speller.call("pandas.date_range", start, periods=spec["periods"], freq=spec.get("freq"), name=name)
    if isinstance(value, str):
        value = [value] if is_moment(value) else _times_column(spec)
    matches = [_OFFSET.search(str(each)) for each in value] if isinstance(value, list) else []
    offsets = {match[1] for match in matches if match}
    if len(offsets) > 1 and not zone:
        zone = zone_with([moment(each) for each in value if is_moment(each)])
    source = speller.call("pandas.to_datetime", speller.of(value), utc=True) if len(offsets) > 1 else speller.of(value)
    source = speller.call("pandas.DatetimeIndex", source, name=name)
    is_aware = offsets or (isinstance(value, dict) and (value.get("$kind") == "times" or "timezone" in value))
    source = f"{source}.{'tz_convert' if is_aware else 'tz_localize'}({zone!r})" if zone else source
    return speller.call("pandas.DatetimeIndex", source, freq=spec["freq"]) if spec.get("freq") else source


def _times_column(spec: Spec) -> Spec:
    options = {key: spec[key] for key in READER_OPTIONS if key in spec}
    return dict({"$kind": "series", "dates": [spec.get("column", 0)], "index": False}, value=spec["value"], **options)


def pandas_zone(name: str) -> Any:
    return zone(name) if name[:1] in "+-" else name


def times_from(content: Any, name: Optional[str], pandas: Any) -> Any:
    if isinstance(content, list):
        content = [pandas.Timestamp(item) for item in content]
        offsets = {item.utcoffset() for item in content if item is not pandas.NaT}
        if len(offsets) > 1 and None not in offsets:
            name = name or zone_with([item.to_pydatetime(False) for item in content if item is not pandas.NaT])
            if name is None:
                raise ValueError(NO_ZONE)
            content = [item if item is pandas.NaT else item.tz_convert("UTC") for item in content]
    times = pandas.DatetimeIndex(content)
    if name is None:
        return times
    return times.tz_localize(pandas_zone(name)) if times.tz is None else times.tz_convert(pandas_zone(name))


@encodes("times", "pandas.DatetimeIndex")
def _encode_times(value: Any, encoder: Encoder) -> Json:
    name, freq, periods = zone_name(value.tz), value.freqstr, None
    if freq and sys.modules["pandas"].tseries.frequencies.to_offset(freq) != value.freq:
        raise NotEncodable("times with a calendar of their own")
    if freq and len(value) > 3:
        content, periods = value[0].isoformat(), len(value)
    elif 0 < len(value) <= MAX_INLINE_ITEMS:
        content = [item.isoformat() for item in value]
    else:
        content = encode_array((value.tz_convert(None) if name else value).values, encoder)
        content = tagged("times", content, timezone="UTC") if name else content
    unit = getattr(value, "unit", None)
    return tagged(
        "times", content, timezone=name, freq=freq, periods=periods, unit=unit, name=encoder.encode(value.name)
    )


@decodes("categorical", "categories", "ordered", "codes")
def _decode_categorical(spec: Spec, decoder: Decoder) -> Any:
    categorical, values = required("pandas", "categorical").Categorical, decoder.decode(spec["value"])
    make = categorical.from_codes if spec.get("codes") else categorical
    return make(values, categories=decoder.decode(spec.get("categories")), ordered=bool(spec.get("ordered")))


@spells("categorical")
def _spell_categorical(spec: Spec, speller: Speller) -> str:
    path = "pandas.Categorical.from_codes" if spec.get("codes") else "pandas.Categorical"
    return speller.call(path, speller.of(spec["value"]), categories=spec.get("categories"), ordered=spec.get("ordered"))


@encodes("array", "pandas.Categorical")
def _encode_categorical(value: Any, encoder: Encoder) -> Json:
    codes, categories = encode_array(value.codes, encoder), encoder.encode(value.categories)
    return tagged("categorical", codes, codes=True, categories=categories, ordered=bool(value.ordered) or None)


@decodes("column", "dtype")
def _decode_column(spec: Spec, decoder: Decoder) -> Any:
    return required("pandas", "column").array(decoder.decode(spec["value"]), dtype=spec.get("dtype"))


spelled_as_call("column", "pandas.array", "dtype")


@encodes("array", "pandas.ExtensionArray+")
def _encode_column(value: Any, encoder: Encoder) -> Json:
    """Nullable numbers and text, periods and intervals."""
    pandas = sys.modules["pandas"]
    if pandas.api.types.pandas_dtype(str(value.dtype)) != value.dtype:
        raise NotEncodable("a column whose type has no name")
    items = [None if gap else item for item, gap in zip(value.tolist(), value.isna())]
    return tagged("column", encode_items(items, encoder), dtype=str(value.dtype))


@decodes("period", "freq")
def _decode_period(spec: Spec, decoder: Decoder) -> Any:
    return required("pandas", "period").Period(spec["value"], freq=spec.get("freq"))


spelled_as_call("period", "pandas.Period", "freq")


@encodes("period", "pandas.Period")
def _encode_period(value: Any, encoder: Encoder) -> Json:
    return tagged("period", str(value), freq=value.freqstr)


@decodes("interval", "closed")
def _decode_interval(spec: Spec, decoder: Decoder) -> Any:
    return required("pandas", "interval").Interval(*decoder.items(spec["value"]), closed=spec.get("closed", "right"))


@spells("interval")
def _spell_interval(spec: Spec, speller: Speller) -> str:
    return speller.call("pandas.Interval", "*" + speller.of(spec["value"]), closed=spec.get("closed"))


@encodes("interval", "pandas.Interval")
def _encode_interval(value: Any, encoder: Encoder) -> Json:
    return tagged("interval", encode_items([value.left, value.right], encoder), closed=value.closed)


@views("pandas.Period", "pandas.Interval")
def _view_as_text(value: Any, viewer: Viewer) -> Json:
    return viewer.text(str(value))


@views("pandas.NAType", "pandas.NaTType", "numpy.MaskedConstant")
def _view_missing(value: Any, viewer: Viewer) -> Json:
    return None


def spell_labels(speller: Speller, index: Json) -> str:
    return (
        speller.as_kind("times", {"value": index})
        if isinstance(index, list) and all(map(is_moment, index))
        else speller.of(index)
    )
