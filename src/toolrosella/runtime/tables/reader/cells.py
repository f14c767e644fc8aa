"""A rectangle of text, before anything is known of its header or its types."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

import polars as pl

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

    @property
    def place(self) -> str:
        return "row" if self.separator is None else "line"


def _frame(batch: list[Row]) -> pl.DataFrame:
    lines, rows = zip(*batch, strict=True)
    fields = list(map(len, rows))
    check_width(max(fields))
    columns = [pl.Series(f"c{at}", cells, pl.String) for at, cells in enumerate(zip_longest(*rows, fillvalue=""))]
    return pl.DataFrame([pl.Series(LINE, lines, pl.Int64), pl.Series(FIELDS, fields, pl.Int32), *columns])
