"""Answering the host: one open file and one line of JSON in, one line of JSON out."""

import gc
import json
import socket
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from . import exchange, formats, writing
from .outline import outline
from .request import ParsedTable, ReadOptions, Refusal

_SUMMARY_CHARACTERS = 950  # a longer summary would not fit in a reply, and its notes would be lost with it


def serve(descriptor: int) -> None:
    gc.disable()  # a million rows are a million lists, which it would scan again and again
    with socket.socket(fileno=descriptor) as channel, channel.makefile("rb") as requests:
        while descriptors := socket.recv_fds(channel, 1, 1)[1]:
            request = json.loads(requests.readline())
            with open(descriptors[0], "wb" if request["op"] == "write" else "rb") as file:
                answer = _answer(request, file)
            channel.sendall(json.dumps(answer, ensure_ascii=False).encode(errors="replace") + b"\n")
            gc.collect()


def _answer(request: dict[str, Any], file: BinaryIO) -> dict[str, Any]:
    try:
        if request["op"] == "write":
            writing.write(exchange.load(Path.cwd()), request["name"], file)
            return {}
        reading = ReadOptions.of(request["name"], request["options"], request["memory"])
        table = formats.read(file, reading)
        if request["op"] == "outline":
            return {"summary": _summary(table, reading) | {"outline": outline(table.columns)}}
        exchange.save(table, Path.cwd())
        return {"summary": _summary(table, reading)}
    except Refusal as refusal:
        return {"error": str(refusal)}
    except (Exception, pl.exceptions.PanicException) as error:  # noqa: BLE001 - parsers fail in their own many ways
        reason = str(error).partition("\n")[0][:300] or type(error).__name__
        done = "written" if request["op"] == "write" else "read as a table"
        return {"error": f"It cannot be {done} ({reason}). Check that it is whole, or use another format."}


def _summary(table: ParsedTable, reading: ReadOptions) -> dict[str, Any]:
    columns = table.columns
    summary: dict[str, Any] = {"rows": table.shape[0] if table.shape else table.rows, "columns": {}, "missing": {}}
    extras = {"shape": table.shape, "index": [name[:60] for name in table.labels[:5]], "notes": reading.notes}
    summary |= {key: value for key, value in extras.items() if value}
    missing = [column.null_count() + _nans(column) for column in table.columns]
    for at, (column, count) in enumerate(zip(columns, missing, strict=True)):
        if len(json.dumps(summary, ensure_ascii=False)) > _SUMMARY_CHARACTERS:
            types = Counter(map(exchange.type_of, columns[at:]))
            return summary | {"other_columns": {"types": types, "missing": sum(missing[at:])}}
        summary["columns"][column.name[:60]] = exchange.type_of(column)
        summary["missing"] |= {column.name[:60]: count} if count else {}
    return summary


def _nans(column: pl.Series) -> int:
    return int(column.is_nan().sum()) if column.dtype.is_float() else 0
