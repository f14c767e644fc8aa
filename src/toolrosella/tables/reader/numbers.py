"""Numbers as people write them."""

import re

import polars as pl

# Only among numbers, dates and truth values do these mean that there is no value. Among words, NA is Namibia.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "missing", "<na>", "#n/a", "#na", "\\n"}
    | {"-", "--", "---", "\u2013", "\u2014", ".", "..", "?"}
)
ZERO_LED = r"^[-+]?0[0-9]"
_PLAIN_SIGNS = {"\u2212": "-"} | {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.-+"}
_EXPONENT = r"([eE][-+]?[0-9]+)?"
_GAP = "[ '\u2019\u00a0\u202f\u2009]"


def _pattern(point: str, group: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(({group}|{_GAP})[0-9]{{3}})+|[1-9][0-9]?({group}[0-9]{{2}})+{group}[0-9]{{3}}"
    return rf"^[-+]?((([0-9]+|{grouped})({point}[0-9]*)?|{point}[0-9]+){_EXPONENT}|(?i:inf|infinity))$"


_CLEAN = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]{2})?")
_NOT_THOUSANDS = re.compile(r"\b0\.|\.[0-9]{1,2}\b|\.[0-9]{4}")
_PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def evident_type(cells: list[str]) -> type[pl.DataType] | None:
    """For a short column of clean numbers. A wide table has thousands, and each call of Polars takes its time."""
    if not cells or not all(map(_CLEAN.fullmatch, cells)):
        return None
    text = " ".join(cells)
    if "." not in text:
        return None if "e" in text else pl.Int64
    is_one_spelling = len(set(cells)) == len(set(map(float, cells)))
    return pl.Float64 if _NOT_THOUSANDS.search(text) and is_one_spelling else None


def are_led(cells: pl.Series) -> bool:
    """Whether zeros stand before them, as in 007."""
    return bool(cells.str.contains(ZERO_LED).any())


def tidied(cells: pl.Series) -> pl.Series:
    """With a typographer's minus, East Asian digits and Fortran's exponent made plain."""
    return cells.str.replace_many(_PLAIN_SIGNS).str.replace(r"(\.[0-9]*)[dD]([-+][0-9]+)$", "${1}e${2}")


def fits(cells: pl.Series, decimal: str) -> pl.Series:
    return cells.str.contains(_PATTERNS[decimal])


def evidence(cells: pl.Series) -> set[str]:
    """The decimal mark that a column of numbers proves, where it proves one."""
    point, comma = fits(cells, "."), fits(cells, ",")
    if (point | comma).sum() * 2 <= (cells != "").sum():
        return set()
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def plain(cells: pl.Series, decimal: str) -> pl.Series:
    """The text as a program writes it."""
    bare = cells.str.replace_all(f"{_GAP}|{',' if decimal == '.' else '[.]'}", "")
    return bare.str.replace(",", ".", literal=True)
