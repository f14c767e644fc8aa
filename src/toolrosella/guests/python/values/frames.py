"""pandas' series, data frames and indexes."""

import itertools
import sys
from typing import Any, Dict, List, Optional

from ...protocol import records, table_forms
from ...protocol.columns import READER_OPTIONS, Column, Table
from ...protocol.notation import is_moment
from ...protocol.values import Json, Spec, are_records, by_column, is_reference, tagged
from ...protocol.zones import NO_ZONE, zone, zone_with
from ..faults import Fault, brief, choices
from . import columns
from .arrays import decode_array, encode_array
from .containers import encode_items, hashable, is_plain_key
from .decoding import Decoder
from .encoding import MAX_INLINE_ITEMS, Encoder
from .kinds import NotEncodable, decodes, encodes, optional, required, views
from .times import zone_name
from .viewing import Viewer

MAX_COLUMNS_SHOWN = 40
_KINDS = {"M": "time", "m": "duration", "f": "float", "i": "int", "u": "int", "b": "bool"}


@decodes("table", "columns", "attrs", "levels", "exact", *READER_OPTIONS)
def decode_table(spec: Spec, decoder: Decoder, shape: str = "table") -> Any:
    """A table from another toolkit comes as a file for any language, and as the `exact` value for its own."""
    pandas = optional("pandas")
    if pandas is None:
        polars, content = optional("polars"), as_columns(spec, decoder)
        return polars.DataFrame(content) if polars else content
    if _is_exact(spec):
        return _as_given(spec["exact"], decoder)
    if _is_file(spec["value"]):
        frame = _from_file(spec, decoder, pandas, shape)
    else:
        records.refuse_file_options(spec)
        frame = _from_json(records.as_in_examples(spec, decoder.takes, shape), decoder, pandas)
        frame = frame[_existing(frame, spec["column"])] if "column" in spec else frame
    for name, factor in spec.get("levels", {}).items():
        frame[name] = pandas.Categorical(frame[name], factor["levels"], factor.get("ordered", False))
    if "attrs" in spec:
        frame.attrs = decoder.decode(spec["attrs"])
    return frame


def _is_exact(spec: Spec) -> bool:
    return bool(spec.get("exact")) and spec["exact"].get("$kind") != "rds"


def _as_given(value: Json, decoder: Decoder) -> Any:
    """What the examples show of a parameter says nothing of the parts of its value."""
    takes, decoder.takes = decoder.takes, ()
    try:
        return decoder.decode(value)
    finally:
        decoder.takes = takes


@decodes("columns", *READER_OPTIONS)
def as_columns(spec: Spec, decoder: Decoder) -> Dict[str, Any]:
    """A table as a dictionary of columns, from which most table classes can be made."""
    numpy = optional("numpy")
    if _is_file(spec["value"]):
        found = columns.read(spec["value"], spec, decoder, "columns").columns
        return {each.name: each.as_array(numpy) if numpy and fits_array(each) else each.as_list() for each in found}
    content = decoder.decode(spec["value"])
    return by_column(content) if isinstance(content, list) else {name: content[name] for name in content}


def fits_array(column: Column) -> bool:
    return column.type != "text" and not column.timezone


def _is_file(value: Json) -> bool:
    return isinstance(value, str) and not is_reference(value)


def _from_json(spec: Spec, decoder: Decoder, pandas: Any) -> Any:
    content = _as_given(spec["value"], decoder)
    is_as_shown = isinstance(content, dict) and set(content) == {"columns", "index", "data"}
    if is_as_shown and isinstance(content["data"], list) and all(isinstance(row, list) for row in content["data"]):
        return _from_json(
            dict(spec, value=content["data"], columns=content["columns"], index=content["index"]), decoder, pandas
        )
    if isinstance(content, dict):
        content = {name: _unboxed(values, pandas) for name, values in content.items()}
    frame = pandas.DataFrame(content)
    if "columns" in spec:
        frame.columns = decoder.decode(spec["columns"])
    dates = spec.get("dates") or []
    for name in _existing(frame, [name for name in frame if _are_moments(frame[name])] if dates is True else dates):
        frame[name] = _times(frame[name].tolist(), None, pandas)
    index = spec.get("index")
    return frame if index is None or index is False else _indexed(frame, index, decoder, pandas)


def _indexed(frame: Any, index: Json, decoder: Decoder, pandas: Any) -> Any:
    """By the columns that `index` names, or else with it as the labels."""
    are_names = isinstance(index, list) and index and all(isinstance(name, str) and name in frame for name in index)
    if are_names or isinstance(index, int) or _is_file(index):
        frame = frame.set_index(_existing(frame, frame.columns[index] if isinstance(index, int) else index))
        if _are_moments(frame.index):
            frame.index = _times(list(frame.index), None, pandas).rename(frame.index.name)
        return frame
    labels = _labels(index, decoder, pandas)
    if not frame.shape[1]:
        return pandas.DataFrame(index=labels, columns=frame.columns)
    frame.index = labels
    return frame


def _unboxed(values: Any, pandas: Any) -> Any:
    """pandas would infer another type for an array of objects."""
    return pandas.Series(values, dtype=object) if str(getattr(values, "dtype", "")) == "object" else values


def _from_file(spec: Spec, decoder: Decoder, pandas: Any, shape: str) -> Any:
    numpy = sys.modules["numpy"]
    table = columns.read(spec["value"], spec, decoder, shape)
    if table.shape is not None and len(table.shape) == 2:
        return pandas.DataFrame(table.columns[0].as_array(numpy).reshape(table.shape))
    content = {}
    for column in table.columns:
        values = column.as_array(numpy)
        if column.timezone:
            values = pandas.DatetimeIndex(values).tz_localize("UTC").tz_convert(_zone(column.timezone))
        content[column.name] = values
    frame = pandas.DataFrame(content, columns=list(content))
    if table.labels:
        frame = frame.set_index(table.labels)
        frame.index.names = index_names(table)
    if "columns" in spec:
        frame.columns = decoder.decode(spec["columns"])
    return frame


def index_names(table: Table) -> List[Optional[str]]:
    return [None if table_forms.UNNAMED.match(name) else name for name in table.labels]


def _existing(frame: Any, wanted: Json) -> List[Any]:
    names = wanted if isinstance(wanted, list) else [wanted]
    for name in names:
        if name not in frame:
            raise Fault("There is no column {}.{}".format(brief(name), choices(str(name), map(str, frame))))
    return names


def _labels(index: Json, decoder: Decoder, pandas: Any) -> Any:
    if isinstance(index, list) and _are_moments(index):
        return _times(index, None, pandas)
    labels = decoder.decode(index)
    return pandas.Index([hashable(label) for label in labels]) if isinstance(labels, list) else labels


def _are_moments(values: Any) -> bool:
    return len(values) > 0 and all(map(is_moment, values))


def _forms(value: Any) -> List[str]:
    """With how its rows are labelled and its columns typed, so that users' tables can be read alike."""
    base, index = "table" if value.ndim == 2 else "series", value.index
    levels = [
        (name if isinstance(name, str) else "", _kind(index.get_level_values(at)))
        for at, name in enumerate(index.names)
    ]
    if value.ndim == 1:
        kinds = [(str(value.name or ""), _kind(value))]
    else:
        kinds = [
            (str(name), _kind(value.iloc[:, at]) if dtype.kind == "O" else _KINDS.get(dtype.kind, "other"))
            for at, (name, dtype) in enumerate(zip(value.columns, value.dtypes))
        ]
    only_counts = levels in ([("", "int")], [("", "other")])
    return [base, table_forms.form(base, [] if only_counts else levels, kinds)]


def _kind(values: Any) -> str:
    if values.dtype.kind != "O":
        return _KINDS.get(values.dtype.kind, "other")
    return "text" if str in set(map(type, itertools.islice(values, 20))) else "other"


@encodes(_forms, "pandas.DataFrame")
def _encode_table(value: Any, encoder: Encoder) -> Json:
    pandas, names = sys.modules["pandas"], list(value.columns)
    is_named = all(map(is_plain_key, names)) and value.columns.is_unique and _is_inferred(value.columns, pandas)
    keys = names if is_named else [str(place) for place in range(len(names))]
    return tagged(
        "table",
        {key: _encode_values(value.iloc[:, place], encoder) for place, key in enumerate(keys)},
        columns=None if is_named else encoder.encode(value.columns),
        index=_encode_labels(value.index, encoder, names),
        attrs=encoder.encode(dict(value.attrs)) if getattr(value, "attrs", None) else None,
    )


def _is_inferred(index: Any, pandas: Any) -> bool:
    """Whether a plain list of its labels gives this index."""
    if type(index) is not pandas.Index or index.name is not None or not 0 < len(index) <= MAX_INLINE_ITEMS:
        return False
    labels = index.tolist()
    return {type(label) for label in labels} in ({str}, {int}, {float}) and pandas.Index(labels).dtype == index.dtype


def _encode_labels(index: Any, encoder: Encoder, names: List[Any]) -> Json:
    pandas = sys.modules["pandas"]
    if (
        type(index) is pandas.RangeIndex
        and index.name is None
        and names
        and index.equals(pandas.RangeIndex(len(index)))
    ):
        return None
    if _is_inferred(index, pandas) and not _are_moments(index) and index[0] not in names:
        return encode_items(index.tolist(), encoder)
    return encoder.encode(index)


def _encode_values(column: Any, encoder: Encoder, bare: bool = True) -> Json:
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


@views("pandas.DataFrame")
def _view_table(value: Any, viewer: Viewer) -> Json:
    rows, width = value.shape
    if viewer.width is None:
        viewer.expect(rows * (width + 1))
        head = value
    else:
        head = value.iloc[: (viewer.width + 1) // 2, : min(viewer.width * 4, MAX_COLUMNS_SHOWN)]
    cells = [_values_shown(head.iloc[:, place], viewer) for place in range(head.shape[1])]
    content = {
        "columns": _values_shown(head.columns, viewer),
        "index": _values_shown(head.index, viewer),
        "data": [list(row) for row in zip(*cells)],
    }
    dtypes = [viewer.cut(str(dtype)) for dtype in head.dtypes]
    return viewer.box(value, content, head.shape != value.shape, shape=[rows, width], dtypes=dtypes)


def _values_shown(column: Any, viewer: Viewer) -> List[Json]:
    return [viewer.view(item) for item in column.tolist()]


@decodes("series", "name", "dtype", "exact", *READER_OPTIONS)
def decode_series(spec: Spec, decoder: Decoder) -> Any:
    pandas, value = optional("pandas"), spec["value"]
    if pandas is None:
        return decode_array({key: item for key, item in spec.items() if key != "name"}, decoder)
    if _is_exact(spec):
        return _as_given(spec["exact"], decoder)
    if _is_file(value) or "column" in spec or are_records(value):
        series = _only_column(decode_table(spec, decoder, "series"))
    else:
        records.refuse_file_options(spec)
        content = decoder.decode(value)
        if isinstance(content, list) and spec.get("dates") is True and _are_moments(content):
            content = _times(content, None, pandas)
        series = pandas.Series(_unboxed(content, pandas))
        if isinstance(content, dict) and _are_moments(content):
            series.index = _times(list(content), None, pandas)
        if spec.get("index", False) is not False:
            series.index = _labels(spec["index"], decoder, pandas)
    if "name" in spec:
        series.name = decoder.decode(spec["name"])
    return series.astype(spec["dtype"]) if "dtype" in spec else series


def _only_column(frame: Any) -> Any:
    if frame.shape[1] != 1:
        names = ", ".join(map(str, frame.columns[:30]))
        raise Fault(
            'A series is one column. Choose with {"$kind": "series", "value": ..., "column": ...} among: ' + names
        )
    return frame.iloc[:, 0]


@encodes(_forms, "pandas.Series")
def _encode_series(value: Any, encoder: Encoder) -> Json:
    index = _encode_labels(value.index, encoder, [None])
    return tagged("series", _encode_values(value, encoder), index=index, name=encoder.encode(value.name))


@views("pandas.Series")
def _view_series(value: Any, viewer: Viewer) -> Json:
    head = value.iloc[: len(viewer.first(range(len(value)), len(value)))]
    content = {"index": _values_shown(head.index, viewer), "data": _values_shown(head, viewer)}
    details = {"name": viewer.view(value.name), "length": len(value), "dtype": str(value.dtype)}
    return viewer.box(value, content, len(head) < len(value), **details)


@decodes("index", "name", "names")
def _decode_index(spec: Spec, decoder: Decoder) -> Any:
    """With `names`, the value holds the labels of each level."""
    pandas, labels = required("pandas", "index"), decoder.decode(spec["value"])
    if "names" in spec:
        return pandas.MultiIndex.from_arrays(labels, names=decoder.decode(spec["names"]))
    dtype = object if str(getattr(labels, "dtype", "")) == "object" else None
    return pandas.Index(labels, dtype=dtype, name=decoder.decode(spec.get("name")), tupleize_cols=False)


@encodes(lambda _: ["index", "array"], "pandas.Index+")
def _encode_index(value: Any, encoder: Encoder) -> Json:
    if type(value).__name__ == "MultiIndex":
        levels = [encoder.encode(value.get_level_values(level)) for level in range(value.nlevels)]
        return tagged("index", levels, names=encode_items(value.names, encoder))
    if type(value).__name__ == "RangeIndex" and hasattr(value, "step"):
        labels = encoder.encode(range(value.start, value.stop, value.step))
    else:
        labels = _encode_values(value, encoder, bare=_is_inferred(value.rename(None), sys.modules["pandas"]))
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
    if _is_file(value) and not is_moment(value):
        content = decode_series(times_column(spec), decoder)
    else:
        content = [value] if is_moment(value) else decoder.decode(value)
    times = _times(content, name, pandas)
    if "periods" in spec:
        times = pandas.date_range(times[0], periods=spec["periods"], freq=spec.get("freq"))
    elif "freq" in spec:
        times = pandas.DatetimeIndex(times, freq=spec["freq"])
    times = times.as_unit(spec["unit"]) if "unit" in spec and hasattr(times, "as_unit") else times
    return times.rename(decoder.decode(spec.get("name")))


def times_column(spec: Spec) -> Spec:
    options = {key: spec[key] for key in READER_OPTIONS if key in spec}
    return dict({"dates": [spec.get("column", 0)], "index": False}, value=spec["value"], **options)


def _zone(name: str) -> Any:
    return zone(name) if name[:1] in "+-" else name


def _times(content: Any, name: Optional[str], pandas: Any) -> Any:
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
    return times.tz_localize(_zone(name)) if times.tz is None else times.tz_convert(_zone(name))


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


@encodes("array", "pandas.Categorical")
def _encode_categorical(value: Any, encoder: Encoder) -> Json:
    codes, categories = encode_array(value.codes, encoder), encoder.encode(value.categories)
    return tagged("categorical", codes, codes=True, categories=categories, ordered=bool(value.ordered) or None)


@decodes("column", "dtype")
def _decode_column(spec: Spec, decoder: Decoder) -> Any:
    return required("pandas", "column").array(decoder.decode(spec["value"]), dtype=spec.get("dtype"))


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


@encodes("period", "pandas.Period")
def _encode_period(value: Any, encoder: Encoder) -> Json:
    return tagged("period", str(value), freq=value.freqstr)


@decodes("interval", "closed")
def _decode_interval(spec: Spec, decoder: Decoder) -> Any:
    return required("pandas", "interval").Interval(*decoder.items(spec["value"]), closed=spec.get("closed", "right"))


@encodes("interval", "pandas.Interval")
def _encode_interval(value: Any, encoder: Encoder) -> Json:
    return tagged("interval", encode_items([value.left, value.right], encoder), closed=value.closed)


@views("pandas.Period", "pandas.Interval")
def _view_as_text(value: Any, viewer: Viewer) -> Json:
    return viewer.text(str(value))


@views("pandas.NAType", "pandas.NaTType", "numpy.MaskedConstant")
def _view_missing(value: Any, viewer: Viewer) -> Json:
    return None


@views("astropy.Table", "polars.DataFrame")
def _view_other_table(value: Any, viewer: Viewer) -> Json:
    names = list(value.columns)
    shown = names if viewer.width is None else names[: min(viewer.width * 4, MAX_COLUMNS_SHOWN)]
    rows = len(viewer.first(range(len(value)), len(value)))
    cells = [[viewer.view(item) for item in value[name][:rows]] for name in shown]
    content = {"columns": [viewer.cut(name) for name in shown], "data": [list(row) for row in zip(*cells)]}
    units = {name: str(value[name].unit) for name in shown if getattr(value[name], "unit", None) is not None}
    is_cut = rows < len(value) or len(shown) < len(names)
    return viewer.box(value, content, is_cut, shape=[len(value), len(names)], units=units or None)
