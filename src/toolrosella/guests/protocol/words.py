"""What names say, by rules that the host and its guests must share."""

import re
from typing import List

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
# The keys of a witness that only say what kind of thing it is.
ABOUT_A_VALUE = frozenset({"type", "dtype", "shape", "length", "index", "columns", "mask", "unit", "again"})
ABOUT_A_VALUE |= {"name", "names", "named"}


def words_of(name: str) -> List[str]:
    """`CoxPHFitter` is Cox, PH and Fitter. Beside underscores, capitals mark symbols (`dP_from_K`), not words."""
    parts = re.findall(r"[^\W_]+", name)
    return [word for part in parts for word in (_HUMP.sub(" ", part).split() if len(part) > 4 else [part])]
