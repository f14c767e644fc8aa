"""Which of a script's final values are results."""

import datetime
import numbers
from typing import Any, Dict, Iterable

_DATA_PACKAGES = ("numpy", "pandas", "xarray", "polars", "scipy", "astropy", "pint", "sympy", "networkx", "torch")
_SAMPLED = 20
_DEEPEST = 4


def is_data(value: Any, depth: int = 0) -> bool:
    """Numbers, text, arrays, tables and containers of them, as opposed to figures, files, functions and machinery."""
    if isinstance(value, (numbers.Number, str, datetime.date, datetime.timedelta)):
        return True
    if value is None or depth > _DEEPEST:
        return depth > 0
    if isinstance(value, (list, tuple, set, frozenset, dict)):
        items = value.values() if isinstance(value, dict) else value
        return all(is_data(item, depth + 1) for item, _ in zip(items, range(_SAMPLED)))
    kind = type(value)
    if kind.__module__.partition(".")[0] not in _DATA_PACKAGES or isinstance(value, type):
        return False
    if kind.__name__ == "ndarray" and value.dtype == object:
        return is_data(list(value.flat[:_SAMPLED]), depth + 1)
    return any(hasattr(kind, mark) for mark in ("shape", "data_vars", "free_symbols", "edges", "colnames"))


def final_values(names: Iterable[str], *namespaces: Dict[str, Any]) -> Dict[str, Any]:
    """Data, and objects of the script's own classes. Of two namespaces with one name, the later wins."""
    found = {}
    for name in names:
        for namespace in namespaces:
            value = namespace.get(name)
            if is_data(value) or type(value).__module__ == "__main__":
                found[name] = value
    return found
