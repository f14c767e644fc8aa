"""What the parsers of all libraries have in common."""

import enum
import math
import os
from typing import Any, Dict, Iterable, List, Optional

Json = Dict[str, Any]

MAX_CHOICES = 500
MAX_DEPTH = 4  # of subcommands


def plain(value: Any) -> Any:
    """A default or a choice as JSON, or None if it has no spelling on a command line."""
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, (list, tuple)):
        items = [plain(item) for item in value]
        return None if None in items else items
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, (str, int, float)) else None


def choices_of(choices: Optional[Iterable[Any]]) -> List[Any]:
    if choices is None or not hasattr(choices, "__len__") or len(choices) > MAX_CHOICES:  # type: ignore[arg-type]
        return []
    values = [plain(choice) if not isinstance(choice, (bool, enum.Enum)) else None for choice in choices]
    return [] if None in values else values


def longest_first(flags: Iterable[str]) -> List[str]:
    return sorted(flags, key=lambda flag: not flag.startswith("--"))


def switch(value: Any, initial: Any) -> Json:
    """Of a flag that puts `value` in a variable which starts as `initial`."""
    if isinstance(value, bool):
        return {"sets": value, "absent": isinstance(initial, int) and initial == value}
    is_set = value is initial or (plain(value) is not None and plain(value) == plain(initial))
    return {"sets": repr(value)[:100], "absent": is_set}


def added_to(initial: Any, counts: bool) -> Json:
    """Of a flag that counts up from a number, or adds to a list."""
    return {"absent": plain(initial) if isinstance(initial, int if counts else (list, tuple)) else None}
