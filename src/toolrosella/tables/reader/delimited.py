"""Splitting text into cells: CSV, TSV, and columns set apart by spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

from .cells import Cells, Row
from .request import ReadOptions, Refusal, shown

_SEPARATORS = "\t;|, "  # of two that fit alike, the first is the less likely to stand inside a value
_SAMPLE_ROWS = 200
_CELL_BYTES = 40  # while it is text, and as its value
_BLOCK = 1 << 20
_DECLARED = re.compile(r'"?sep=(.)"?[,;]*\n', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")
_NONE = "\0"  # the separator of a file with one column

csv.field_size_limit(1 << 28)


class _BadQuote(Refusal):
    """Many programs that write tabs never quote, so there a quote may be just a character."""


def cells_of(text: str, reading: ReadOptions) -> Cells:
    separator = reading.separator
    if declared := _DECLARED.match(text):
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    separator = separator or _evident_separator(text, reading)
    if separator == " " and not reading.separator:
        reading.note('Its columns were taken to be set apart by spaces; "separator" names another character.')
    lines = text.count("\n")
    reading.check_memory(2 * len(text) + (lines + (text.count(separator) if separator != " " else lines)) * _CELL_BYTES)
    try:
        return replace(Cells.of(_rows(text, separator, strict=True), separator), quoted=_quoted(text, separator))
    except _BadQuote:
        if separator != "\t":
            raise
    reading.note("Its quotes do not enclose whole values, so they were read as ordinary characters.")
    return Cells.of(_rows(text, separator, strict=True, quotes=False), separator)


def _quoted(text: str, separator: str) -> dict[int, set[int]]:
    """The csv module does not tell, so each opening quote is given a mark to carry. Needed quotes say nothing."""
    head = "".join(islice(_lines(text), _SAMPLE_ROWS))
    if '"' not in head:
        return {}
    marked = re.sub(r'"((?:[^"]|"")*)"', '"\x01\\1"', head)
    rows = islice(_rows(marked, separator, strict=False), _SAMPLE_ROWS)
    return {
        line: {at for at, cell in enumerate(row) if cell[:1] == "\x01" and not re.search(r"[,;\s]", cell)}
        for line, row in rows
    }


def _rows(text: str, separator: str, strict: bool, quotes: bool = True) -> Iterator[Row]:
    lines = _lines(text)
    if separator == _NONE:
        lines = ("\n" if line.isspace() else line for line in lines)
    elif separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict, quoting=quoting)
    line = 1
    try:
        for row in reader:
            if row:
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise _BadQuote(
            f"A quoted value that starts on line {line} is not closed, or has text after its closing quote. "
            'Mend that line; a quote inside a quoted value is written twice ("").'
        ) from None


def _lines(text: str) -> Iterator[str]:
    """A block at a time, so that a large file is not held twice."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield from (line + "\n" for line in text[start:end].removesuffix("\n").split("\n"))
        start = end


def _evident_separator(text: str, reading: ReadOptions) -> str:
    sample = [line for line in islice(_lines(text), 20 * _SAMPLE_ROWS) if line.strip()]
    sample = [line for line in sample if not line.startswith("#")] or sample
    head = "".join(sample[:_SAMPLE_ROWS])
    fits = {separator: _fit(head, separator) for separator in _SEPARATORS}
    best = max(_SEPARATORS[:-1], key=lambda separator: fits[separator][0])
    if fits[best][0] < 0.5:
        return " " if fits[" "][0] >= 0.5 and _has_spaced_columns(head, reading) else _NONE
    if best == "," and _is_one_column_of_decimals(sample[:_SAMPLE_ROWS], reading):
        return _NONE
    if best == "," and fits[" "][0] > fits[","][0] and _has_spaced_columns(head, reading):
        return " "  # with decimal commas
    rivals = [other for other in _SEPARATORS[:-1] if other != best and fits[other][0] == fits[best][0]]
    if rivals and best != "\t" and not re.search(r"\d,\d", head):
        raise Refusal(f'Both {shown(best)} and {shown(rivals[0])} could separate its columns. Give "separator".')
    return best


def _fit(head: str, separator: str) -> tuple[float, int]:
    """The share of rows that split into the commonest number of fields, and that number."""
    widths = [len(row) for _, row in _rows(head, separator, strict=False)]
    split = Counter(width for width in widths if width > 1)
    if not split:
        return 0.0, 1
    width, count = split.most_common(1)[0]
    # Rows that are merely uneven still show the separator; they are refused later, by their line.
    return (count + 0.75 * (split.total() - count)) / len(widths), width


def _has_spaced_columns(head: str, reading: ReadOptions) -> bool:
    """Otherwise it is one column of names or times that have spaces in them."""
    rows = [row for _, row in _rows(head, " ", strict=False)]
    if re.search(r"\.(csv|tsv)$", reading.name, re.IGNORECASE) and len(rows[0]) == 1:
        return False
    numbers = sum(bool(re.fullmatch(r"[-+]?[\d.,]+([eEdD][-+]?\d+)?", cell)) for cell in rows[-1])
    even = len({len(row) for row in rows}) == 1
    return numbers > 0 or (even and not reading.name.lower().endswith(".csv"))


def _is_one_column_of_decimals(lines: list[str], reading: ReadOptions) -> bool:
    first, *rest = (line.strip() for line in lines)
    plausible = reading.decimal == "," or "," not in first
    return plausible and all(_DECIMAL_COMMA.fullmatch(line) for line in rest)
