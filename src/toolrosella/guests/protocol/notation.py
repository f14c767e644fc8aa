"""What a text looks like: a time, a duration, an amount with its unit, or the name of a table file."""

import os
import re
from typing import Optional, Tuple

from .values import Json

_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(Z|[+-]\d\d(?::?\d\d(?::\d\d)?)?)?"
TIME = re.compile(_CLOCK + r"\Z")
MOMENT = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[T ](" + _CLOCK + r"))?\Z")
DURATION = re.compile(r"(-?)P(?=.)(?:([\d.]+)W)?(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?\Z")
_AMOUNT = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*\*?\s*([^\d\s.,:+*-].{0,100})\Z")
SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".parquet", ".pq", ".json", ".jsonl", ".npy"),
)
# Text that a spreadsheet would run.
# A lone sign, such as a gene's strand, and a plain number do no harm, and other programs expect them as they are.
FORMULA = r"'*\s*([=@]|[-+].*[^-+/0-9.]|[-+][-+/0-9.]*[0-9.][-+/]|[-+][-+/]+[0-9.])"


def is_table_name(text: str) -> bool:
    """Content decides a file's format, so any file may be a table. Of an absent one, only the suffix can tell."""
    return has_table_suffix(text) or os.path.isfile(text)


def has_table_suffix(text: str) -> bool:
    name = text.lower()
    name = name.rpartition(".")[0] if name.endswith((".gz", ".bz2", ".xz")) else name
    return name.endswith(SUFFIXES)


def is_moment(value: Json) -> bool:
    return isinstance(value, str) and MOMENT.match(value) is not None


def is_clock(value: Json) -> bool:
    return isinstance(value, str) and TIME.match(value) is not None


def is_duration(value: Json) -> bool:
    return isinstance(value, str) and DURATION.match(value) is not None


def amount(text: str) -> Optional[Tuple[float, str]]:
    """The number and the unit of text such as "5 km"."""
    match = _AMOUNT.match(text)
    return (float(match.group(1)), match.group(2).strip()) if match else None
