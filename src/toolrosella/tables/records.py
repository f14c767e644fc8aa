"""Tables as rows of JSON, a few at a time, for the host's own use. The reader still does all parsing and formatting."""

import json
import math
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from toolrosella.tables.service import TableService
from toolrosella.toolkit.model import Json, JsonObject

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl")
_ROWS_AT_ONCE = 2048
_NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
_CODES = {"bool": "B", "int64": "q", "float64": "d"}


def read_records(
    tables: TableService, path: Path, options: JsonObject, roots: Sequence[Path], scratch: Path
) -> tuple[JsonObject, list[str], Callable[[], Iterator[JsonObject]]]:
    """The reader's summary, the names of the columns, and the rows. They last as long as `scratch`."""
    (folder := scratch / "read").mkdir()
    summary = tables.read(path, options | {"as": "table"}, roots, folder)
    tables.write(folder, lines := scratch / "rows.jsonl", [scratch])

    def rows() -> Iterator[JsonObject]:
        with lines.open("rb") as file:
            yield from map(json.loads, file)

    return summary, list(next(rows(), {})), rows


def write_columns(names: list[str], rows: Iterable[JsonObject], folder: Path) -> None:
    """As the folder of columns that `TableService.write` takes. `rows` is read twice."""
    kinds: dict[str, set[str]] = {name: set() for name in names}
    count = 0
    for row in rows:
        count += 1
        for name, value in row.items():
            kinds[name].add(_kind(value))
    columns = [
        {"name": name, "type": _common(kinds[name] - {""}), "file": f"{at}.values", "missing": f"{at}.missing"}
        for at, name in enumerate(names)
    ]
    remaining = iter(rows)
    while some := list(islice(remaining, _ROWS_AT_ONCE)):
        for column in columns:
            values = [row[column["name"]] for row in some]
            with (folder / column["file"]).open("ab") as file, (folder / column["missing"]).open("ab") as missing:
                file.write(_packed(values, column["type"]))
                missing.write(bytes(value is None for value in values))
    (folder / "table.json").write_text(json.dumps({"rows": count, "columns": columns}))


def _kind(value: Json) -> str:
    if type(value) is int:
        return "int64" if abs(value) < 2**53 else "long" if abs(value) < 2**63 else "text"
    if type(value) is str and value in _NOT_FINITE:
        return "float64"
    return {bool: "bool", float: "float64", type(None): ""}.get(type(value), "text")


def _common(kinds: set[str]) -> str:
    if kinds and kinds <= {"int64", "long"}:
        return "int64"
    if kinds and kinds <= {"int64", "float64"}:
        return "float64"
    return "bool" if kinds == {"bool"} else "text"


def _packed(values: list[Json], kind: str) -> bytes:
    if kind == "text":
        texts = (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values)
        return "".join(text.replace("\0", "\\u0000") + "\0" for text in texts).encode(errors="replace")
    numbers: list[Json] = [0 if value is None else _NOT_FINITE.get(value, value) for value in values]
    packed = array(_CODES[kind], numbers)
    if sys.byteorder == "big":
        packed.byteswap()
    return packed.tobytes()
