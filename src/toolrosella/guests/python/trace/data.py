"""Plain data is sent by value, so where it came from does not matter."""

import datetime
import re
import types
from typing import Any, Dict

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
_CONTAINERS = (list, tuple, dict, set, frozenset)
_DATA_LIBRARIES = ("numpy", "pandas")
_DATA_NAMES = re.compile(
    r"ndarray|matrix|MaskedArray|DataFrame|Series|\w*Index|Timestamp|u?int\d+|float\d+|bool_?|str_"
)
_is_data: Dict[type, bool] = dict.fromkeys([*SCALARS, *_CONTAINERS, types.ModuleType, datetime.datetime], True)


def is_data(value: Any) -> bool:
    kind = type(value)
    if kind not in _is_data:
        is_theirs = str(kind.__module__).partition(".")[0] in _DATA_LIBRARIES
        _is_data[kind] = is_theirs and _DATA_NAMES.fullmatch(kind.__name__) is not None
    return _is_data[kind]
