"""pandas' series."""

from typing import Any

from ...protocol import records
from ...protocol.columns import READER_OPTIONS
from ...protocol.values import Json, Spec, are_records, is_file_name, is_tagged, tagged
from ..faults import Fault
from .arrays import decode_array
from .decoding import Decoder
from .encoding import Encoder
from .frames import as_given, decode_table, encode_labels, is_exact, pandas_forms, spell_table, unboxed, values_shown
from .indexes import are_moments, encode_values, labels_from, spell_labels, times_from
from .kinds import decodes, encodes, optional, spells, views
from .spelling import Speller
from .viewing import Viewer


@decodes("series", "name", "dtype", "exact", *READER_OPTIONS)
def decode_series(spec: Spec, decoder: Decoder) -> Any:
    pandas, value = optional("pandas"), spec["value"]
    if pandas is None:
        return decode_array({key: item for key, item in spec.items() if key != "name"}, decoder)
    if is_exact(spec):
        return as_given(spec["exact"], decoder)
    if is_file_name(value) or "column" in spec or are_records(value):
        series = _only_column(decode_table(spec, decoder, "series"))
    else:
        records.refuse_file_options(spec)
        content = decoder.decode(value)
        if isinstance(content, list) and spec.get("dates") is True and are_moments(content):
            content = times_from(content, None, pandas)
        series = pandas.Series(unboxed(content, pandas))
        if isinstance(content, dict) and are_moments(content):
            series.index = times_from(list(content), None, pandas)
        if spec.get("index", False) is not False:
            series.index = labels_from(spec["index"], decoder, pandas)
    if "name" in spec:
        series.name = decoder.decode(spec["name"])
    return series.astype(spec["dtype"]) if "dtype" in spec else series


@spells("series")
def _spell_series(spec: Spec, speller: Speller) -> str:
    if not speller.script.has_prefix("pandas"):
        return speller.as_kind("array", spec)
    if isinstance(spec["value"], str) or "column" in spec or are_records(spec["value"]):
        source = spell_table(spec, speller, "series") + ".iloc[:, 0]"
        source += f".rename({speller.of(spec['name'])})" if "name" in spec else ""
        return f"{source}.astype({spec['dtype']!r})" if "dtype" in spec else source
    dtype = spec.get("dtype") or (spec["value"].get("dtype") if is_tagged(spec["value"]) else None)
    index = [f"index={spell_labels(speller, spec['index'])}"] if spec.get("index", False) is not False else []
    return speller.call("pandas.Series", speller.of(spec["value"]), *index, name=spec.get("name"), dtype=dtype)


def _only_column(frame: Any) -> Any:
    if frame.shape[1] != 1:
        names = ", ".join(map(str, frame.columns[:30]))
        raise Fault(
            'A series is one column. Choose with {"$kind": "series", "value": ..., "column": ...} among: ' + names
        )
    return frame.iloc[:, 0]


@encodes(pandas_forms, "pandas.Series")
def _encode_series(value: Any, encoder: Encoder) -> Json:
    index = encode_labels(value.index, encoder, [None])
    return tagged("series", encode_values(value, encoder), index=index, name=encoder.encode(value.name))


@views("pandas.Series")
def _view_series(value: Any, viewer: Viewer) -> Json:
    head = value.iloc[: len(viewer.first(range(len(value)), len(value)))]
    content = {"index": values_shown(head.index, viewer), "data": values_shown(head, viewer)}
    details = {"name": viewer.view(value.name), "length": len(value), "dtype": str(value.dtype)}
    return viewer.box(value, content, len(head) < len(value), **details)
