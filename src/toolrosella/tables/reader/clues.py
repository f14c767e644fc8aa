"""Whether a first row stands apart from those below. Each function takes its cells, with the column under each."""

import re

from toolrosella.guests.protocol.table_forms import names_labels, plain_name

Columns = dict[str, list[str]]

_HEADER_WORD = re.compile(
    r"\b(names?|species|taxon|taxa|genus|symbol|smiles|inchi|formula|sequences?|seq|compound|molecule|protein|peptide"
    r"|word|text|title|value|type|class|category|condition|treatment|source|target|from|to|country|city|file|path|term"
    r"|comment|note|description|status|answer|element|drug|organism|chrom|ref|alt|snp|dna|rna|x|y)s?\b"
)


def may_be_data(columns: Columns, shape: str) -> bool:
    """For words above words: one of them recurs below, or all are written as those below are."""
    if any(
        names_labels(cell) or _HEADER_WORD.search(plain_name(cell)) for cell in columns if not re.search(r"\d", cell)
    ):
        return False
    if any(cell in below for cell, below in columns.items()):
        return True
    is_list = shape == "array" and len(columns) == 1
    # A plain word looks like any other, so it counts only in a bare list, which often has no header.
    is_telling = is_list or any(_shape(cell) not in ("a", "Aa") for cell in columns)
    return is_telling and all(_shape(cell) in map(_shape, below) for cell, below in columns.items())


def _shape(cell: str) -> str:
    return re.sub(
        r"(.)\1+",
        r"\1",
        "".join("9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in cell),
    )


def signs_of_names(columns: Columns, is_ordered: bool) -> int:
    """How many signs there are that these numbers or dates name the columns, as wavelengths, doses or IDs do."""
    below = {cell: [value for value in map(_number, cells) if value is not None] for cell, cells in columns.items()}
    if len(columns) < 2 or not all(below.values()):
        return 0
    if all(_number(cell) is None for cell in columns):
        return 3  # dates, above numbers
    names = {value: below[cell] for cell in columns if (value := _number(cell)) is not None}
    are_far = 5 * sum(_is_far(name, values) for name, values in names.items()) > 4 * len(names)
    are_whole = all(
        name.is_integer() and 2 * sum(map(float.is_integer, values)) < len(values) for name, values in names.items()
    )
    rows = list(zip(*names.values(), strict=False))
    only_ordered = (
        is_ordered
        and len(names) > 5
        and 4 * sum(list(row) in (sorted(row), sorted(row)[::-1]) for row in rows) < len(rows)
    )
    if len(names) < 3:
        return 2 if are_far and is_ordered and are_whole else 0
    return max(is_ordered + are_far + are_whole, 2 if only_ordered else 0)


def _is_far(name: float, values: list[float]) -> bool:
    low, high = min(values), max(values)
    return len(values) > 1 and max(low - name, name - high) > 3 * (high - low)


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
