"""The type of a column of text. Every cell counts, so a late surprise cannot be missed."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from toolrosella.guests.protocol.table_forms import UNNAMED, is_identifier, names_labels

from . import formulas, numbers, spelling
from .request import SECONDS, ReadOptions, Refusal, listed, shown
from .sheet_xml import UNCALCULATED

_SAMPLE = 1000
_LOCAL_DATE = r"^([0-9]{1,4}[/.][0-9]{1,2}[/.][0-9]{2,4}|[0-9]{1,2}[ -][A-Za-z]+[ -][0-9]{2,4}\b($|[^:]))"
_NUMBER_LIKE = r"^(?i:true|false|.?inf(inity)?|[^0-9]?[0-9.,][^-:/]*([eEdD]-[0-9]+)?)$"
_ERROR = r"^#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)$"
_DECORATED = r"^[(<>~≤≥$€£¥]? ?[-+]?[0-9][0-9.,]*( ?[%)$€£¥*-]| [^ 0-9]{1,5})?$"


def without_marked(column: pl.Series, reading: ReadOptions) -> pl.Series:
    """Without the values that the caller calls missing. Among numbers, -999 is -999.0 too."""
    if not (marks := [str(mark) for mark in listed(reading.missing)]):
        return column
    values = pl.Series(marks, dtype=pl.String)
    if column.dtype.is_numeric():
        values = numbers.tidied(values).str.replace(r",([0-9]{1,2})$", ".${1}").cast(pl.Float64, strict=False)
        values = values.filter(values == values.round()) if column.dtype.is_integer() else values
        values = values.cast(column.dtype, strict=False)
    elif column.dtype != pl.String:
        return column
    return column.set(column.is_in(values.drop_nulls().implode()).fill_null(False), None)


def without_markers(cells: pl.Series) -> pl.Series:
    return cells.set(cells.str.to_lowercase().is_in(list(numbers.MISSING)).fill_null(False), None)


@dataclass
class Sheet:
    """The columns of one table, which share a way of writing numbers."""

    columns: list[pl.Series]
    lines: pl.Series
    place: str
    separator: str | None
    reading: ReadOptions
    quoted: Container[int] = ()  # the columns that the file marks as text
    names_are_bare: bool = False  # then its writer did not quote by habit

    def typed(self, at: int, name: str) -> pl.Series:
        reading, cells = self.reading, self.columns[at].alias(name)
        is_marked = at in self.quoted and reading.shape != "array"
        may_label = is_marked or names_labels(name) or reading.expected(name) == "text"
        is_steered = may_label or reading.missing or name in reading.types or reading.decimal == ","
        if not is_steered and len(cells) <= _SAMPLE and (kind := numbers.evident_type(cells.to_list())):
            return cells.cast(kind)
        cells = without_marked(cells.set(cells == "", None), reading)
        values = without_marked(self._values(cells), reading)
        if values.dtype == pl.String:
            return formulas.unescaped(values) if self.separator else values
        if values.dtype.is_numeric() and name not in reading.types and self._are_labels(at, cells, values):
            reading.note(f'{shown(name)} holds labels, and was kept as text; see "types".')
            return cells.set(values.is_null(), None)
        return values

    def _are_labels(self, at: int, cells: pl.Series, values: pl.Series) -> bool:
        name, reading = cells.name, self.reading
        expected, is_label = reading.expected(name), name in reading.labels
        if reading.like.columns.get(name) in ("float", "int") or not values.count():
            return False
        if (is_label and expected in ("float", "int")) or (reading.shape in ("array", "series") and not is_label):
            return False
        if expected == "text" and (is_label or names_labels(name)) and not UNNAMED.match(name):
            return True
        if at in self.quoted and self.names_are_bare:
            return True
        is_text = at in self.quoted or expected == "text"
        return spelling.are_labels(cells.set(values.is_null(), None), values, is_first=at == 0, is_text=is_text)

    def _values(self, cells: pl.Series) -> pl.Series:
        wanted = self.reading.types.get(cells.name)
        if wanted == "text" or wanted in SECONDS:
            return cells
        if cells.null_count() == len(cells):
            return cells.cast(pl.Float64)
        if (pending := cells == UNCALCULATED).any():
            raise Refusal(
                f"The formula in {shown(cells.name)} on {self.where(_first(pending))} has no saved value. "
                "Open the workbook in a spreadsheet, and save it again."
            )
        if cells.str.starts_with('="').any():  # how Excel is told to keep an ID as text
            return cells.str.replace(r'^="(.*)"$', "${1}")
        if self._is_plainly_numbers(cells):
            return self._as_numbers(cells, cells, wanted)
        present = without_markers(cells)
        if (errors := present.str.contains(_ERROR)).any() and not _are_mostly_words(present.set(errors, None)):
            raise self._stray(cells, _first(errors))
        if not wanted and _are_mostly_words(present):
            return self._as_words(cells, present)
        if present.null_count() == len(cells):
            return self._only_markers(cells)
        if present.str.contains("^(?i:true|false)$").all() and not wanted:
            return present.str.to_lowercase() == "true"
        return self._as_written(cells, numbers.tidied(present), wanted)

    def where(self, row: int) -> str:
        return f"{self.place} {self.lines[row]}"

    def _is_plainly_numbers(self, cells: pl.Series) -> bool:
        """The common case, made quick: nothing but what a program writes, and no doubt about the point."""
        if cells.head(_SAMPLE).cast(pl.Float64, strict=False).null_count() > cells.head(_SAMPLE).null_count():
            return False
        if cells.cast(pl.Float64, strict=False).null_count() > cells.null_count() or self.reading.decimal == ",":
            return False
        return not cells.str.contains(".", literal=True).any() or "." in numbers.evidence(cells.head(_SAMPLE))

    def _only_markers(self, cells: pl.Series) -> pl.Series:
        self.reading.note(
            f'{shown(cells.name)} holds only {shown(cells.drop_nulls()[0])}, kept as text; see "missing".'
        )
        return cells

    def _as_written(self, cells: pl.Series, present: pl.Series, wanted: str | None) -> pl.Series:
        fitting = {mark: numbers.fits(present, mark) for mark in self.reading.decimal or ".,"}
        marks = [mark for mark, fits in fitting.items() if fits.all()]
        if not marks:
            best = max(fitting.values(), key=lambda fits: fits.sum())
            return self._as_text(cells, present, best, wanted)
        if len(marks) == 2 and present.str.contains("[.,]").any():
            marks = [self._decimal_mark(present)]
        elif marks == [","] and not self.reading.decimal and self._proven != {","}:
            self.reading.note(f"{shown(cells.name)} was read with a decimal comma, though other columns have a point.")
        return self._as_numbers(cells, numbers.plain(present, marks[0]), wanted)

    def _as_numbers(self, cells: pl.Series, plain: pl.Series, wanted: str | None) -> pl.Series:
        if not wanted and (led := plain.str.contains(numbers.ZERO_LED)).any():
            sample = shown(cells[_first(led)])
            self.reading.note(f'{shown(cells.name)} was kept as text, for the zeros of {sample}; see "types".')
            return without_markers(cells)
        whole = plain.cast(pl.Int64, strict=False)
        if whole.null_count() == plain.null_count():
            return whole
        if not wanted and plain.str.contains("^[-+]?[0-9]+$").all():
            self.reading.note(f'{shown(cells.name)} was kept as text, so as to lose no digit; see "types".')
            return without_markers(cells)
        values = plain.cast(pl.Float64)
        if not wanted and (values.is_infinite() & plain.str.contains("[0-9]")).any():
            return cells  # IDs such as 2310009E413
        return values.fill_nan(None)

    def _as_text(self, cells: pl.Series, present: pl.Series, fits: pl.Series, wanted: str | None) -> pl.Series:
        """Words among numbers are more often a slip or a code for a missing value than a column of labels."""
        count, strays, name = int(fits.sum()), int((~fits).sum()), shown(cells.name)
        is_label = self.reading.expected(cells.name) == "text" or is_identifier(cells.name)
        if wanted or (count >= strays and count > 1 and not is_label):
            row = _first(~fits)
            measured = present.filter(fits).str.contains("[.,]").any() or present.str.contains(_DECORATED).all()
            is_wanted = (
                wanted or self.reading.column is not None or self.reading.expected(cells.name) in ("float", "int")
            )
            if is_wanted or measured or strays <= max(2, count // 100):
                raise self._stray(cells, row)
            self.reading.note(f"{name} has numbers, but {self.where(row)} has {shown(cells[row])}, so it is text.")
            return cells
        return self._as_words(cells, present)

    def _stray(self, cells: pl.Series, row: int) -> Refusal:
        name, cell, skip = shown(cells.name), shown(cells[row]), sorted({*listed(self.reading.skip), self.lines[row]})
        return Refusal(
            f"{name} holds numbers, but {self.where(row)} has {cell}. Mend it, call it missing with "
            f'"missing": [{cell}], leave it out with "skip": {skip}, or keep the column as text with '
            f'"types": {{{name}: "text"}}.'
        )

    def _as_words(self, cells: pl.Series, present: pl.Series) -> pl.Series:
        name = shown(cells.name)
        if present.str.contains(_LOCAL_DATE).all():
            if self.reading.dates is None and self.reading.expected(cells.name) != "time":
                self.reading.note(f'{name} is text; to read it as dates, name it in "dates".')
        elif present.str.contains(_DECORATED).all():
            if self.reading.shown_kind(cells.name) in ("float", "int"):
                raise Refusal(
                    f"{name} should hold numbers, but they carry a sign or a unit: {shown(present.drop_nulls()[0])}. "
                    f'Take that off, or keep the column as text with "types": {{{name}: "text"}}.'
                )
            self.reading.note(
                f"{name} is text, as its numbers carry a sign or a unit: {shown(present.drop_nulls()[0])}."
            )
        elif (kept := cells.is_in(["NA", "N/A", "NaN", "NULL"])).any():
            self.reading.note(f'In {name}, {shown(cells[_first(kept)])} is text, not a missing value; see "missing".')
        return cells

    def _decimal_mark(self, present: pl.Series) -> str:
        """For a column such as 1,234 or 1.234, which reads both ways."""
        row = _first(present.str.contains("[.,]"))
        marks = {mark for mark in ".," if present.str.contains(mark, literal=True).any()}
        if len(self._proven) == 1 and (self._proven == {","} or "," not in marks or self.separator != ";"):
            mark = next(iter(self._proven))
            if marks != {mark}:
                self.reading.note(
                    f'In {shown(present.name)}, {shown(present[row])} was read as thousands; see "decimal".'
                )
            return mark
        if "," not in marks and self.separator != ";" and "," not in self._proven:
            return "."
        raise Refusal(
            f"In {shown(present.name)}, {shown(present[row])} on {self.where(row)} could have a decimal mark or a "
            'separator of thousands. Give "decimal": "." or "decimal": ",".'
        )

    @cached_property
    def _proven(self) -> set[str]:
        return {mark for column in self.columns[:200] for mark in numbers.evidence(column.head(10 * _SAMPLE))}


def _are_mostly_words(present: pl.Series) -> bool:
    """One quick look spares most text the tests for numbers."""
    return 2 * int(present.str.contains(_NUMBER_LIKE).sum()) < present.count()


def _first(flags: pl.Series) -> int:
    return int(flags.fill_null(False).arg_true()[0])
