"""NumPy's .npy files, read without NumPy, and so with no way to unpickle anything."""

import ast
import math
import re
import struct
from typing import Any

import polars as pl

from . import typed
from .request import ParsedTable, ReadOptions, Refusal, check_width, position

_TYPES: dict[str, type[pl.DataType]] = {
    "i1": pl.Int8,
    "i2": pl.Int16,
    "i4": pl.Int32,
    "i8": pl.Int64,
    "f4": pl.Float32,
    "f8": pl.Float64,
    "u1": pl.UInt8,
    "u2": pl.UInt16,
    "u4": pl.UInt32,
    "u8": pl.UInt64,
    "b1": pl.UInt8,
    "M8": pl.Int64,
    "m8": pl.Int64,
}
_MICROSECONDS = {"D": 86_400_000_000, "h": 3_600_000_000, "m": 60_000_000, "s": 1_000_000, "ms": 1000, "us": 1}
_DESCRIPTION = re.compile(r"([<>|=])([a-zA-Z])(\d*)(?:\[(\w+)\])?")
_LONGEST_HEADER = 1 << 20
_NOT_A_TIME = -(2**63)


def from_npy(content: bytes, reading: ReadOptions) -> ParsedTable:
    start = 10 if content[6] == 1 else 12
    length = min(int.from_bytes(content[8:start], "little"), _LONGEST_HEADER)
    header = ast.literal_eval(content[start : start + length].decode())
    data, shape, description = content[start + length :], list(header["shape"]), header["descr"]
    fields = [("0", description)] if isinstance(description, str) else description
    if any(len(field) != 2 for field in fields):
        raise Refusal("Its records hold arrays, which a table cannot pass on. Save each as a file of its own.")
    sizes = [_size(kind) for _, kind in fields]
    if len(data) != (expected := math.prod(shape) * sum(sizes)):
        raise Refusal(f"It has {len(data):,} bytes of data where its header promises {expected:,}. Save it again.")
    columns = []
    for at, (name, kind) in enumerate(fields):
        own = data if len(fields) == 1 else _field(data, sum(sizes[:at]), sizes[at], sum(sizes))
        columns += [_values(own, kind).alias(name)] if name else []
    if header["fortran_order"] and len(shape) > 1:
        columns = [column.gather(_row_major(shape)) for column in columns]
    if isinstance(description, str):
        return shaped(columns[0], shape, reading)
    return typed.table_of([column.name for column in columns], columns.__getitem__, reading)


def shaped(flat: pl.Series, shape: list[int], reading: ReadOptions) -> ParsedTable:
    """An array stays whole, unless columns of it are asked for."""
    if len(shape) == 1 or (reading.column is None and reading.index in (None, [])):
        if len(shape) == 1 and reading.column is not None:
            position(reading.column if isinstance(reading.column, str | int) else 0, ["0"], "column")
        return ParsedTable(typed.finished([flat], ["0"], reading).columns, None if len(shape) == 1 else shape)
    if len(shape) != 2:
        raise Refusal(f'It has the shape {tuple(shape)}, so it has no columns. Leave out "column" and "index".')
    check_width(shape[1])
    names = [str(at) for at in range(shape[1])]
    return typed.table_of(names, lambda at: flat.gather_every(shape[1], at).alias(str(at)), reading)


def _parts(description: Any) -> tuple[str, str, int, str]:
    match = _DESCRIPTION.fullmatch(description) if isinstance(description, str) else None
    if match and match[2] == "O":
        raise Refusal("It holds pickled objects, which are never loaded. Save numbers or text, or use CSV.")
    if not match or not (match[2] in "USV" or match[2] + match[3] in (*_TYPES, "f2")):
        raise Refusal(f"Its type, {description}, is not one that a table holds. Save real numbers, text or times.")
    return match[1], match[2], int(match[3]), match[4] or ""


def _size(description: Any) -> int:
    _, letter, size, _ = _parts(description)
    return 4 * size if letter == "U" else size


def _field(data: bytes, offset: int, size: int, stride: int) -> bytes:
    packed = bytearray(len(data) // stride * size)
    for byte in range(size):
        packed[byte::size] = data[offset + byte :: stride]
    return bytes(packed)


def _values(data: bytes, description: str) -> pl.Series:
    order, letter, size, unit = _parts(description)
    if letter in "US":
        encoding, step = ("utf-32-be" if order == ">" else "utf-32-le", 4 * size) if letter == "U" else ("utf-8", size)
        texts = [data[at : at + step].decode(encoding).rstrip("\0") for at in range(0, len(data), step or 1)]
        return pl.Series(texts, dtype=pl.String)
    if (letter, size) == ("f", 2):
        return pl.Series(struct.unpack(f"{'>' if order == '>' else '<'}{len(data) // 2}e", data), dtype=pl.Float64)
    values = unpacked(data, _TYPES[f"{letter}{size}"], size, order == ">")
    if letter in "Mm":
        return _times(values.set(values == _NOT_A_TIME, None), unit, pl.Datetime if letter == "M" else pl.Duration)
    return values != 0 if letter == "b" else values


def unpacked(data: bytes, kind: type[pl.DataType], size: int, big_endian: bool = False) -> pl.Series:
    if not data:
        return pl.Series(dtype=kind)
    row = pl.Array(kind, len(data) // size)
    whole = pl.Series([data], dtype=pl.Binary).bin.reinterpret(dtype=row, endianness="big" if big_endian else "little")
    return whole.arr.explode()


def _times(counts: pl.Series, unit: str, kind: type[pl.Datetime | pl.Duration]) -> pl.Series:
    if unit == "ns":
        return counts.cast(kind("ns"))
    if unit not in _MICROSECONDS:
        raise Refusal(f"Its times are counted in {unit!r}. Save them in days, seconds or a finer unit.")
    return (counts * _MICROSECONDS[unit]).cast(kind("us"))


def _row_major(shape: list[int]) -> pl.Series:
    """For each place in C's order, the place of that element in Fortran's."""
    rest = pl.int_range(math.prod(shape), dtype=pl.Int64, eager=True)
    places = rest * 0
    for axis in reversed(range(len(shape))):
        places, rest = places + rest % shape[axis] * math.prod(shape[:axis]), rest // shape[axis]
    return places
