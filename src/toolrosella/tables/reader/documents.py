"""Tables in JSON: records, columns, nested lists, one record a line, and the layouts that pandas writes."""

import json
from collections import Counter
from typing import Any

import polars as pl

from . import arrays, grid, typed
from .cells import Cells
from .columns import Sheet
from .request import ParsedTable, ReadOptions, Refusal, check_width, listed, shown, some

_Columns = dict[str, list[Any]]
_LAYOUTS = "Give a list of records, an object of equally long lists, or a list of rows."


def from_json(text: str, reading: ReadOptions) -> ParsedTable:
    document = _parsed(text)
    if isinstance(document, list) and not any(isinstance(item, dict) for item in document[:1]):
        return _from_lists(document, reading)
    columns = _columns_of(document, reading)
    check_width(len(columns))
    if len({len(values) for values in columns.values()}) > 1:
        raise Refusal(f"Its lists differ in length: {some(map(len, columns.values()), 10)}. {_LAYOUTS}")
    names = list(columns)
    return typed.table_of(names, lambda at: _series(names[at], columns[names[at]], reading), reading, _labels(document))


def _labels(document: Any) -> list[str]:
    """pandas' `table` layout says which columns were the index."""
    schema = document.get("schema") if isinstance(document, dict) else None
    return [str(name) for name in listed(schema.get("primaryKey"))] if isinstance(schema, dict) else []


def _parsed(text: str) -> Any:
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    try:
        try:
            return decoder.decode(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
        return [_line(decoder, line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    except json.JSONDecodeError as error:
        raise Refusal(f"It is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None
    except RecursionError:
        raise Refusal(f"It is nested too deeply. {_LAYOUTS}") from None


def _line(decoder: json.JSONDecoder, line: str, number: int) -> Any:
    try:
        return decoder.decode(line)
    except json.JSONDecodeError as error:
        raise Refusal(f"Line {number} is not one JSON value: {error.msg}.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise Refusal(f"An object has the key {shown(twice)} twice. Keep one of them.")
    return found


def _columns_of(document: Any, reading: ReadOptions) -> _Columns:
    if isinstance(document, list):
        return _from_records(document)
    if not isinstance(document, dict) or not document:
        raise Refusal(f"It holds no table. {_LAYOUTS}")
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
        rows = [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
        return _labelled(document.get("index"), _from_records(rows))
    records = [key for key, value in document.items() if isinstance(value, list) and value and type(value[0]) is dict]
    if len(records) == 1:
        if len(document) > 1:
            reading.note(f"The table is the list under {shown(records[0])}; the other keys were left out.")
        return _from_records(document[records[0]])
    if not records and all(isinstance(value, list) for value in document.values()):
        return document
    if all(isinstance(value, dict) for value in document.values()):
        reading.note("Its outer keys were taken as the columns and its inner keys as the rows, as pandas writes them.")
        labels = list(dict.fromkeys(label for column in document.values() for label in column))
        return _labelled(labels, {name: list(map(column.get, labels)) for name, column in document.items()})
    raise Refusal(f"It holds no single table (its keys are {some(document)}). {_LAYOUTS}")


def _labelled(labels: list[Any] | None, columns: _Columns) -> _Columns:
    """Labels that merely count the rows say nothing."""
    if labels is None or [str(label) for label in labels] == [str(at) for at in range(len(labels))]:
        return columns
    return {"Unnamed: 0": labels} | columns


def _from_records(records: list[Any]) -> _Columns:
    if (stray := next((at for at, record in enumerate(records, 1) if not isinstance(record, dict)), None)) is not None:
        raise Refusal(f"Item {stray} is not a record like the others. {_LAYOUTS}")
    names = list(dict.fromkeys(name for record in records for name in record))
    check_width(len(names))
    columns: _Columns = {}
    for name in names:
        values = [record.get(name) for record in records]
        if {type(value) for value in values} - {type(None)} == {dict}:
            inner = _from_records([value or {} for value in values])
            columns |= {f"{name}.{key}": column for key, column in inner.items()}
        else:
            columns[name] = values
    return columns


def _from_lists(rows: list[Any], reading: ReadOptions) -> ParsedTable:
    shape, flat = [len(rows)], rows
    while flat and all(isinstance(item, list) for item in flat):
        if len({len(item) for item in flat}) > 1:
            raise Refusal(f"Its rows differ in length. {_LAYOUTS}")
        shape, flat = [*shape, len(flat[0])], [value for item in flat for value in item]
    if len(shape) == 2 and any(isinstance(value, str) for value in flat):
        numbered = ((line, [_text(value) for value in row]) for line, row in enumerate(rows, 1))
        return grid.table_of(Cells.of(numbered, None), reading)
    return arrays.shaped(_series("0", flat, reading), shape, reading)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else typed.as_json(value) or ""


def _series(name: str, values: list[Any], reading: ReadOptions) -> pl.Series:
    kinds = {type(value) for value in values} - {type(None)}
    fits = int not in kinds or all(abs(value) < 2**63 for value in values if type(value) is int)
    if kinds <= {int, float} and fits:
        return pl.Series(name, values, pl.Int64 if kinds == {int} else pl.Float64, strict=False)
    if kinds == {bool}:
        return pl.Series(name, values, pl.Boolean)
    if kinds == {str} and name not in reading.types:
        column = pl.Series(name, values, pl.String)
        if column.cast(pl.Float64, strict=False).null_count() > column.null_count():
            return column
        # Whole numbers in quotes are mostly codes, and others are mostly a writer's way to keep digits.
        is_whole = column.cast(pl.Int64, strict=False).null_count() == column.null_count()
        if is_whole and reading.shape != "array" and reading.shown_kind(name) not in ("float", "int"):
            reading.note(f'The numbers of {shown(name)} are in quotes, so they were kept as text; see "types".')
            return column
    cells = pl.Series(name, [_text(value).strip() for value in values], pl.String)
    return Sheet([cells], pl.int_range(1, len(cells) + 1, eager=True), "item", None, reading).typed(0, name)
