"""Labels that look like numbers. As numbers, 10317.1 and 10317.10 would be one sample, and so would 1E3 and 10E2."""

import polars as pl

from toolrosella.guests.protocol.table_forms import is_identifier, names_labels

from .request import Refusal, shown

_LABEL = r"^([0-9]+([.,][0-9]+)?|[0-9]+[eE][0-9]+)$"
_PADDED = r"[.,][0-9]*0$"
_WELL = r"^[0-9]+[eE][0-9]+$"
_ONLY_ZEROS = r"[.,]0+$"


def are_labels(cells: pl.Series, values: pl.Series, *, is_first: bool, is_text: bool) -> bool:
    """`values` are the cells as numbers. With `is_text`, the file or the examples mark the column as text."""
    if is_identifier(cells.name) and cells.n_unique() > values.n_unique():
        return True
    wells = cells.str.contains(_WELL)
    if not (wells.any() or cells.str.contains(_PADDED).any()):
        return False
    if is_text:
        return True
    if not cells.str.contains(_LABEL).all():
        return False
    is_whole = cells.str.contains(_ONLY_ZEROS).all()  # IDs that another program has made floats of
    if (is_identifier(cells.name) and not is_whole) or (names_labels(cells.name) and wells.any()):
        return True
    # 7 beside 7.0, and 0.5 beside 0.50, are how people type measurements.
    pairs = pl.DataFrame({"text": cells, "value": values})
    if not (names_labels(cells.name) and is_first):
        pairs = pairs.filter(~pl.col("text").str.contains(f"{_ONLY_ZEROS}|^0"))
    pairs = pairs.drop_nulls().unique("text", maintain_order=True)
    merged = pairs.filter(pl.col("value").is_duplicated())
    if merged.is_empty():
        return False
    if names_labels(cells.name) and is_first:
        return True
    one, other = merged.filter(pl.col("value") == merged["value"][0])["text"][:2]
    name = shown(cells.name)
    raise Refusal(
        f"In {name}, {shown(one)} and {shown(other)} are two labels, or one number. "
        f'Give "types": {{{name}: "text"}} or "types": {{{name}: "number"}}.'
    )
