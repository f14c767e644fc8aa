"""Table files. The host reads and writes them, and exchanges them with us as folders of raw columns."""

import array
import datetime
import json
import os
from typing import Any, Dict, List, NamedTuple, Optional, Sequence, Tuple

from ...protocol.table_forms import forms_about_tables
from ..faults import Fault, brief
from .decoding import Decoder
from .kinds import Spec, optional
from .times import zone

READER_OPTIONS = (
    *("column", "index", "dates", "sheet", "header", "skip", "keep"),
    *("separator", "decimal", "encoding", "missing", "types", "date_format", "timezone"),
)
SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".parquet", ".pq", ".json", ".jsonl", ".npy"),
)
DTYPES = {"int64": "<i8", "float64": "<f8", "bool": "?", "datetime": "<M8[us]", "duration": "<m8[us]"}
_CODES = {"int64": "q", "float64": "d", "bool": "B", "datetime": "q", "duration": "q"}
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
            values = array.array(_CODES[self.type], bytes(self.data)).tolist()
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


def is_table_name(text: str) -> bool:
    """Content decides a file's format, so any file may be a table. Of an absent one, only the suffix can tell."""
    name = text.lower()
    name = name.rpartition(".")[0] if name.endswith((".gz", ".bz2", ".xz")) else name
    return name.endswith(SUFFIXES) or os.path.isfile(text)


def options_of(spec: Spec, takes: Sequence[str], shape: str) -> Spec:
    """For the reader. `shape` is what the table is to become: an "array", a "series", a "table" or bare "columns"."""
    options = {key: spec[key] for key in READER_OPTIONS if key in spec}
    is_settled = "dtype" in spec or "exact" in spec
    return dict(options, takes=[] if is_settled else forms_about_tables(takes), **{"as": shape})


def read(path: str, spec: Spec, decoder: Decoder, shape: str) -> Table:
    need = {"need": "read_table", "path": os.path.abspath(path), "options": options_of(spec, decoder.takes, shape)}
    return load(_answer(decoder, need)["folder"])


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


def write(columns: Sequence[Tuple[str, Any]], path: str, decoder: Decoder, timezones: Dict[str, str]) -> None:
    """Each column is a list or a NumPy array."""
    lengths = {len(values) for _, values in columns}
    if len(lengths) != 1:
        raise Fault("A table needs columns, all of one length. Save this as .json.")
    import tempfile  # slow to import, and most workers never write a table

    with tempfile.TemporaryDirectory(prefix=".table-", dir=os.getcwd()) as folder:
        layout = [
            dict(_store(values, folder, str(place)), name=name, timezone=timezones.get(name))
            for place, (name, values) in enumerate(columns)
        ]
        _put(folder, "table.json", json.dumps({"rows": lengths.pop(), "columns": layout}).encode())
        _answer(decoder, {"need": "write_table", "folder": folder, "path": os.path.abspath(path)})


def _answer(decoder: Decoder, message: Spec) -> Spec:
    answer = decoder.ask(message)
    if answer.get("error"):
        raise Fault(answer["error"]["message"], answer["error"]["type"])
    return answer


def _content(folder: str, name: str) -> bytearray:
    with open(os.path.join(folder, name), "rb") as file:
        data = bytearray(os.fstat(file.fileno()).st_size)
        file.readinto(data)
    return data


def _put(folder: str, name: str, data: bytes) -> str:
    with open(os.path.join(folder, name), "wb") as file:
        file.write(data)
    return name


def _store(values: Any, folder: str, name: str) -> Spec:
    kind, data, gaps = _from_array(values) or _from_items(values)
    missing = _put(folder, name + ".missing", gaps) if 1 in gaps else None
    return {"type": kind, "file": _put(folder, name + ".data", data), "missing": missing}


def _from_array(values: Any) -> Optional[Tuple[str, bytes, bytes]]:
    dtype = getattr(values, "dtype", None)
    if dtype is None or dtype.kind not in "biufMm" or dtype == "uint64" or hasattr(values, "mask"):
        return None
    kind = {"b": "bool", "f": "float64", "M": "datetime", "m": "duration"}.get(dtype.kind, "int64")
    stored = values.astype(DTYPES[kind])
    gaps = optional("numpy").isnat(values) if dtype.kind in "Mm" else values != values
    if dtype.kind in "Mm" and (stored != values)[~gaps].any():
        return _from_items([None if gap else str(value) for value, gap in zip(values, gaps)])
    return kind, stored.tobytes(), gaps.tobytes()


def _from_items(values: Any) -> Tuple[str, bytes, bytes]:
    items = values.tolist() if hasattr(values, "tolist") else values
    items = [item.item() if type(item).__module__ == "numpy" and not item.shape else item for item in items]
    gaps = bytes(item is None or type(item).__name__ in ("NAType", "NaTType") or _is_nan(item) for item in items)
    known = [item for item, gap in zip(items, gaps) if not gap]
    classes = set(map(type, known))
    fits = all(abs(item) < 2 ** (63 if classes == {int} else 53) for item in known if type(item) is int)
    kind = "bool" if classes == {bool} else "int64" if classes == {int} else "float64"
    if fits and (kind == "bool" or classes <= {int, float}):
        filled = [0 if gap else item for item, gap in zip(items, gaps)]
        return kind, array.array(_CODES[kind], filled).tobytes(), gaps
    return "text", "".join(("" if gap else _cell(item)) + "\0" for item, gap in zip(items, gaps)).encode(), gaps


def _is_nan(item: Any) -> bool:
    return isinstance(item, float) and item != item


def _cell(item: Any) -> str:
    text = item.isoformat() if hasattr(item, "isoformat") else str(item)
    if "\0" in text or " at 0x" in text:
        raise Fault("A table cannot hold {}. Save a part of it, or save it as .json.".format(brief(item)))
    return str(text)
