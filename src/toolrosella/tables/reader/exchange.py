"""The folder of columns in which tables travel to and from guests; docs/guest-protocol.md describes it."""

import json
import math
import sys
from array import array
from pathlib import Path
from typing import Any

import polars as pl

from .arrays import unpacked
from .request import ParsedTable, Refusal, check_width, shown
from .zones import in_zone

_SLICE = 1 << 16
_CODES = {"int64": "q", "datetime": "q", "duration": "q", "float64": "d", "bool": "B"}
_FILLERS: dict[str, Any] = {"int64": 0, "datetime": 0, "duration": 0, "float64": math.nan, "bool": 0, "text": ""}


def save(table: ParsedTable, folder: Path) -> None:
    columns = [_save_column(column, folder, f"{at}") for at, column in enumerate(table.columns)]
    description = {"rows": table.rows, "columns": columns, "index": table.labels}
    description |= {} if table.shape is None else {"shape": table.shape}
    (folder / "table.json").write_text(json.dumps(description))


def load(folder: Path) -> ParsedTable:
    description = json.loads((folder / "table.json").read_bytes())
    check_width(len(description["columns"]))
    columns = [_load_column(column, folder) for column in description["columns"]]
    if any(len(column) != description["rows"] for column in columns):
        raise Refusal("Its columns differ in length.")
    return ParsedTable(columns, description.get("shape"))


def type_of(column: pl.Series) -> str:
    names = {pl.Int64: "int64", pl.Float64: "float64", pl.Boolean: "bool", pl.Datetime: "datetime", pl.String: "text"}
    names[pl.Duration] = "duration"
    return next(name for kind, name in names.items() if column.dtype == kind)


def _save_column(column: pl.Series, folder: Path, stem: str) -> dict[str, Any]:
    kind = type_of(column)
    if kind == "text" and column.str.contains("\0", literal=True).any():
        raise Refusal(f"The text in {shown(column.name)} holds a zero character, which a table cannot pass on.")
    physical = column.cast(pl.UInt8) if kind == "bool" else column.to_physical()
    _dump(physical.fill_null(_FILLERS[kind]), kind, folder / f"{stem}.values")
    if column.null_count():
        _dump(column.is_null(), "bool", folder / f"{stem}.missing")
    return {
        "name": column.name,
        "type": kind,
        "file": f"{stem}.values",
        "missing": f"{stem}.missing" if column.null_count() else None,
        "timezone": getattr(column.dtype, "time_zone", None),
    }


def _dump(values: pl.Series, kind: str, path: Path) -> None:
    with path.open("wb") as file:
        for start in range(0, len(values), _SLICE):
            part = values.slice(start, _SLICE).to_list()
            if kind == "text":
                file.write("\0".join(part).encode() + b"\0")
                continue
            packed = array(_CODES[kind], part)
            if sys.byteorder == "big":
                packed.byteswap()
            packed.tofile(file)


def _load_column(column: dict[str, Any], folder: Path) -> pl.Series:
    data, kind = (folder / Path(column["file"]).name).read_bytes(), column["type"]
    if kind == "text":
        values = pl.Series(data.decode().split("\0")[:-1], dtype=pl.String)
    elif kind == "bool":
        values = unpacked(data, pl.UInt8, 1) != 0
    else:
        values = unpacked(data, pl.Float64 if kind == "float64" else pl.Int64, 8)
    if column.get("missing"):
        values = values.set(unpacked((folder / Path(column["missing"]).name).read_bytes(), pl.UInt8, 1) != 0, None)
    if kind == "datetime":
        zone = column.get("timezone")
        values = in_zone(values.cast(pl.Datetime("us", "UTC")), zone) if zone else values.cast(pl.Datetime("us"))
    if kind == "duration":
        values = values.cast(pl.Duration("us"))
    return values.alias(str(column["name"]))
