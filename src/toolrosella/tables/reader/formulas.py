"""Text that a spreadsheet would run as a formula is saved behind an apostrophe, which reading takes off again."""

import polars as pl

# A lone sign, such as a gene's strand, and a plain number do no harm, and other programs expect them as they are.
_FORMULA = r"'*\s*([=@]|[-+].*[^-+/0-9.]|[-+][-+/0-9.]*[0-9.][-+/]|[-+][-+/]+[0-9.])"


def escaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace(f"(?s)^({_FORMULA})", "'${1}")


def unescaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace(f"(?s)^'({_FORMULA})", "${1}")
