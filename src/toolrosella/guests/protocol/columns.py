"""Tables as the host hands them to guests: a folder of raw columns."""

import array
import datetime
import json
import os
from typing import Any, List, NamedTuple, Optional, Sequence

from .table_forms import forms_about_tables
from .values import Spec
from .zones import zone

READER_OPTIONS = (
    *("column", "index", "dates", "sheet", "header", "skip", "keep"),
    *("separator", "decimal", "encoding", "missing", "types", "date_format", "timezone"),
)
DTYPES = {"int64": "<i8", "float64": "<f8", "bool": "?", "datetime": "<M8[us]", "duration": "<m8[us]"}
CODES = {"int64": "q", "float64": "d", "bool": "B", "datetime": "q", "duration": "q"}
_EPOCH = datetime.datetime(1970, 1, 1)


class Column(NamedTuple):
    name: str
    type: str
    data: bytearray
    missing: Optional[bytearray]
    timezone: Optional[str]

    def as_stored(self) -> List[Any]:
        """Times and durations are microseconds, and None is a gap."""
        if self.type == "text":
            values: List[Any] = self.data.decode().split("\0")[:-1]
        else:
            values = array.array(CODES[self.type], bytes(self.data)).tolist()
        if self.type == "bool":
            values = [bool(value) for value in values]
        return [None if absent else value for value, absent in zip(values, self.missing)] if self.missing else values

    def as_list(self) -> List[Any]:
        values = self.as_stored()
        if self.type in ("datetime", "duration"):
            return [None if value is None else self._time(value) for value in values]
        is_number = self.type in ("int64", "float64")
        return [float("nan") if value is None else value for value in values] if self.missing and is_number else values

    def dtype(self) -> str:
        """Whole numbers and truth values with gaps become floats, which have NaN."""
        if self.type not in ("int64", "bool") or not self.missing:
            return DTYPES.get(self.type, "O")
        return "O" if any(abs(value or 0) > 2**53 for value in self.as_stored()) else "<f8"

    def as_array(self, numpy: Any) -> Any:
        """Times that have a zone are in UTC."""
        dtype = self.dtype()
        if dtype == "O" or not self.data:
            return numpy.array(self.as_list(), dtype)
        values = numpy.frombuffer(self.data, DTYPES[self.type]).astype(dtype, copy=False)
        if self.missing:
            values[numpy.frombuffer(self.missing, bool)] = float("nan") if dtype == "<f8" else "NaT"
        return values

    def _time(self, microseconds: int) -> Any:
        elapsed = datetime.timedelta(microseconds=microseconds)
        if self.type == "duration":
            return elapsed
        found = _EPOCH + elapsed
        return found.replace(tzinfo=zone("UTC")).astimezone(zone(self.timezone)) if self.timezone else found


class Table(NamedTuple):
    columns: List[Column]
    shape: Optional[List[int]]  # where its one column is a flattened array
    labels: List[str]  # the columns that label the rows

    @property
    def data(self) -> List[Column]:
        return [column for column in self.columns if column.name not in self.labels]


def options_of(spec: Spec, takes: Sequence[str], shape: str) -> Spec:
    """For the reader. `shape` is what the table is to become: an "array", a "series", a "table" or bare "columns"."""
    options = {key: spec[key] for key in READER_OPTIONS if key in spec}
    is_settled = "dtype" in spec or "exact" in spec
    return dict(options, takes=[] if is_settled else forms_about_tables(takes), **{"as": shape})


def load(folder: str) -> Table:
    layout = json.loads(_content(folder, "table.json").decode())
    columns = [
        Column(
            each["name"],
            each["type"],
            _content(folder, each["file"]),
            _content(folder, each["missing"]) if each.get("missing") else None,
            each.get("timezone"),
        )
        for each in layout["columns"]
    ]
    return Table(columns, layout.get("shape"), layout["index"])


def _content(folder: str, name: str) -> bytearray:
    with open(os.path.join(folder, name), "rb") as file:
        data = bytearray(os.fstat(file.fileno()).st_size)
        file.readinto(data)
    return data
