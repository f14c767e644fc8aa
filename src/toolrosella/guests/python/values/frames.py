"""Tables, as pandas' data frames where the toolkit has pandas."""

import itertools
import sys
from typing import Any, List, Optional

from ...protocol import records, table_forms
from ...protocol.columns import READER_OPTIONS, Column, Table
from ...protocol.notation import is_moment
from ...protocol.values import Json, Spec, are_records, by_column, is_file_name, tagged
from ..faults import Fault, brief, choices
from . import columns
from .columns import as_columns, spell_by_name, spell_column
from .containers import encode_items, is_plain_key
from .decoding import Decoder
from .encoding import Encoder
from .indexes import are_moments, encode_values, is_inferred, labels_from, pandas_zone, spell_labels, times_from
from .kinds import decodes, encodes, optional, spells, views
from .spelling import Speller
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
    if is_exact(spec):
        return as_given(spec["exact"], decoder)
    if is_file_name(spec["value"]):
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


@spells("table")
def spell_table(spec: Spec, speller: Speller, shape: str = "table") -> str:
    if not speller.script.has_prefix("pandas"):
        return (
            speller.call("polars.DataFrame", speller.as_kind("columns", spec))
            if speller.has_polars
            else speller.as_kind("columns", spec)
        )
    if not isinstance(spec["value"], str):
        return _spell_records(speller, records.as_in_examples(spec, speller.takes, shape))
    source = speller.named(spec, _spell_file(speller.table(spec, shape), speller))
    return f"{source}.set_axis({speller.of(spec['columns'])}, axis=1)" if "columns" in spec else source


def is_exact(spec: Spec) -> bool:
    return bool(spec.get("exact")) and spec["exact"].get("$kind") != "rds"


def as_given(value: Json, decoder: Decoder) -> Any:
    """What the examples show of a parameter says nothing of the parts of its value."""
    takes, decoder.takes = decoder.takes, ()
    try:
        return decoder.decode(value)
    finally:
        decoder.takes = takes


def _from_json(spec: Spec, decoder: Decoder, pandas: Any) -> Any:
    content = as_given(spec["value"], decoder)
    is_as_shown = isinstance(content, dict) and set(content) == {"columns", "index", "data"}
    if is_as_shown and isinstance(content["data"], list) and all(isinstance(row, list) for row in content["data"]):
        return _from_json(
            dict(spec, value=content["data"], columns=content["columns"], index=content["index"]), decoder, pandas
        )
    if isinstance(content, dict):
        content = {name: unboxed(values, pandas) for name, values in content.items()}
    frame = pandas.DataFrame(content)
    if "columns" in spec:
        frame.columns = decoder.decode(spec["columns"])
    dates = spec.get("dates") or []
    for name in _existing(frame, [name for name in frame if are_moments(frame[name])] if dates is True else dates):
        frame[name] = times_from(frame[name].tolist(), None, pandas)
    index = spec.get("index")
    return frame if index is None or index is False else _indexed(frame, index, decoder, pandas)


def _indexed(frame: Any, index: Json, decoder: Decoder, pandas: Any) -> Any:
    """By the columns that `index` names, or else with it as the labels."""
    are_names = isinstance(index, list) and index and all(isinstance(name, str) and name in frame for name in index)
    if are_names or isinstance(index, int) or is_file_name(index):
        frame = frame.set_index(_existing(frame, frame.columns[index] if isinstance(index, int) else index))
        if are_moments(frame.index):
            frame.index = times_from(list(frame.index), None, pandas).rename(frame.index.name)
        return frame
    labels = labels_from(index, decoder, pandas)
    if not frame.shape[1]:
        return pandas.DataFrame(index=labels, columns=frame.columns)
    frame.index = labels
    return frame


def unboxed(values: Any, pandas: Any) -> Any:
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
            values = pandas.DatetimeIndex(values).tz_localize("UTC").tz_convert(pandas_zone(column.timezone))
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


def pandas_forms(value: Any) -> List[str]:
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


@encodes(pandas_forms, "pandas.DataFrame")
def _encode_table(value: Any, encoder: Encoder) -> Json:
    pandas, names = sys.modules["pandas"], list(value.columns)
    is_named = all(map(is_plain_key, names)) and value.columns.is_unique and is_inferred(value.columns, pandas)
    keys = names if is_named else [str(place) for place in range(len(names))]
    return tagged(
        "table",
        {key: encode_values(value.iloc[:, place], encoder) for place, key in enumerate(keys)},
        columns=None if is_named else encoder.encode(value.columns),
        index=encode_labels(value.index, encoder, names),
        attrs=encoder.encode(dict(value.attrs)) if getattr(value, "attrs", None) else None,
    )


def encode_labels(index: Any, encoder: Encoder, names: List[Any]) -> Json:
    pandas = sys.modules["pandas"]
    if (
        type(index) is pandas.RangeIndex
        and index.name is None
        and names
        and index.equals(pandas.RangeIndex(len(index)))
    ):
        return None
    if is_inferred(index, pandas) and not are_moments(index) and index[0] not in names:
        return encode_items(index.tolist(), encoder)
    return encoder.encode(index)


@views("pandas.DataFrame")
def _view_table(value: Any, viewer: Viewer) -> Json:
    rows, width = value.shape
    if viewer.width is None:
        viewer.expect(rows * (width + 1))
        head = value
    else:
        head = value.iloc[: (viewer.width + 1) // 2, : min(viewer.width * 4, MAX_COLUMNS_SHOWN)]
    cells = [values_shown(head.iloc[:, place], viewer) for place in range(head.shape[1])]
    content = {
        "columns": values_shown(head.columns, viewer),
        "index": values_shown(head.index, viewer),
        "data": [list(row) for row in zip(*cells)],
    }
    dtypes = [viewer.cut(str(dtype)) for dtype in head.dtypes]
    return viewer.box(value, content, head.shape != value.shape, shape=[rows, width], dtypes=dtypes)


def values_shown(column: Any, viewer: Viewer) -> List[Json]:
    return [viewer.view(item) for item in column.tolist()]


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


def _spell_records(speller: Speller, spec: Spec) -> str:
    value = by_column(spec["value"]) if are_records(spec["value"]) else spec["value"]
    index, dates = spec.get("index"), spec.get("dates") or []
    if isinstance(value, dict) and value.keys() == {"columns", "index", "data"}:
        return _spell_records(
            speller, spec | {"value": value["data"], "columns": value["columns"], "index": value["index"]}
        )
    content = value if isinstance(value, dict) else {}
    keys = index if isinstance(index, list) else [index]
    keys = [list(content)[index]] if type(index) is int and content else keys
    by_name = bool(keys) and all(isinstance(key, str) and key in (content or spec.get("columns", ())) for key in keys)
    asked = [
        *(content if dates is True else [dates] if isinstance(dates, str) else dates),
        *(keys if by_name and len(keys) == 1 else ()),
    ]
    times = {name for name in asked if isinstance(content.get(name), list) and all(map(is_moment, content[name]))}
    value = content | {name: {"$kind": "times", "value": content[name]} for name in times} if times else value
    source = speller.call("pandas.DataFrame", speller.of(value))
    if "columns" in spec:
        source += f".set_axis({speller.of(spec['columns'])}, axis=1)"
    if by_name or isinstance(index, str):
        source += f".set_index({keys!r})"
    elif index is not None and index is not False:
        source += f".set_axis({spell_labels(speller, index)}, axis=0)"
    column = spec.get("column")
    return source if column is None else f"{source}[{column if isinstance(column, list) else [column]!r}]"


def _spell_file(table: Table, speller: Speller) -> str:
    if table.shape is not None and len(table.shape) == 2:
        return speller.call("pandas.DataFrame", f"{spell_column(table.columns[0], speller)}.reshape({table.shape})")
    content = spell_by_name(table.columns, [_spell_zoned(each, speller) for each in table.columns])
    source = speller.call("pandas.DataFrame", content)
    return f"{source}.set_index({table.labels!r}).rename_axis({index_names(table)!r})" if table.labels else source


def _spell_zoned(column: Column, speller: Speller) -> str:
    source = spell_column(column, speller)
    if not column.timezone:
        return source
    return f"{speller.call('pandas.DatetimeIndex', source)}.tz_localize('UTC').tz_convert({column.timezone!r})"
