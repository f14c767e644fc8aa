"""Objects that live in Python 2, as they appear here: with their attributes, and with methods that run there."""

import functools
import importlib
import inspect
import json
import os
import sys
import types
from typing import Any, Callable, Dict, List, Set, Tuple

from ..faults import Fault, attempt
from ..python2.toolrosella_wire import Wire
from .results import is_data

_LOCAL = ("__init__", "__new__", "__del__", "__getattr__", "__getattribute__", "__setattr__", "__hash__")
_RENAMED = {"__next__": "next", "__bool__": "__nonzero__"}
_owners: Dict[int, Any] = {}  # the id of a mirror -> its process
_patched: Set[type] = set()


class Python2Object:
    """One whose class is not known here. It can be passed back to the code that made it."""

    def __repr__(self) -> str:
        return "<Python 2 object>"


class Python2Iterator(Python2Object):
    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        return _owners[id(self)].call("", "next", [self], (), {}, {})


class Python2Class:
    """A class as a value: it makes its objects, and reads its members, on Python 2."""

    def __init__(self, translation: type, make: Callable[..., Any], read: Callable[[str], Any]) -> None:
        self.__translation__, self.__make__, self.__read__ = translation, make, read

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__make__(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__translation__, name) if name.startswith("_") else self.__read__(name)

    def __repr__(self) -> str:
        return "<Python 2 class {}>".format(self.__translation__.__name__)


class _Member:
    """A class's constant, or its static or class method."""

    def __init__(self, name: str, usual: Any) -> None:
        self._name, self._usual = name, usual
        self._is_method = isinstance(usual, (staticmethod, classmethod))

    def __get__(self, mirror: Any, kind: type) -> Any:
        usual = self._usual.__get__(mirror, kind) if self._is_method else self._usual
        if id(mirror) not in _owners:
            return usual
        if self._is_method:
            return types.MethodType(_forwarding(self._name, usual), mirror)
        return _owners[id(mirror)].ask("read", [], [mirror, self._name])


class Mirrors(Wire):
    def __init__(self, process: Any) -> None:
        self._process = process
        self._by_number: Dict[int, Any] = {}
        self._known: Dict[int, Tuple[int, Dict[str, Any]]] = {}  # by id: its number there, and its attributes as sent
        self._described: Set[int] = set()

    def knows(self, value: Any) -> bool:
        return _owners.get(id(value)) is self._process

    def sent(self, values: List[Any]) -> Any:
        self._described.clear()
        return self.encode(values)

    def encode_other(self, value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return "bytes", self.encode(os.fsencode(value))["bytes"][0]
        if isinstance(value, range):
            return "collection", "list", list(value)
        if self.knows(value):
            number, earlier = self._known[id(value)]
            return "object", number, "", "", self._changes(value, earlier)
        if isinstance(value, Python2Class):
            value = value.__translation__
        if inspect.isclass(value) or inspect.isroutine(value):
            if "<" not in value.__qualname__ and value.__module__ in sys.modules:
                return "symbol", value.__module__, value.__qualname__
        elif self._process.has_class(type(value)) and id(value) not in _owners:
            return "object", None, type(value).__module__, type(value).__name__, self._changes(value, {})
        raise Fault("This tool runs on Python 2, which cannot be given a {}. Give data.".format(type(value).__name__))

    def _changes(self, value: Any, earlier: Dict[str, Any]) -> Dict[str, Any]:
        if id(value) in self._described or type(value) in (Python2Object, Python2Iterator):
            return {}
        self._described.add(id(value))
        now = {name: self.encode(each) for name, each in vars(value).items()}
        return {name: each for name, each in now.items() if name not in earlier or not _is_same(each, earlier[name])}

    def decode_other(self, tag: str, number: int, *parts: Any) -> Any:
        if number not in self._by_number:
            mirror = self._by_number[number] = _blank(*parts[:2]) if tag == "object" else _opaque(*parts)
            self._known[id(mirror)], _owners[id(mirror)] = (number, {}), self._process
        mirror = self._by_number[number]
        if tag == "object" and parts[2] is not None:
            state = {name: self.decode(each) for name, each in parts[2].items()}
            vars(mirror).clear()
            vars(mirror).update(state)
            self._known[id(mirror)] = number, parts[2]
        return (item for item in mirror) if isinstance(mirror, Python2Iterator) else mirror

    def update(self, value: Any, before: Any, after: Any) -> None:
        """Bring a value to the state in which Python 2 left it, keeping the lists and arrays that it holds."""
        if type(value) is list and len(value) == len(after):
            for at, item in enumerate(value):
                if _is_mutable(item) and _shape_of(before[at]) == _shape_of(after[at]):
                    self.update(item, before[at], after[at])
                elif not _is_same(before[at], after[at]) or self.knows(item):
                    value[at] = self.decode(after[at])
        elif type(value) is dict:
            old, new = (dict(zip(self.decode(each["dict"][1]), each["dict"][2])) for each in (before, after))
            for key in set(old) - set(new):
                del value[key]
            for key, item in new.items():
                holder = [value.get(key)]
                self.update(holder, [old.get(key)], [item])
                value[key] = holder[0]
        elif type(value) is list or not _is_same(before, after):
            _overwrite(value, self.decode(after))


def _is_mutable(value: Any) -> bool:
    return type(value) in (list, dict) or type(value).__name__ in ("ndarray", "DataFrame", "set")


def _shape_of(data: Any) -> Any:
    if isinstance(data, dict):
        return [list(data), data["array"][1], list(data["array"][2])] if "array" in data else list(data)
    return type(data)


def _overwrite(value: Any, new: Any) -> None:
    if type(value) is set:
        value.clear()
        value.update(new)
    elif type(value).__name__ == "DataFrame":
        value.__init__(new)
    else:
        value[slice(None) if type(value) is list else ...] = new


def _is_same(one: Any, other: Any) -> bool:
    return json.dumps(one) == json.dumps(other)


def _opaque(shown: str, is_iterator: bool) -> Python2Object:
    mirror = Python2Iterator() if is_iterator else Python2Object()
    vars(mirror)["shown"] = shown
    return mirror


def _blank(module: str, name: str) -> Any:
    kind: Any = None if module == "__main__" else attempt(lambda: getattr(importlib.import_module(module), name))
    if not isinstance(kind, type):
        return type(name, (Python2Object,), {})()
    for base in set(kind.__mro__[:-1]) - _patched:
        _patched.add(base)
        for member, value in list(vars(base).items()):
            if isinstance(value, property):
                setattr(base, member, _forwarding_property(member, value))
            elif inspect.isfunction(value) and member not in _LOCAL:
                setattr(base, member, _forwarding(member, value))
            elif not member.startswith("_") and (isinstance(value, (staticmethod, classmethod)) or is_data(value)):
                setattr(base, member, _Member(member, value))
    return object.__new__(kind)


def _forwarding(name: str, function: Any) -> Any:
    @functools.wraps(function)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if id(self) not in _owners:
            return function(self, *args, **kwargs)
        path = function.__qualname__.rpartition(".")[0] + "." + _RENAMED.get(name, name)
        return _owners[id(self)].call(function.__module__, path, [self], args, kwargs, dict(kwargs, **{"*": args}))

    return method


def _forwarding_property(name: str, usual: property) -> property:
    def read(self: Any) -> Any:
        return _owners[id(self)].ask("read", [], [self, name]) if id(self) in _owners else usual.__get__(self)

    def write(self: Any, value: Any) -> Any:
        return (
            _owners[id(self)].ask("write", [], [self, name, value])
            if id(self) in _owners
            else usual.__set__(self, value)
        )

    return property(read, write, doc=usual.__doc__)
