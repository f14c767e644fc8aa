"""Table files. The host reads and writes them, and exchanges them with us as folders of raw columns."""

import array
import json
import os
from typing import Any, Dict, Optional, Sequence, Tuple

from ...protocol.columns import CODES, DTYPES, Table, load, options_of
from ...protocol.values import Spec
from ..faults import Fault, brief
from .decoding import Decoder
from .kinds import optional


def read(path: str, spec: Spec, decoder: Decoder, shape: str) -> Table:
    need = {"need": "read_table", "path": os.path.abspath(path), "options": options_of(spec, decoder.takes, shape)}
    return load(_answer(decoder, need)["folder"])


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
        return kind, array.array(CODES[kind], filled).tobytes(), gaps
    return "text", "".join(("" if gap else _cell(item)) + "\0" for item, gap in zip(items, gaps)).encode(), gaps


def _is_nan(item: Any) -> bool:
    return isinstance(item, float) and item != item


def _cell(item: Any) -> str:
    text = item.isoformat() if hasattr(item, "isoformat") else str(item)
    if "\0" in text or " at 0x" in text:
        raise Fault("A table cannot hold {}. Save a part of it, or save it as .json.".format(brief(item)))
    return str(text)
