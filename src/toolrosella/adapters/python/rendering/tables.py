"""Table files as source that holds their values as they were read, so that no second reader can differ."""

import base64
import json
import math
import zlib
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from toolrosella.adapters.python.rendering.script import Script
from toolrosella.guests.protocol.columns import READER_OPTIONS, Column, Table, options_of
from toolrosella.guests.protocol.table_forms import likeness
from toolrosella.guests.python.values import arrays, frames
from toolrosella.tables.again import read_again
from toolrosella.toolkit.model import Json, JsonObject

MAX_SPELLED = 1000  # a longer column is packed


class Tables:
    """Each method mirrors the decoder of that kind in `guest.values`."""

    def __init__(self, script: Script, has_numpy: bool) -> None:
        self.places: Mapping[str, str] = {}
        self._script = script
        self._has_numpy = has_numpy

    def columns(self, spec: JsonObject, takes: Sequence[str]) -> str:
        found = self._read(spec, takes, "columns").columns
        sources = (
            self._array(each) if self._has_numpy and frames.fits_array(each) else self._list(each) for each in found
        )
        return self._named(spec, _object(found, list(sources)))

    def array(self, spec: JsonObject, takes: Sequence[str]) -> str:
        if self._has_numpy and spec["value"].lower().endswith(".npy") and not spec.keys() & set(READER_OPTIONS):
            source = f"{self._script.symbol('numpy.load')}({spec['value']!r})"
            return f"{self._script.helper('as_floats')}({source})" if likeness(takes, "array").floats else source
        table = self._read(spec, takes, "array")
        first, is_flat = table.data[0], len(table.data) == 1 and not isinstance(spec.get("column"), list)
        if not self._has_numpy:
            return self._named(spec, self._literal(arrays.as_lists(table, is_flat)))
        if not is_flat:
            stacked = "".join(f"    {self._array(each)},\n" for each in table.data)
            return self._named(spec, f"{self._script.symbol('numpy.column_stack')}([\n{stacked}])")
        source = self._array(first) + ".astype(str)" * (first.type == "text" and not first.missing)
        return self._named(spec, source if table.shape is None else f"{source}.reshape({table.shape})")

    def frame(self, spec: JsonObject, takes: Sequence[str], shape: str) -> str:
        table, make = self._read(spec, takes, shape), self._script.symbol("pandas.DataFrame")
        if table.shape is not None and len(table.shape) == 2:
            return self._named(spec, f"{make}({self._array(table.columns[0])}.reshape({table.shape}))")
        source = f"{make}({_object(table.columns, [self._zoned(each) for each in table.columns])})"
        if table.labels:
            source += f".set_index({table.labels!r}).rename_axis({frames.index_names(table)!r})"
        return self._named(spec, source)

    def _read(self, spec: JsonObject, takes: Sequence[str], shape: str) -> Table:
        return read_again(spec["value"], options_of(spec, takes, shape), self.places)

    def _named(self, spec: JsonObject, source: str) -> str:
        """Made anew for each call, which may change it."""
        name = self._script.new_name("table")
        self._script.statements += [f"# {spec['value']!a}, as it was read", f"{name} = {source}"]
        return name

    def _zoned(self, column: Column) -> str:
        if not column.timezone:
            return self._array(column)
        times = f"{self._script.symbol('pandas.DatetimeIndex')}({self._array(column)})"
        return f"{times}.tz_localize('UTC').tz_convert({column.timezone!r})"

    def _array(self, column: Column) -> str:
        values = column.as_list() if column.dtype() == "O" else column.as_stored()
        if column.type == "datetime":
            values = [each and each.isoformat() for each in column._replace(timezone=None).as_list()]
        return f"{self._script.symbol('numpy.array')}({self._literal(values)}, {column.dtype()!r})"

    def _list(self, column: Column) -> str:
        return self._literal(column.as_list())

    def _literal(self, value: Json) -> str:
        if isinstance(value, list):
            if len(value) > MAX_SPELLED and (packed := _packed(value)):
                return f"{self._script.helper('unpacked')}({packed!r})"
            return f"[{', '.join(map(self._literal, value))}]"
        if isinstance(value, datetime | timedelta):
            self._script.module("datetime")
            if "zoneinfo." in repr(value):
                self._script.module("zoneinfo")
        return f"float('{value}')" if isinstance(value, float) and not math.isfinite(value) else repr(value)


def _packed(values: list[Json]) -> str:
    try:
        return base64.b64encode(zlib.compress(json.dumps(values).encode())).decode()
    except TypeError:  # times
        return ""


def _object(found: list[Column], sources: list[str]) -> str:
    return "{\n" + "".join(f"    {each.name!r}: {source},\n" for each, source in zip(found, sources, strict=True)) + "}"
