"""A rectangle of text, before anything is known of its header or its types."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, zip_longest

import polars as pl

from .numbers import MISSING
from .request import Refusal, check_width

Row = tuple[int, list[str]]  # the line that it starts on, and its fields

LINE, FIELDS = "line", "fields"
_BATCH_CELLS = 200_000
_SPACE = " \t\n\u00a0\u202f\u2009\u3000\u200b\ufeff"


@dataclass
class Cells:
    """The columns of `frame` are LINE, FIELDS, then the cells, trimmed. A cell that a short row lacks is empty."""

    frame: pl.DataFrame
    separator: str | None  # None in a workbook
    quoted: dict[int, set[int]] = field(default_factory=dict)  # for the first lines, the fields that are in quotes

    @classmethod
    def of(cls, rows: Iterator[Row], separator: str | None) -> "Cells":
        frames, size = [], 10
        while batch := list(islice(rows, size)):
            frames.append(_frame(batch))
            size = max(_BATCH_CELLS // frames[-1].width, 200)
        if not frames:
            raise Refusal("It is empty.")
        frame = pl.concat(frames, how="diagonal")
        return cls(frame.with_columns(pl.col(pl.String).fill_null("").str.strip_chars(_SPACE)), separator)

    def quoted_columns(self, lines: pl.Series) -> set[str]:
        """Those that have quotes around every value on these lines, where others do without."""
        sample = self.frame.head(len(self.quoted)).filter(pl.col(LINE).is_in(lines.implode()))
        if not any(self.quoted.get(line) for line in sample[LINE]):
            return set()
        rows = [(self.quoted[row[0]], row[2:]) for row in sample.iter_rows()]
        bare = {
            at
            for marks, cells in rows
            for at, cell in enumerate(cells)
            if cell.lower() not in MISSING and at not in marks
        }
        return {f"c{at}" for marks, _ in rows for at in marks - bare} if bare or self.has_bare_names(lines) else set()

    def has_bare_names(self, lines: pl.Series) -> bool:
        above = [line for line in self.quoted if len(lines) and line < lines[0]]
        return bool(above) and not self.quoted[above[-1]]

    @property
    def place(self) -> str:
        return "row" if self.separator is None else "line"


def _frame(batch: list[Row]) -> pl.DataFrame:
    lines, rows = zip(*batch, strict=True)
    fields = list(map(len, rows))
    check_width(max(fields))
    columns = [pl.Series(f"c{at}", cells, pl.String) for at, cells in enumerate(zip_longest(*rows, fillvalue=""))]
    return pl.DataFrame([pl.Series(LINE, lines, pl.Int64), pl.Series(FIELDS, fields, pl.Int32), *columns])
