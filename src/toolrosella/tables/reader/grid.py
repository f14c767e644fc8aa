"""From a rectangle of text to a table: the rows that are data, under their names, with their types."""

import unicodedata

import polars as pl

from toolrosella.guests.protocol.table_forms import plain_name

from . import formulas, header, labels, summaries, typed
from .cells import FIELDS, LINE, Cells
from .columns import Sheet
from .header import Heading, Line
from .request import ParsedTable, ReadOptions, Refusal, listed, positions, shown, some

_TOP_ROWS, _TOP_CELLS = 400, 100_000
_CELL = pl.col(pl.String)


def table_of(cells: Cells, reading: ReadOptions) -> ParsedTable:
    frame = cells.frame.filter(~pl.col(LINE).is_in(listed(reading.skip)), pl.any_horizontal(_CELL != "") | _lone())
    if frame.is_empty():
        raise Refusal("It is empty.")
    heading = header.find(_top(frame, reading), reading, cells.place)
    body = _data_rows(frame.filter(pl.col(LINE) > heading.line), heading, reading, cells)
    names, columns = _named_columns(body, heading)
    names = formulas.unescaped(pl.Series(names, dtype=pl.String)).to_list() if cells.separator else names
    names = _distinct(_as_spelled(names, reading), reading)
    if len(body) and len(names) == 1 and (blank := body[LINE][-1] - body[LINE][0] + 1 - len(body)):
        reading.note(f"{blank:,} blank or skipped {cells.place}s among its values were left out, not taken as missing.")
    quoted = cells.quoted_columns(body[LINE])
    marked = {at for at, column in enumerate(columns) if column.name in quoted}
    sheet = Sheet(columns, body[LINE], cells.place, cells.separator, reading, marked, cells.has_bare_names(body[LINE]))
    positions(list(reading.types), names)
    kept = [sheet.typed(at, names[at]) for at in labels.settle(names, columns.__getitem__, reading, [])]
    return typed.completed(kept, names, reading, sheet.where, evident=cells.separator is None)


def _lone() -> pl.Expr:
    """In a file of one column, a quoted empty value is a missing one."""
    return (pl.col(FIELDS).max() == 1) & (pl.col(LINE) > pl.col(LINE).min())


def _top(frame: pl.DataFrame, reading: ReadOptions) -> list[Line]:
    """Long runs of comments aside, the first rows are enough to tell the layout."""
    comments = frame["c0"].str.starts_with("#").not_().arg_max() or 0
    start = max(comments, reading.header or 0)
    count = min(_TOP_ROWS, max(_TOP_CELLS // frame.width, 20))
    return [Line(row[0], row[1], row[2:]) for row in frame.head(start + count).iter_rows()]


def _data_rows(body: pl.DataFrame, heading: Heading, reading: ReadOptions, cells: Cells) -> pl.DataFrame:
    place = cells.place
    if body.is_empty():
        return body
    first = pl.col("c0")
    comment = first.str.contains(r"^#( |#|$)") | (first.str.starts_with("#") & (pl.col(FIELDS) < heading.fields))
    body = _without(body, comment & (pl.col(FIELDS) != heading.fields), "comments", reading, place)
    if heading.names and len(heading.names) > 1:
        pairs = list(zip(body.columns[2:], heading.names, strict=False))[:20]
        again = pl.all_horizontal(pl.col(column) == name for column, name in pairs)
        body = _without(
            body, again & pl.lit(not all(map(header.is_value, heading.names))), "the header", reading, place
        )
    if reading.skip != []:
        body = _without_footnotes(body, heading, reading, place)
    body = summaries.without_summaries(body, reading, place)
    _refuse_uneven(body, heading, reading, place)
    return body


def _without(body: pl.DataFrame, unwanted: pl.Expr, what: str, reading: ReadOptions, place: str) -> pl.DataFrame:
    lines = body.select(pl.col(LINE).filter(unwanted))[LINE]
    if lines.is_empty():
        return body
    reading.note(f"These {place}s hold {what}, and were left out: {some(lines)}.")
    return body.filter(~pl.col(LINE).is_in(lines.implode()))


def _without_footnotes(body: pl.DataFrame, heading: Heading, reading: ReadOptions, place: str) -> pl.DataFrame:
    """Last rows that hold only a remark: after a blank line, short of fields, or under a column of values."""
    tail = [Line(row[0], row[1], row[2:]) for row in body.tail(30).iter_rows()]
    remarks: list[Line] = []
    while len(tail) > 1 and len(tail[-1].filled) == 1 and not header.is_value(tail[-1].cells[tail[-1].filled[0]]):
        remarks.insert(0, tail.pop())
    if not remarks or heading.fields < 2 or len(tail[-1].filled) < 2:
        return body
    at = remarks[0].filled[0]
    is_prose = all(" " in line.cells[line.filled[0]] for line in remarks)
    out_of_place = remarks[0].fields < heading.fields or all(header.is_value(line.cells[at]) for line in tail)
    if remarks[0].number > tail[-1].number + 1 or (is_prose and out_of_place):
        return _without(body, pl.col(LINE) >= remarks[0].number, "remarks under the table", reading, place)
    return body


def _refuse_uneven(body: pl.DataFrame, heading: Heading, reading: ReadOptions, place: str) -> None:
    """A field too few or too many moves values into the wrong columns. Empty fields at the end do no harm."""
    named = max((at + 1 for at, name in enumerate(heading.names or ()) if name), default=heading.fields)
    beyond = [pl.col(name) != "" for name in body.columns[2 + heading.fields :]]
    uneven = body.filter(pl.any_horizontal(pl.col(FIELDS) < named, *beyond))
    if len(uneven):
        line, fields = uneven.row(0)[:2]
        skip = sorted({*listed(reading.skip), line})
        raise Refusal(
            f"{place.capitalize()} {line} has {fields} fields where the table has {heading.fields}"
            f"{f', and {len(uneven) - 1:,} more are uneven' if len(uneven) > 1 else ''}. Mend it (a value that holds "
            f'the separator needs quotes), leave it out with "skip": {skip}, or give "separator" or "header".'
        )


def _named_columns(body: pl.DataFrame, heading: Heading) -> tuple[list[str], list[pl.Series]]:
    """A column with neither a name nor a value is only a margin."""
    given = heading.names or [""] * heading.fields
    columns = body.get_columns()[2:]
    pairs = [(name, column) for name, column in zip(given, columns, strict=False) if name or (column != "").any()]
    names = [name or (f"Unnamed: {at}" if heading.names else str(at)) for at, (name, _) in enumerate(pairs)]
    return names, [column for _, column in pairs]


def _as_spelled(names: list[str], reading: ReadOptions) -> list[str]:
    """A column that was asked for is found whatever its case and spacing, if only one fits."""
    names = [unicodedata.normalize("NFC", name) for name in names]
    for asked in reading.named_columns():
        alike = (
            [at for at, name in enumerate(names) if plain_name(name) == plain_name(asked)] if asked not in names else []
        )
        if len(alike) == 1 and names[alike[0]] not in reading.named_columns():
            reading.note(f"The column {shown(names[alike[0]])} was taken for {shown(asked)}.")
            names[alike[0]] = asked
    return names


def _distinct(names: list[str], reading: ReadOptions) -> list[str]:
    seen: dict[str, None] = {}
    for name in names:
        new, count = name, 0
        while new in seen:
            new = f"{name}.{(count := count + 1)}"
        if count and name in (*listed(reading.column), *listed(reading.index)):
            raise Refusal(f"Several columns are named {shown(name)}. Choose by position, as in {names.index(name)}.")
        if count:
            reading.note(f"Several columns are named {shown(name)}, so one is now {shown(new)}.")
        seen[new] = None
    return list(seen)
