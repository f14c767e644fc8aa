"""Import paths: what one names, and which piece of code that is. `reach` decides what a caller may name."""

import importlib
import inspect
import sys
import types
from typing import Any, List, Optional, Tuple

_ABSENT = object()


class UnknownPath(LookupError):
    """Nothing has this path. `found` is the last thing on it that exists, and `name` the part that does not."""

    def __init__(self, path: str, found: Any, name: str) -> None:
        super().__init__("{} does not exist: there is no '{}'".format(path, name))
        self.path, self.found, self.name = path, found, name


def resolve(path: str) -> Any:
    """The object at a dotted path. Raises UnknownPath, or whatever importing one of its modules raises."""
    return trail(path)[-1]


def trail(path: str) -> List[Any]:
    """The object at each part of a dotted path."""
    names = path.split(".")
    top = _import(names[0]) if all(names) else None
    if top is None:
        raise UnknownPath(path, None, names[0])
    return _follow(names, [top])


def _follow(names: List[str], found: List[Any]) -> List[Any]:
    """An attribute comes first, but a function may hide a module of its own name, so both are tried."""
    depth = len(found)
    if depth == len(names):
        return found
    failure = UnknownPath(".".join(names), found[-1], names[depth])
    attribute = getattr(found[-1], names[depth], _ABSENT)
    if attribute is not _ABSENT:
        try:
            return _follow(names, found + [attribute])
        except UnknownPath as error:
            failure = error
    if isinstance(found[-1], types.ModuleType) and hasattr(found[-1], "__path__"):
        module = _import(".".join(names[: depth + 1]))
        if module is not None and module is not attribute:
            return _follow(names, found + [module])
    raise failure


def _import(name: str) -> Optional[types.ModuleType]:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name and (name + ".").startswith(error.name + "."):
            return None
        raise  # the module is there, but something that it needs is not


def locate(path: str) -> Tuple[Any, str, Any]:
    """The module or class that holds what the path names, its name there, and the thing itself."""
    found = trail(path)
    return (found[-2] if len(found) > 1 else None), path.rpartition(".")[2], found[-1]


def defining_class(cls: type, name: str) -> Optional[type]:
    return next((base for base in cls.__mro__ if name in vars(base)), None)


def kind_of(path: str) -> str:
    """Whether it is a "constructor", a "method" or a "function", which is all that is called without a `self`."""
    owner, name, value = locate(path)
    if isinstance(value, type):
        return "constructor"
    return "method" if isinstance(owner, type) and takes_self(owner, name) else "function"


def takes_self(cls: type, name: str) -> bool:
    base = defining_class(cls, name)
    if base is None:
        return False  # the metaclass supplies it
    member = vars(base)[name]
    if isinstance(member, (staticmethod, classmethod, type, types.MethodType)) or not hasattr(member, "__get__"):
        return False
    return not isinstance(getattr(getattr(cls, name, None), "__self__", None), type)


def works_on_the_class(cls: Any, name: str) -> bool:
    """Some descriptors give the class a working callable of its own, such as a reader for `Table.read`."""
    base = defining_class(cls, name) if isinstance(cls, type) else None
    member, found = vars(base)[name] if base else None, getattr(cls, name, None)
    if base is None or found is member or not callable(found):
        return False
    if not inspect.isroutine(found) and not hasattr(found, "__wrapped__"):
        return True
    # A descriptor that only decorates hands the class the function that it holds, which still wants its object.
    is_the_librarys = (
        inspect.isfunction(getattr(type(member), "__get__", None)) and type(member).__module__ != "functools"
    )
    return is_the_librarys and not any(found is held for held in getattr(member, "__dict__", {}).values())


def shows_self(found: Any) -> bool:
    """Whether the signature of what works on the class starts with the object, as that of the method inside it does."""
    return hasattr(found, "__wrapped__") and not inspect.ismethod(found)


def identity(path: str) -> str:
    """The same text for every path that reaches one piece of code."""
    owner, name, value = locate(path)
    if isinstance(owner, type) and not isinstance(value, type):
        base = defining_class(owner, name) or owner
        return "{}.{}.{}".format(base.__module__, base.__qualname__, name)
    return own_path(value) or _first_name(owner, value) or path


def is_test_module(name: str) -> bool:
    return any(part in ("test", "tests", "conftest") or part.startswith("test_") for part in name.split("."))


def own_path(value: Any) -> Optional[str]:
    """The path that a class or function gives for itself, if that really leads to it. Imports nothing."""
    module = getattr(value, "__module__", None)
    name = getattr(value, "__qualname__", None) or getattr(value, "__name__", None)
    if not isinstance(module, str) or not isinstance(name, str):
        return None
    found = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return module + "." + name if _same_code(found, value) else None


def _same_code(found: Any, value: Any) -> bool:
    if isinstance(value, types.MethodType):  # made anew at each look-up
        return isinstance(found, types.MethodType) and found == value
    return found is value


def _first_name(owner: Any, value: Any) -> Optional[str]:
    """For closures and callable objects: its first name in the module that made it, else in the one that holds it."""
    if not isinstance(owner, types.ModuleType):
        return None
    home = sys.modules.get(getattr(value, "__module__", None) or "")
    for module in (home, owner):
        if module is not None:
            names = sorted(name for name, member in list(vars(module).items()) if member is value)
            if names:
                return "{}.{}".format(module.__name__, names[0])
    return None
