"""From a source to a toolkit: the stages, the review that repeats them, and what reuses them later."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from toolrosella.convert.conversion import convert
    from toolrosella.convert.teaching import teach
    from toolrosella.convert.verification import verify

__all__ = ["convert", "teach", "verify"]
_HOMES = {"convert": "conversion", "teach": "teaching", "verify": "verification"}


def __getattr__(name: str) -> object:
    """Each loads only the stages that it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
