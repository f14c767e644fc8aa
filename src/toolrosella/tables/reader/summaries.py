"""Rows that sum up other rows. One that its label and its numbers both prove is left out; a doubtful one is refused."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import polars as pl

from . import numbers
from .cells import LINE
from .request import ReadOptions, Refusal, listed, shown, some

_TOTALS = (
    r"(grand |sub-? ?|overall )?(totals?|sums?|means?|averages?|avg|medians?)|summe|gesamt|insgesamt|mittelwert"
    r"|totale|totaal|totalt|somme|moyenne|suma|summa|promedio|gemiddelde|итого|всего|среднее|合计|合計|总计|平均|합계"
)
# These may as well be a sample's name, or a country's, so alone they prove nothing.
_STATISTICS = (
    r"all|overall|n|count|min(imum)?|max(imum)?|range|var(iance)?|s\.?d|st\.? ?dev|std\.?( ?dev| ?err(or)?)?|s\.?e\.?m?"
    r"|standard (deviation|error)|%? ?cv|%? ?rsd|iqr|q[1-3]|[0-9]+ ?%( ?ci)?|Σ"
)
_AFTER = r"\.?:?( ?[(\[±%].*| (of|for|all|per) .*)?"
_IS_TOTAL = rf"(?i)^({_TOTALS}){_AFTER}$"
_IS_SUMMARY = rf"(?i)^({_TOTALS}|{_STATISTICS}){_AFTER}$"
_MENTIONS_TOTAL = rf"(?i)\b({_TOTALS}|all|overall)\b"
_LABEL_COLUMNS, _MOST_COLUMNS, _MOST_TRIED, _SAMPLE = 4, 50, 20, 200

_Figures = tuple[Callable[[pl.Series], Any], ...]
_SUM: _Figures = (pl.Series.sum,)
_CENTRES: _Figures = (pl.Series.sum, pl.Series.mean, pl.Series.median)
_SPREADS: _Figures = (
    *(pl.Series.min, pl.Series.max, pl.Series.count, pl.Series.var, pl.Series.std),
    lambda values: (values.var() / len(values)) ** 0.5,
)


def without_summaries(body: pl.DataFrame, reading: ReadOptions, place: str) -> pl.DataFrame:
    if reading.skip == [] or len(body) < 3:
        return body
    rows = _Rows(body)
    closing = rows.closing()
    if closing and not set(listed(reading.keep)) & set(body[LINE][closing[0] :]):
        lines = body[LINE][closing[0] :].to_list()
        if not any(rows.sums_up(row, 0, closing[0]) for row in closing):
            raise _doubt(lines, rows.label(closing[0]), reading, place)
        reading.note(f'{place.capitalize()}s that sum up the others were left out: {place} {some(lines)}; see "keep".')
        body = body.head(closing[0])
        rows = _Rows(body)
    if doubtful := [row for row in rows.elsewhere() if body[LINE][row] not in listed(reading.keep)]:
        raise _doubt(body[LINE].gather(doubtful).to_list(), rows.label(doubtful[0]), reading, place)
    return body


def _doubt(lines: list[int], label: str, reading: ReadOptions, place: str) -> Refusal:
    skip = sorted({*listed(reading.skip), *lines})
    return Refusal(
        f"{place.capitalize()} {lines[0]}{f' ({shown(label)})' if label else ''} looks like a summary of other rows, "
        f'not one of them. Leave it out with "skip": {skip}, or keep it with "keep": {lines}.'
    )


class _Rows:
    def __init__(self, body: pl.DataFrame) -> None:
        self._cells = body.get_columns()[2 : 2 + _MOST_COLUMNS]
        self._count = len(body)
        self._values: dict[int, pl.Series] = {}

    def label(self, row: int) -> str:
        cells = [cell for column in self._cells[:_LABEL_COLUMNS] if (cell := column[row])]
        return next((cell for cell in cells if re.search(_TOTALS, cell, re.IGNORECASE)), "".join(cells[:1]))

    def closing(self) -> list[int]:
        """The last rows, if they are labelled as summaries of those above."""
        for column in self._cells[:_LABEL_COLUMNS] if self._measured else ():
            tail = column.tail(_MOST_TRIED)
            count = tail.str.contains(_IS_SUMMARY).reverse().cum_min().sum()
            start = self._count - int(count)
            # Where the same word labels earlier rows, it is a category.
            if not count or start < 2 or column.head(start).is_in(column[start:].implode()).any():
                continue
            block = list(range(start, self._count))
            is_named = column[start:].str.contains(_IS_TOTAL).any() or column[start:].n_unique() > 1
            if is_named and not column.head(start).str.contains(_IS_SUMMARY).all():
                # A sample that is named N or SE may stand just above the total.
                blocks = (block[at:] for at in range(len(block)))
                return next((rows for rows in blocks if any(self.sums_up(row, 0, rows[0]) for row in rows)), block)
        return []

    def elsewhere(self) -> list[int]:
        """Subtotals, a total on top, and a last row that sums up the others under any label or none."""
        found = {row for column in self._cells[:_LABEL_COLUMNS] for row in self._subtotals(column)}
        last = self._count - 1
        labels = [column for at, column in enumerate(self._cells) if at not in self._measured]
        is_unlabelled = any(not column[last] and (column.head(last) != "").all() for column in labels[:1])
        is_sum = last > 2 and self._is_striking(last) and self.sums_up(last, 0, last, _SUM)
        if is_sum or (is_unlabelled and self.sums_up(last, 0, last)):
            found.add(last)
        return sorted(found)

    def _subtotals(self, column: pl.Series) -> list[int]:
        if not column.head(_SAMPLE).str.contains(r"\pL").any() and not column.tail(1).str.contains(r"\pL").any():
            return []
        rows = column.str.contains(f"{_IS_SUMMARY}|{_MENTIONS_TOTAL}").arg_true().to_list()
        if not rows or len(rows) > self._count - 2:
            return []
        totals, tried = column.gather(rows).str.contains(_MENTIONS_TOTAL), rows[:_MOST_TRIED]
        proven = [
            any(self.sums_up(row, *span, _CENTRES if is_total else _SPREADS) for span in self._beside(row, rows))
            for row, is_total in zip(tried, totals, strict=False)
        ]
        return rows[:200] if 2 * sum(proven) >= len(tried) else []

    def _beside(self, row: int, summaries: list[int]) -> list[tuple[int, int]]:
        """The runs of data above and below the block of summaries that this row is in."""
        end, start, taken = row, row + 1, set(summaries)
        while end - 1 in taken:
            end -= 1
        while start in taken:
            start += 1
        above = max((each + 1 for each in summaries if each < end), default=0)
        return [(above, end), (start, min((each for each in summaries if each > start), default=self._count))]

    def _is_striking(self, row: int) -> bool:
        """Whether so many digits could hardly agree by chance, as they do in 1, 2, 3, 6."""
        digits = ("".join(filter(str.isdigit, self._cells[at][row])).strip("0") for at in self._measured)
        return sum(map(len, digits)) > 2

    def sums_up(self, row: int, start: int, end: int, figures: _Figures = _CENTRES) -> bool:
        """Whether each of its numbers is one of these figures of those rows, to the digits that it has."""
        filled = [at for at in self._measured if self._numbers(at)[row] is not None]
        return end - start > 1 and bool(filled) and all(self._agrees(at, row, start, end, figures) for at in filled)

    def _agrees(self, at: int, row: int, start: int, end: int, figures: _Figures) -> bool:
        value, others = self._numbers(at)[row], self._numbers(at)[start:end].drop_nulls()
        if (others != 0).sum() < 2:
            return figures is _CENTRES and value == others.sum()
        text = self._cells[at][row].lower()
        decimals = len(text.replace(",", ".").partition(".")[2])
        is_rounded = "e" not in text and figures is not _SUM and (decimals or figures is _CENTRES)
        slack = max(0.5 * 10.0**-decimals if is_rounded else 0, 1e-9 * abs(value))
        return any(abs(value - figure(others)) <= slack for figure in figures)

    @cached_property
    def _measured(self) -> list[int]:
        heads = [column.head(_SAMPLE) for column in self._cells]
        counts = [(numbers.fits(head, ".") | numbers.fits(head, ",")).sum() for head in heads]
        return [
            at for at, (head, count) in enumerate(zip(heads, counts, strict=True)) if 2 * count > (head != "").sum()
        ]

    def _numbers(self, at: int) -> pl.Series:
        if at not in self._values:
            column = self._cells[at]
            values = column.cast(pl.Float64, strict=False)
            if column.str.contains(",", literal=True).any():
                mark = "." if numbers.evidence(column.head(_SAMPLE)) == {"."} else ","
                values = numbers.plain(column, mark).cast(pl.Float64, strict=False)
            self._values[at] = values.fill_nan(None)
        return self._values[at]
