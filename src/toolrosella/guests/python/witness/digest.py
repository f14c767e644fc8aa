"""Any value as canonical JSON of its public content."""

import collections.abc as abc
import datetime
import enum
import hashlib
import io
import json
import logging
import math
import os
import time
import types
from collections import defaultdict
from typing import Any, Dict, List, Optional, Set, Tuple, Type

from . import arrays, places

MAX_NODES = 150_000
MAX_PROPERTIES = 40
DEEPEST_OBJECT = 12
NO_PUBLIC_CONTENT = "objects with no public content"
_NAMED = (type, types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.ModuleType)
_FORWARDING = ("__getattr__", "__getattribute__")
_FAILED = object()


class TooLarge(BaseException):
    """Not an Exception, so that the guards around a library's own code let it through."""


class TooSlow(TooLarge):
    pass


class TimeLimit:
    """Processor time for one value. The tracer sets it, since it has other calls to record."""

    seconds = math.inf


def digest(value: Any, gaps: Set[str], kind: Type["Digester"]) -> Any:
    """Adds to `gaps` what it leaves out. Raises TooLarge where even the outermost object is too much."""
    try:
        return _described(value, gaps, kind(DEEPEST_OBJECT))
    except TooSlow:
        raise  # a shallower description would not be the one that a replay gives
    except (TooLarge, RecursionError):
        # Most often a reference to a registry or a parent model: name such neighbours and do not enter them.
        return _described(value, gaps, kind(1))


def _described(value: Any, gaps: Set[str], digester: "Digester") -> Any:
    content = digester.of(value)
    gaps.update(digester.gaps)
    return content


def sha(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _order(content: Any) -> str:
    return json.dumps(content, sort_keys=True)


def attempt(function: Any, *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except RecursionError:
        raise
    except Exception:  # noqa: BLE001 - a library's property or repr may raise anything
        return _FAILED


class Digester:
    by_name_alone: Tuple[type, ...] = (logging.Logger,)  # it leads to every logger of the process

    def __init__(self, deepest: int) -> None:
        self.deepest = deepest
        self.nodes = 0
        self.end = time.process_time() + TimeLimit.seconds
        self.depth = 0  # in objects, not in containers
        self.open: Set[int] = set()
        self.gaps: Set[str] = set()

    def of(self, value: Any) -> Any:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise TooLarge
        kind = type(value)
        if value is None or kind is bool:
            return value
        if kind is int:
            return value if -(2**53) < value < 2**53 else {"int": hex(value)}
        if kind is float:
            return self.number(value)
        if kind is str:
            return self.text(value).encode("utf-8", "replace").decode()
        if id(value) in self.open:
            return {"again": kind.__name__}
        self.open.add(id(value))
        try:
            return self._compound(value, kind)
        finally:
            self.open.discard(id(value))

    def text(self, value: str) -> str:
        return places.portable(value)

    def number(self, value: float) -> Any:
        return value if math.isfinite(value) else {"float": repr(value)}

    def named(self, name: Any, value: Any) -> Any:
        return self.of(value)

    def is_public(self, name: Any) -> bool:
        return isinstance(name, str) and not name.startswith("_")

    def is_compared(self, stored_name: Any) -> bool:
        return self.is_public(stored_name)

    def standard(self, value: Any) -> Optional[Dict[str, Any]]:
        """The content of the standard library's own values."""
        if isinstance(value, enum.Enum):
            return {"value": str(value.name)}
        if isinstance(value, _NAMED + self.by_name_alone):
            return {"named": str(getattr(value, "__name__", ""))}
        if type(value) is complex:
            return {"value": [self.number(value.real), self.number(value.imag)]}
        if isinstance(value, (bytes, bytearray)):
            return {"value": repr(bytes(value[:100])), "size": len(value), "hash": sha(bytes(value))}
        if isinstance(value, (datetime.date, datetime.time)):
            return {"value": value.isoformat()}
        if isinstance(value, os.PathLike):
            return {"value": self.of(places.portable_path(os.fsdecode(value)))}
        if isinstance(value, (io.StringIO, io.BytesIO)):
            return {"value": None if value.closed else self.of(value.getvalue())}
        return {"named": "file"} if isinstance(value, io.IOBase) else None

    def is_collection(self, value: Any) -> bool:
        """Walking by index never ends where each index makes an item, and changes the object."""
        if not has_items(value):
            return False
        if hasattr(type(value), "__iter__"):
            return True
        stored = attempt(vars, value)
        return stored is _FAILED or not any(isinstance(each, defaultdict) for each in stored.values())

    def members(self, value: Any) -> Any:
        """Some collections call themselves mappings, and walk through their values."""
        members = attempt(self._members, value)
        return attempt(self._items, value) if members is _FAILED and isinstance(value, abc.Mapping) else members

    def foremost(self, kind: type, computed: List[str]) -> List[str]:
        """Of too many properties. A structure of C has a field for each setting, and its authors wrap what matters."""
        return [name for name in computed if type(getattr(kind, name, None)).__name__ != "CField"]

    def packed(self, value: Any) -> Dict[str, Any]:
        """A compiled object may show nothing but the bytes or text from which it can be made again."""
        kind: Any = type(value)
        state = [attempt(kind.__getstate__, value)] if _overrides(kind, "__getstate__") else []
        recipe: Any = attempt(kind.__reduce__, value) if _overrides(kind, "__reduce__") else ()
        parts = [*state, *(recipe[1:3] if isinstance(recipe, tuple) else ())]
        flat = [item for part in parts for item in (part if isinstance(part, tuple) else [part])]
        packed = [self.of(item) for item in flat if isinstance(item, (bytes, str)) and item]
        return {"packed": packed} if packed else {}

    def _compound(self, value: Any, kind: type) -> Any:
        if kind is list:
            return self._items(value)
        if kind in (tuple, dict, set, frozenset):
            return {kind.__name__: self._members(value)}
        if time.process_time() > self.end:
            raise TooSlow
        content = attempt(arrays.content, value, self.of)
        if content is None or content is _FAILED:
            content = self.standard(value) or self._object(value)
        return dict(content, type=kind.__name__)

    def _items(self, values: Any) -> List[Any]:
        return [self.of(item) for item in values]

    def _members(self, value: Any) -> List[Any]:
        if isinstance(value, abc.Mapping):
            pairs = [[self.of(key), self.named(key, value[key])] for key in list(value)]
            return sorted(pairs, key=lambda pair: _order(pair[0]))
        return sorted(self._items(value), key=_order) if isinstance(value, abc.Set) else self._items(value)

    def _object(self, value: Any) -> Dict[str, Any]:
        content = self._texts(value)
        if self.depth >= self.deepest or isinstance(value, abc.Iterator):
            self.gaps.add("the content of inner objects")
            return content
        self.depth += 1
        try:
            members = self.members(value) if self.is_collection(value) else _FAILED
            if members is not _FAILED:
                content["items"] = members
            attributes = self._attributes(value, described=bool(content))
            attributes = attributes or ({} if "items" in content else self._wrapped(value))
        finally:
            self.depth -= 1
        if not content and not attributes and self.depth == 0:
            content = self.packed(value)
        if not content and not attributes:
            self.gaps.add(NO_PUBLIC_CONTENT)
        return dict(content, attributes=attributes) if attributes else content

    def _wrapped(self, value: Any) -> Dict[str, Any]:
        """A proxy has no attributes of its own, and hands out those of the object that it holds."""
        is_proxy = any(isinstance(getattr(type(value), name, None), types.FunctionType) for name in _FORWARDING)
        stored: Any = attempt(vars, value) if is_proxy else _FAILED
        held = [] if stored is _FAILED else [item for item in stored.values() if hasattr(item, "__dict__")]
        return {"wrapped": self.of(held[0])} if held else {}

    def _texts(self, value: Any) -> Dict[str, Any]:
        kind: Any = type(value)
        if self.depth and self.is_collection(value) and self.depth < self.deepest:
            return {}  # its items say the same
        own = [method for method, default in ((repr, "__repr__"), (str, "__str__")) if _overrides(kind, default)]
        texts = [attempt(method, value) for method in (own if self.depth == 0 else own[:1])]
        telling = [self.of(text) for text in texts if isinstance(text, str) and not _is_opaque(text)]
        self.nodes += sum(len(text) for text in telling) // 20
        return {"text": sorted(set(telling))} if telling else {}

    def _attributes(self, value: Any, described: bool) -> Dict[str, Any]:
        kind = type(value)
        computed = list(filter(self.is_public, _descriptors(kind, slots=False)))
        if described and len(computed) > MAX_PROPERTIES:
            self.gaps.add("some computed properties")
            computed = self.foremost(kind, computed)
        is_wanted = self.depth == 1 and not (described and len(computed) > MAX_PROPERTIES)
        if len(computed) > (MAX_PROPERTIES if is_wanted else 0):
            self.gaps.add("some computed properties")
        # Properties come first, since reading one may fill an attribute, and a second look must see the same.
        found = {name: attempt(getattr, value, name) for name in (computed[:MAX_PROPERTIES] if is_wanted else ())}
        stored = attempt(vars, value)
        # What a class caches in the instance is there in one run and not in another, so it counts as a property.
        names = [name for name in (() if stored is _FAILED else list(stored)) if not _is_computed(kind, name)]
        names += _descriptors(kind, slots=True)
        found.update((name, attempt(getattr, value, name)) for name in sorted(filter(self.is_compared, names)))
        return {name: self.named(name, item) for name, item in found.items() if item is not _FAILED}


class PrivateDigester(Digester):
    """For a result that shows nothing in public, such as a trained model. Private properties are still not run."""

    def is_compared(self, stored_name: Any) -> bool:
        return isinstance(stored_name, str) and not stored_name.endswith("__")


def _overrides(kind: type, method: str) -> bool:
    return getattr(kind, method, None) is not getattr(object, method)


def _is_opaque(text: str) -> bool:
    return text.startswith("<") and text.endswith(">") and " at 0x" in text and len(text.split()) <= 5


def has_items(value: Any) -> bool:
    kind = type(value)
    if not hasattr(kind, "__len__") or not (hasattr(kind, "__iter__") or hasattr(kind, "__getitem__")):
        return False
    # Walking an open reader would move it, and the items of a text are texts without end.
    return not isinstance(value, (abc.Iterator, str)) and not hasattr(kind, "close")


def _is_computed(kind: type, name: str) -> bool:
    member = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
    return hasattr(type(member), "__get__") and not callable(member) and not isinstance(member, _NOT_PROPERTIES)


_NOT_PROPERTIES = (staticmethod, classmethod, types.MemberDescriptorType)
_known: Dict[Any, List[str]] = {}


def _descriptors(kind: type, slots: bool) -> List[str]:
    if (kind, slots) not in _known:
        members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
        _known[kind, slots] = sorted(
            name
            for name, member in members.items()
            if isinstance(name, str)
            and (isinstance(member, types.MemberDescriptorType) if slots else _is_computed(kind, name))
        )
    return _known[kind, slots]
