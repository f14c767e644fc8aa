"""Finding where a table starts under titles and comments, and whether its first row names the columns."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from . import clues
from .numbers import MISSING
from .request import ReadOptions, Refusal, listed, some

_VALUE = re.compile(
    r"[-+\u2212(]?[\d.,' \u00a0\u202f]*\d[.,]?([eEdD][-+]?\d+)?[-)]?|[-+]?inf(inity)?|true|false"
    r"|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T]\d.*)?",
    re.IGNORECASE,
)
_BARE_UNIT = re.compile(r"(?!(?i:n\.?d\.?|b\.?d\.?l\.?|lo[dq])$)(1/|10\^\S+ ?)?[^\d<>~]\S*( [^\d\s]\S*){0,2}")
_UNIT = re.compile(r"\(.*\)|\[.*\]|")
_NO_UNIT = re.compile(r"[-=\u2013\u2014]+|/")
_ABOVE_TEXT = re.compile(r"#? ?units?:?|text|string|name|id|[ymdhs]{2,4}([-/.: T][ymdhs]{2,4})+", re.IGNORECASE)
_MOST_UNIT_ROWS = 3


@dataclass(frozen=True)
class Line:
    number: int
    fields: int
    cells: tuple[str, ...]

    @property
    def filled(self) -> list[int]:
        return [at for at, cell in enumerate(self.cells) if cell]

    @property
    def is_comment(self) -> bool:
        return self.cells[0] == "#" or self.cells[0].startswith(("# ", "##"))


@dataclass(frozen=True)
class Heading:
    names: list[str] | None  # None if the file has none
    line: int  # the data is what follows this one
    fields: int  # how many each row should have


def is_value(cell: str) -> bool:
    """Whether it is a number, a date or a truth value, as no column's name usually is."""
    return bool(_VALUE.fullmatch(cell))


def find(top: list[Line], reading: ReadOptions, place: str) -> Heading:
    """`top` holds the first rows that are not blank."""
    if type(reading.header) is int:
        start = next((at for at, line in enumerate(top) if line.number == reading.header), None)
        if start is None:
            raise Refusal(f'"header" names {place} {reading.header}, which is blank or past the end.')
    else:
        start = _start(top)
    first, above, body = top[start], top[:start], [line for line in top[start + 1 :] if not line.is_comment]
    if above:
        title = some((" ".join(filter(None, line.cells)) for line in above), 2)
        reading.note(f"The table starts on {place} {first.number}. What is above it was left out: {title}.")
    if reading.header is None and any(_is_data(line, body) for line in above):
        raise Refusal(
            f"The {place}s above {place} {first.number} hold numbers, but fewer than the rest. "
            f'Give "header" the number of the {place} that names the columns, or list those to leave out in "skip".'
        )
    if reading.header is False or (reading.header is None and not _is_header(first, body, reading, place)):
        return _without_header(first, above, reading, place)
    return _with_header(first, body, reading, place)


def _start(top: list[Line]) -> int:
    lines = [line for line in top if not line.is_comment] or top
    later = lines[len(lines) // 2 :]
    fields = Counter(line.fields for line in later if len(line.filled) > 1).most_common(1) or [(1, 0)]
    used = Counter(at for line in later for at in line.filled)
    usual = [at for at, count in used.items() if 2 * count >= len(later)]
    wide = [line for line in lines if _spans(line, fields[0][0], usual)] or lines
    # A logger's first line describes the logger, in more fields than its table has.
    while (
        len(wide) > 2 and wide[0].filled[-1] >= fields[0][0] == wide[1].fields and _names_values(wide[1], later, True)
    ):
        wide = wide[1:]
    if len(usual) == 1 and _value_columns(later):
        # In one column, a title looks like the name, so that is the last word before the values.
        words = list(takewhile(lambda line: _names_values(line, later), wide))
        return top.index(words[-1] if words and not _UNIT.fullmatch(words[-1].cells[usual[0]]) else wide[0])
    # Notes such as "Site,Oslo" can be as wide as a narrow table, but a blank line then sets them apart.
    for at in reversed(range(1, min(len(wide) - 1, 30))):
        apart = wide[at].number > wide[at - 1].number + 1
        if apart and _are_notes(wide[:at]) and _names_values(wide[at], wide[at + 1 :], every=True):
            return top.index(wide[at])
    return top.index(wide[0])


def _spans(line: Line, fields: int, usual: list[int]) -> bool:
    filled = line.filled
    if len(usual) < 2 and fields < 2:
        return True
    lacks_only_a_corner = filled == list(range(1, max(usual, default=0) + 1))
    mostly = len(filled) > 1 and 2 * len(filled) > len(usual)
    return mostly or lacks_only_a_corner or (len(usual) < 2 and set(usual) <= set(filled))


def _are_notes(lines: list[Line]) -> bool:
    """Each is a label and its value. Otherwise they are a table of their own."""
    return all(len(line.filled) == 2 and not is_value(line.cells[line.filled[0]]) for line in lines)


def _is_data(line: Line, body: list[Line]) -> bool:
    cells = [cell for cell in line.cells if cell]
    return bool(body) and line.fields == body[0].fields and all(map(is_value, cells))


def _value_columns(body: list[Line]) -> list[int]:
    columns = zip(*(line.cells for line in body[:50]), strict=True)
    present = ([cell for cell in column if cell.lower() not in MISSING] for column in columns)
    return [at for at, cells in enumerate(present) if 2 * sum(map(is_value, cells)) > len(cells)]


def _names_values(line: Line, body: list[Line], every: bool = False) -> bool:
    """Whether it has words above columns of values."""
    words = [line.cells[at].lower() not in MISSING and not is_value(line.cells[at]) for at in _value_columns(body)]
    return any(words) and (all(words) or not every)


def _is_header(first: Line, body: list[Line], reading: ReadOptions, place: str) -> bool:
    cells = [cell for cell in first.cells if cell]
    values = [cell for cell in cells if is_value(cell)]
    if _names_values(first, body) or (cells and set(reading.named_columns()) & set(cells) - {"0", "1"}):
        return True
    words = [at for at in first.filled if not is_value(first.cells[at]) and first.cells[at].lower() not in MISSING]
    if not body:
        return bool(words) and not values
    columns = {first.cells[at]: [line.cells[at] for line in body[:200]] for at in first.filled}
    if not values:
        if _value_columns(body):
            return bool(words) and not all(_is_like(first, at, body) for at in words)
        is_known = any(name in reading.like.columns for name in cells) or not first.cells[0]
        if is_known or first.cells in [line.cells for line in body] or not clues.may_be_data(columns, reading.shape):
            return bool(words)
    elif (verdict := _are_names(first, body, values, words, columns)) is not None:
        return verdict
    raise Refusal(
        f"{place.capitalize()} {first.number} ({some(cells, 4)}) could be the names of the columns, or data. "
        'Give "header": true or "header": false.'
    )


def _are_names(
    first: Line, body: list[Line], values: list[str], words: list[int], columns: dict[str, list[str]]
) -> bool | None:
    """For a first row with numbers or dates in it. None where that is in doubt."""
    corner = first.filled[0] - 1
    if corner >= 0 and all(line.cells[corner] for line in body) and corner not in _value_columns(body):
        return True  # the corner above the rows' names is empty
    if _are_labels(values) and not all(_is_like(first, at, body) for at in first.filled):
        return True if words or not first.cells[0] or values[:2] == ["0", "1"] else None
    signs = clues.signs_of_names({cell: columns[cell] for cell in values}, _is_a_scale(values))
    if signs > 2:
        return True
    has_corner = corner >= 0 and all(line.cells[corner] for line in body)
    is_odd = has_corner or not all(_is_like(first, at, body) for at in words)
    return None if signs == 2 or (is_odd and _is_a_scale(values)) else False


def _are_labels(values: list[str]) -> bool:
    """Years, or the numbers that pandas gives to columns."""
    if len(values) < 2 or not all(value.isdecimal() for value in values):
        return False
    numbers = list(map(int, values))
    are_years = numbers == sorted(set(numbers)) and numbers[0] >= 1800 and numbers[-1] <= 2200
    return are_years or numbers == list(range(len(numbers)))


def _is_a_scale(values: list[str]) -> bool:
    """Whether they could name columns, as times, doses or wavelengths do: there are several, and in order."""
    try:
        numbers = [float(value.replace(",", ".")) for value in values]
    except ValueError:
        return len(values) > 1
    return len(values) > 1 and sorted(set(numbers)) in (numbers, numbers[::-1])


def _is_like(first: Line, at: int, body: list[Line]) -> bool:
    """Whether the cell could be one more of those below it: it recurs, or has their pattern of letters and digits."""
    cell, below = first.cells[at], [line.cells[at] for line in body]
    if cell in below:
        return True
    return bool(re.search(r"\d", cell)) and _pattern(cell) in set(map(_pattern, below))


def _pattern(cell: str) -> str:
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", cell))


def _without_header(first: Line, above: list[Line], reading: ReadOptions, place: str) -> Heading:
    """NumPy and many instruments put the names in the last comment."""
    if above and reading.header is None and above[-1].cells[0].startswith("#"):
        names = [name for cell in above[-1].cells if (name := cell.lstrip("# "))]
        if len(names) == first.fields:
            reading.note(f"The columns are named as in the comment on {place} {above[-1].number}.")
            return Heading(names, first.number - 1, first.fields)
    if reading.header is None:
        reading.note(f'{place.capitalize()} {first.number} is data, so the columns are named 0, 1, …; see "header".')
    return Heading(None, first.number - 1, first.fields)


def _gives_units(line: Line, body: list[Line]) -> bool:
    """Dashes, words in brackets, and short words that stand only above values."""
    measured = _value_columns(body)
    if all(_NO_UNIT.fullmatch(line.cells[at]) for at in line.filled):
        return bool(measured) or len(line.filled) == line.fields  # the mark for having no unit, or a rule

    def is_unit(at: int) -> bool:
        cell = line.cells[at]
        if _UNIT.fullmatch(cell) or _NO_UNIT.fullmatch(cell) or _ABOVE_TEXT.fullmatch(cell):
            return True
        return at in measured and len(line.cells) > 1 and len(cell) <= 20 and bool(_BARE_UNIT.fullmatch(cell))

    return _names_values(line, body) and all(map(is_unit, line.filled))


def _with_header(first: Line, body: list[Line], reading: ReadOptions, place: str) -> Heading:
    names, last = list(first.cells[: first.fields]), first
    longer = body and all(line.fields == first.fields + 1 and line.cells[first.fields] for line in body)
    if longer and first.fields > 1 and len({line.cells[0] for line in body}) == len(body):
        reading.note("The header is one name short, as R writes it, so the first column holds the rows' names.")
        names.insert(0, "")
    for at, line in enumerate(body[:-1][:_MOST_UNIT_ROWS]):
        if line.number in listed(reading.keep) or not _gives_units(line, body[at + 1 :]):
            break
        last = line
        reading.note(f'{place.capitalize()} {last.number} was left out as units: {some(last.cells, 6)}; see "keep".')
    return Heading(names, last.number, len(names))
