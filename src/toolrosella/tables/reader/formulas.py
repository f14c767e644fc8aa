"""Text that a spreadsheet would run as a formula is saved behind an apostrophe, which reading takes off again."""

import polars as pl

from toolrosella.guests.protocol.notation import FORMULA


def escaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace(f"(?s)^({FORMULA})", "'${1}")


def unescaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace(f"(?s)^'({FORMULA})", "${1}")
