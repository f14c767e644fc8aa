"""Table files. The host reads and writes them, and exchanges them with us as folders of raw columns."""

import array
import base64
import datetime
import json
import math
import os
import sys
import zlib
from typing import Any, Dict, List, Optional, Sequence, Tuple

from ...protocol.columns import CODES, DTYPES, READER_OPTIONS, Column, Table, load, options_of
from ...protocol.values import Json, Spec, are_records, by_column, is_file_name
from ..faults import Fault, brief
from .decoding import Decoder
from .kinds import decodes, optional, script_helpers, spells
from .spelling import Speller

MAX_SPELLED = 1000  # a longer column is packed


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
    gaps = sys.modules["numpy"].isnat(values) if dtype.kind in "Mm" else values != values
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


@decodes("columns", *READER_OPTIONS)
def as_columns(spec: Spec, decoder: Decoder) -> Dict[str, Any]:
    """A table as a dictionary of columns, from which most table classes can be made."""
    numpy = optional("numpy")
    if is_file_name(spec["value"]):
        found = read(spec["value"], spec, decoder, "columns").columns
        return {each.name: each.as_array(numpy) if numpy and fits_array(each) else each.as_list() for each in found}
    content = decoder.decode(spec["value"])
    return by_column(content) if isinstance(content, list) else {name: content[name] for name in content}


@spells("columns")
def _spell_columns(spec: Spec, speller: Speller) -> str:
    if not isinstance(spec["value"], str):
        return speller.of(by_column(spec["value"]) if are_records(spec["value"]) else spec["value"])
    found = speller.table(spec, "columns").columns
    sources = [
        spell_column(each, speller) if speller.has_numpy and fits_array(each) else spell_cells(each.as_list(), speller)
        for each in found
    ]
    return speller.named(spec, spell_by_name(found, sources))


def fits_array(column: Column) -> bool:
    return column.type != "text" and not column.timezone


def spell_column(column: Column, speller: Speller) -> str:
    values = column.as_list() if column.dtype() == "O" else column.as_stored()
    if column.type == "datetime":
        values = [each and each.isoformat() for each in column._replace(timezone=None).as_list()]
    return speller.call("numpy.array", spell_cells(values, speller), repr(column.dtype()))


def spell_cells(value: Any, speller: Speller) -> str:
    if isinstance(value, list):
        packed = _packed(value) if len(value) > MAX_SPELLED else ""
        if packed:
            return f"{speller.script.helper('unpacked')}({packed!r})"
        return f"[{', '.join(spell_cells(each, speller) for each in value)}]"
    if isinstance(value, (datetime.datetime, datetime.timedelta)):
        speller.script.module("datetime")
        if "zoneinfo." in repr(value):
            speller.script.module("zoneinfo")
    return f"float('{value}')" if isinstance(value, float) and not math.isfinite(value) else repr(value)


def spell_by_name(found: List[Column], sources: List[str]) -> str:
    return "{\n" + "".join(f"    {each.name!r}: {source},\n" for each, source in zip(found, sources)) + "}"


def _packed(values: List[Json]) -> str:
    try:
        return base64.b64encode(zlib.compress(json.dumps(values).encode())).decode()
    except TypeError:  # times
        return ""


script_helpers(r"""
def unpacked(text):
    import base64
    import json
    import zlib

    return json.loads(zlib.decompress(base64.b64decode(text)).decode())
""")
