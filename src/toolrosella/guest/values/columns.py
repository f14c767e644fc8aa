"""Table files. The host reads and writes them, and exchanges them with us as folders of raw columns."""

import array
import datetime
import json
import os
from typing import Any, Dict, List, NamedTuple, Optional, Sequence, Tuple

from ..faults import Fault, brief
from .decoding import Decoder
from .kinds import Spec, optional
from .times import zone

READER_OPTIONS = (
    *("column", "index", "dates", "sheet", "header", "skip"),
    *("separator", "decimal", "encoding", "missing", "types", "date_format"),
)
SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".json", ".jsonl", ".npy")
_TYPES = {"int64": ("<i8", "q"), "float64": ("<f8", "d"), "bool": ("?", "B"), "datetime": ("<M8[us]", "q")}
_EPOCH = datetime.datetime(1970, 1, 1)


class Column(NamedTuple):
    name: str
    type: str
    data: bytearray
    missing: Optional[bytearray]
    timezone: Optional[str]

    def as_list(self) -> List[Any]:
        if self.type == "text":
            values: List[Any] = self.data.decode().split("\0")[:-1]
        else:
            values = array.array(_TYPES[self.type][1], bytes(self.data)).tolist()
        if self.type == "bool":
            values = [bool(value) for value in values]
        if self.type == "datetime":
            values = [self._moment(value) for value in values]
        gap = float("nan") if self.type in ("int64", "float64") else None
        return [gap if absent else value for value, absent in zip(values, self.missing)] if self.missing else values

    def as_array(self, numpy: Any) -> Any:
        """Whole numbers and truth values with gaps become floats, which have NaN. Times are in UTC."""
        if self.type == "text":
            return numpy.array(self.as_list(), dtype=object)
        values = (
            numpy.frombuffer(self.data, _TYPES[self.type][0]) if self.data else numpy.empty(0, _TYPES[self.type][0])
        )
        gaps = numpy.frombuffer(self.missing, bool) if self.missing else None
        if gaps is None or not gaps.any():
            return values
        if self.type == "int64" and (abs(values[~gaps]) > 2**53).any():
            return numpy.array(self.as_list(), dtype=object)
        values = values if self.type == "datetime" else values.astype(float)
        values[gaps] = "NaT" if self.type == "datetime" else float("nan")
        return values

    def _moment(self, microseconds: int) -> datetime.datetime:
        found = _EPOCH + datetime.timedelta(microseconds=microseconds)
        return found.replace(tzinfo=zone("UTC")).astimezone(zone(self.timezone)) if self.timezone else found


class Table(NamedTuple):
    columns: List[Column]
    shape: Optional[List[int]]  # where its one column is a flattened array
    labels: List[str]  # the columns that label the rows


def is_table_name(text: str) -> bool:
    name = text.lower()
    return (name.rpartition(".")[0] if name.endswith((".gz", ".bz2", ".xz")) else name).endswith(SUFFIXES)


def read(path: str, spec: Spec, decoder: Decoder) -> Table:
    options = {key: spec[key] for key in READER_OPTIONS if key in spec}
    folder = _answer(decoder, {"need": "read_table", "path": os.path.abspath(path), "options": options})["folder"]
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
    return Table(columns, layout.get("shape"), _index_names([each.name for each in columns], spec))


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


def _index_names(names: List[str], spec: Spec) -> List[str]:
    """The reader has checked them. Where columns were chosen, it has put these last."""
    index = spec.get("index")
    keys = index if isinstance(index, list) else [] if index is None or index is False else [index]
    if spec.get("column") is not None:
        return names[len(names) - len(keys) :]
    loosely = {"".join(name.lower().split()): name for name in names}
    return [
        names[key] if isinstance(key, int) else key if key in names else loosely["".join(key.lower().split())]
        for key in keys
    ]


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
    if dtype is None or dtype.kind not in "biufM" or dtype == "uint64" or hasattr(values, "mask"):
        return None
    kind = {"b": "bool", "f": "float64", "M": "datetime"}.get(dtype.kind, "int64")
    stored = values.astype(_TYPES[kind][0])
    gaps = optional("numpy").isnat(values) if kind == "datetime" else values != values
    if kind == "datetime" and (stored != values)[~gaps].any():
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
        return kind, array.array(_TYPES[kind][1], filled).tobytes(), gaps
    return "text", "".join(("" if gap else _cell(item)) + "\0" for item, gap in zip(items, gaps)).encode(), gaps


def _is_nan(item: Any) -> bool:
    return isinstance(item, float) and item != item


def _cell(item: Any) -> str:
    text = item.isoformat() if hasattr(item, "isoformat") else str(item)
    if "\0" in text or " at 0x" in text:
        raise Fault("A table cannot hold {}. Save a part of it, or save it as .json.".format(brief(item)))
    return str(text)
