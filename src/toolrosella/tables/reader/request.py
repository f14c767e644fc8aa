"""What the caller asked for, and the two ways to answer a doubt: a note, or a refusal that names the option to give."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from toolrosella.guests.protocol.table_forms import Likeness, likeness

MAX_BYTES = 4 << 30
MAX_COLUMNS = 20_000
SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400}
_OWN_MEMORY = 80 << 20  # of the reader before it reads
_NOTE_CHARACTERS = 700
_MORE = "There is more to note; pick a column to see its notes."

Key = str | int  # a column's name, or its position from 0


class Refusal(Exception):
    """The cause, and how to mend the call."""


@dataclass
class ParsedTable:
    columns: list[pl.Series]
    shape: list[int] | None = None  # of an array, flattened into the one column
    labels: list[str] = field(default_factory=list)  # the columns that label the rows

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def _is_one_or_list(value: object, *kinds: type) -> bool:
    return all(type(item) in kinds for item in listed(value))


_OPTIONS = {
    "column": ("a name or a position, or a list of them", lambda value: _is_one_or_list(value, str, int)),
    "index": ("a name or a position, or a list of them", lambda value: _is_one_or_list(value, str, int)),
    "dates": (
        "true, false or a list of columns",
        lambda value: type(value) is bool or _is_one_or_list(value, str, int),
    ),
    "sheet": ("a name or a position", lambda value: type(value) in (str, int)),
    "header": ("true, false or a line number", lambda value: type(value) is bool or (type(value) is int and value > 0)),
    "skip": ("a list of line numbers", lambda value: _is_one_or_list(value, int)),
    "keep": ("a list of line numbers", lambda value: _is_one_or_list(value, int)),
    "timezone": ('a name such as "Europe/Oslo"', lambda value: type(value) is str and bool(value)),
    "as": ("the name of a shape", lambda value: value in ("table", "series", "array", "columns")),
    "takes": ("a list of forms", lambda value: _is_one_or_list(value, str)),
    "separator": ("one character", lambda value: type(value) is str and len(value) == 1 and value not in '"\r\n'),
    "decimal": ('"." or ","', lambda value: value in (".", ",")),
    "encoding": ('a name such as "cp1251"', lambda value: type(value) is str),
    "missing": ("a list of the texts that mean no value", lambda value: _is_one_or_list(value, str, int, float)),
    "date_format": ('a pattern such as "%d/%m/%Y"', lambda value: type(value) is str),
    "types": (
        'an object that gives columns the type "text" or "number", or durations a unit such as "hours"',
        lambda value: type(value) is dict and all(kind in ("text", "number", *SECONDS) for kind in value.values()),
    ),
}


@dataclass
class ReadOptions:
    name: str
    memory: int
    shape: str = "table"  # what the guest will make of it
    takes: str | list[str] | None = None
    column: Key | list[Key] | None = None
    index: Key | list[Key] | None = None
    dates: bool | Key | list[Key] | None = None
    sheet: Key | None = None
    header: bool | int | None = None
    skip: int | list[int] | None = None
    keep: int | list[int] | None = None
    timezone: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: str | list[str] | None = None
    date_format: str | None = None
    types: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, options: dict[str, Any], memory: int) -> "ReadOptions":
        """Other keys are the guest's own, such as a quantity's unit."""
        given = {key: value for key, value in options.items() if key in _OPTIONS and value is not None}
        if given.get("index") is False:
            given["index"] = []
        for key, value in given.items():
            takes, fits = _OPTIONS[key]
            if not fits(value):  # type: ignore[no-untyped-call]
                raise Refusal(f'"{key}" takes {takes}, not {shown(value)}.')
        return cls(name, memory, given.pop("as", "table"), **given)

    @cached_property
    def like(self) -> Likeness:
        return likeness(listed(self.takes), self.shape)

    def expected(self, name: str) -> str:
        """The kind that the authors' examples have in this column's place."""
        if name not in self.labels:
            return self.like.kind(name)
        return self.like.levels[self.labels.index(name)][1] if len(self.labels) == len(self.like.levels) else ""

    def shown_kind(self, name: str) -> str:
        """The same, if the examples show it of this very column, and not merely of their other ones."""
        return self.expected(name) if self.shape != "table" or name in (*self.like.columns, *self.labels) else ""

    def check_memory(self, needed: int) -> None:
        """Before the memory is taken. What an estimate misses, the sandbox stops."""
        if needed + _OWN_MEMORY > self.memory:
            raise Refusal(
                f"Reading it takes {(needed + _OWN_MEMORY) >> 20:,} MiB or more, and the memory limit is "
                f"{self.memory >> 20:,} MiB. Raise that with --memory, or split the file."
            )

    def note(self, text: str) -> None:
        if _MORE not in self.notes:
            self.notes.append(text if sum(map(len, [*self.notes, text])) <= _NOTE_CHARACTERS else _MORE)

    def named_columns(self) -> list[str]:
        keys = [*listed(self.column), *listed(self.index), *listed(self.dates), *self.types]
        return [key for key in keys if isinstance(key, str)]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def positions(keys: Key | list[Key] | None, names: Sequence[str]) -> list[int]:
    return [position(key, names, "column") for key in listed(keys)]


def position(key: Key, names: Sequence[str], what: str) -> int:
    if isinstance(key, int) and -len(names) <= key < len(names):
        return key % len(names)
    if str(key) in names:
        return names.index(str(key))
    raise Refusal(f"It has no {what} {shown(key)}. Its {what}s are {some(names, 40)}.")


def shown(value: object) -> str:
    """A value from the file, fit to stand in a message."""
    text = json.dumps(value, ensure_ascii=False)
    text = "".join(letter if letter.isprintable() else f"\\u{ord(letter):04x}" for letter in text[:61])
    return text if len(text) <= 60 else f"{text[:59]}…"


def some(values: Iterable[object], most: int = 5) -> str:
    everything = list(values)
    rest = f" and {len(everything) - most:,} more" if len(everything) > most else ""
    return ", ".join(map(shown, everything[:most])) + rest


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Refusal(f"It has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. Save it as .npy, or transposed.")
