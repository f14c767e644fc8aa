"""Whether the evidence has replaced some of the code with a stand-in. What is recorded then is not the library's."""

import sys
from typing import Any, Dict, Set, Tuple

from ..import_hooks import when_imported
from .data import SCALARS

_TEST_RUNNERS = ("_pytest.", "_hypothesis", "hypothesis.")  # they patch themselves
_active: Set[int] = set()


def watch_for_mocks() -> None:
    for name in ("unittest.mock", "mock.mock"):
        when_imported(name, lambda module: _follow(module._patch, {"__enter__": True, "__exit__": False}))
    when_imported("_pytest.monkeypatch", lambda module: _follow(module.MonkeyPatch, {"setattr": True, "undo": False}))


def is_mocking() -> bool:
    return bool(_active)


def note_replacement(original: Any, replacement: Any) -> None:
    """For an assignment to an attribute of a module or class, which a second assignment may undo."""
    if id(replacement) in _active:
        _active.discard(id(replacement))
    elif callable(original) and callable(replacement):
        _active.add(id(original))


def _replaces_code(arguments: Tuple[Any, ...]) -> bool:
    """A patched constant is a setting, and the replay shows whether it mattered."""
    return not arguments or type(arguments[-1]) not in SCALARS | {list, tuple, dict}


def _follow(cls: type, methods: Dict[str, bool]) -> None:
    for name, starts in methods.items():
        setattr(cls, name, _followed(getattr(cls, name), starts))


def _followed(method: Any, starts: bool) -> Any:
    def followed(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        if not starts:
            _active.discard(id(self))
        elif _replaces_code(args) and not sys._getframe(1).f_globals.get("__name__", "").startswith(_TEST_RUNNERS):
            _active.add(id(self))
        return result

    return followed
