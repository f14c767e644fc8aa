"""The guest's own errors, and its one guard around a library's code."""

import os
import signal
from typing import Any, Callable, Iterable

from ..protocol.failure import Fault

__all__ = ["FAILED", "Fault", "attempt", "brief", "choices"]

FAILED: Any = object()


def attempt(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """The function's result, or FAILED."""
    try:
        return function(*args, **kwargs)
    except Exception:  # noqa: BLE001 - a library's constructor, property or repr may raise anything
        return FAILED


def how_it_ended(status: int) -> str:
    """Of a child process, from its status as `os.waitpid` gives it."""
    if os.WIFSIGNALED(status):
        return "crashed with " + signal.Signals(os.WTERMSIG(status)).name
    return "exited with status {}".format(os.WEXITSTATUS(status))


def brief(value: Any, limit: int = 80) -> str:
    text = (
        repr(value) if type(value) in (str, int, float, bool, list, dict, type(None)) else "a " + type(value).__name__
    )
    return text if len(text) <= limit else text[: limit - 3] + "..."


def choices(wanted: str, names: Iterable[str], limit: int = 40) -> str:
    """What there is instead of a name, the nearest first."""
    import difflib

    known = list(names)
    close = difflib.get_close_matches(wanted[:100], known[:5000], 3, 0.7)
    listed = ", ".join(known[:limit]) + (", ..." if len(known) > limit else "")
    return (" Did you mean {}?".format(" or ".join(close)) if close else "") + (
        " There are: {}.".format(listed) if known and limit else ""
    )
