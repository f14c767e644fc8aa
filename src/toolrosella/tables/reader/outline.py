"""What each column of a table holds, in a few words."""

from itertools import groupby

import polars as pl

from .exchange import type_of

MOST_ENTRIES = 40
_FEW_LEVELS = 6
_LONG_RUN = 9  # neighbouring columns of one numeric type, which are then told together
_LONGEST_VALUE = 30


def outline(columns: list[pl.Series]) -> dict[str, str]:
    entries: list[tuple[str, list[pl.Series]]] = []
    for dtype, group in groupby(columns, lambda column: column.dtype):
        run = list(group)
        if dtype.is_numeric() and len(run) >= _LONG_RUN:
            entries.append((f"{_short(run[0].name)}, {_short(run[1].name)} … {_short(run[-1].name)} ({len(run)})", run))
        else:
            entries += [(column.name[:60], [column]) for column in run]
    told = {name: _told(pl.concat(run)) for name, run in entries[:MOST_ENTRIES]}
    rest = sum(len(run) for _, run in entries[MOST_ENTRIES:])
    return told | ({"…": f"{rest} more columns"} if rest else {})


def _told(column: pl.Series) -> str:
    present = column.drop_nulls().drop_nans() if column.dtype.is_float() else column.drop_nulls()
    missing = len(column) - len(present)
    parts = [f"{type_of(column)} {_values(present)}".strip(), f"{missing} missing" if missing else ""]
    return "; ".join(filter(None, parts))


def _values(present: pl.Series) -> str:
    if present.is_empty():
        return ""
    if present.dtype not in (pl.String, pl.Boolean):
        return f"{_short(present.min())} to {_short(present.max())}"
    levels = present.unique(maintain_order=True)
    if len(levels) <= _FEW_LEVELS:
        return "|".join(map(_short, levels))
    return f"{_short(levels[0])}|… ({len(levels)} distinct)"


def _short(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
