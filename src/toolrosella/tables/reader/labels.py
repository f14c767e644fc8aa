"""Which columns label the rows."""

from collections.abc import Callable
from functools import cache

import polars as pl

from toolrosella.guests.protocol import table_forms

from . import durations, numbers, times
from .columns import without_markers
from .request import ReadOptions, Refusal, positions, shown, some

_SAMPLE = 1000


def settle(
    names: list[str], column_at: Callable[[int], pl.Series], reading: ReadOptions, stored: list[str]
) -> list[int]:
    """Sets `reading.labels`, and gives the positions of the columns to return. `stored` are the file's own labels."""
    chosen = positions(reading.column, names)
    others = [name for at, name in enumerate(names) if at not in chosen]
    kind_of = cache(lambda name: _kind(column_at(names.index(name))))
    unnamed = [name for name in names[:1] if table_forms.UNNAMED.match(name) and name not in reading.like.columns]
    own = [name for name in stored or unnamed if name in others] if len(names) > 1 else []
    if reading.index is not None:
        reading.labels = [names[at] for at in positions(reading.index, names)]
    elif reading.shape != "columns":
        reading.labels = _found(others, kind_of, own, reading)
        if reading.labels and (reading.labels != own or reading.shape == "array"):
            reading.note(f'The rows are labelled by {some(reading.labels)}; see "index".')
    index = [names.index(name) for name in reading.labels]
    if reading.column is not None:
        return list(dict.fromkeys([*chosen, *index]))
    is_kept = reading.index == [] or own == reading.labels
    spare = [name for name in own if not is_kept and name not in reading.labels and kind_of(name) == "count"]
    if spare:
        reading.note(f"{shown(spare[0])} only counts the rows, and was left out.")
    return [at for at, name in enumerate(names) if name not in spare]


def _found(names: list[str], kind_of: table_forms.KindOf, own: list[str], reading: ReadOptions) -> list[str]:
    if reading.shape == "array" and reading.column is not None:
        return []
    try:
        found = table_forms.row_labels(reading.like, names, kind_of, own)
    except table_forms.Unlabelled as error:
        raise Refusal(f"{error} Its columns are {some(names, 12)}." if names else str(error)) from None
    if reading.shape == "table" or reading.column is not None:
        return found
    rest = [name for name in names if name not in own]
    if len(rest) > 1 and (not found or (found == own and kind_of(own[0]) == "count")):
        return table_forms.labels_of_numbers(rest, kind_of) or found
    return found


def _kind(column: pl.Series) -> str:
    """Of cells that may still be text."""
    if column.dtype.is_temporal():
        return "duration" if column.dtype == pl.Duration else "time"
    if not column.dtype.is_numeric():
        cells = without_markers(column.cast(pl.String) if not column.dtype.is_nested() else pl.Series([""]))
        head = cells.head(_SAMPLE)
        if times.looks_like_dates(head):
            return "time"
        if durations.are_evident(cells):
            return "duration"
        if 2 * (numbers.fits(head, ".") | numbers.fits(head, ",")).sum() <= head.count() or numbers.are_led(head):
            return "key" if column.n_unique() == len(column) else "text"
        column = cells.cast(pl.Int64, strict=False)
    if not column.dtype.is_integer() or column.null_count() or column.n_unique() < len(column):
        return "float"
    return "count" if len(column) and column[0] in (0, 1) and (column.diff().drop_nulls() == 1).all() else "int"
