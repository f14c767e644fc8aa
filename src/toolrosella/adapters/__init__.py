"""Each subpackage has a module `adapter`, whose `ADAPTER` is a `Language` or an `Extension` of base.py."""

import importlib
import pkgutil

from toolrosella.adapters.base import Adapter, Extension, Language


def adapters() -> dict[str, Language]:
    """The languages by name, Python first."""
    return {each.name: each for each in _found() if isinstance(each, Language)}


def adapters_for(language: str) -> list[Adapter]:
    """The language, then all that work in its environment."""
    return [
        adapters()[language],
        *(each for each in _found() if isinstance(each, Extension) and each.extends(language)),
    ]


def language_of(suffix: str) -> str | None:
    """What hints call the code in a file with this suffix."""
    known = {each.suffix.lower(): each.example_language or each.name for each in adapters().values()}
    return known.get(suffix.lower())


def _found() -> list[Adapter]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
    names.sort(key=lambda name: name != "python")
    return [importlib.import_module(f"{__name__}.{name}.adapter").ADAPTER for name in names]
