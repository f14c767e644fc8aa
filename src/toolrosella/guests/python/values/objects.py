"""The public content of objects that no codec knows, read without setting them to work."""

import collections.abc as abc
import dis
import json
import numbers
import re
import types
from typing import Any, Dict, List, NamedTuple, Optional

from ...protocol.values import Json
from ..faults import FAILED, attempt
from ..iterators import is_bare, is_iterator
from ..reach import is_internal
from .containers import view_mapping
from .kinds import ANY_OBJECT, views
from .viewing import Viewer

MAX_ATTRIBUTES = 60
MAX_UNREAD_NAMES = 80
MAX_CONTENT = 3000  # as Viewer.spend counts; an object with more gets a preview
BRIEF_CONTENT = 1000  # characters, for all the objects of a brief view
BRIEF_UNREAD_NAMES = 12
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+| 0x(?:7f|5[56])[0-9a-f]{10}\b")
_WORK = re.compile(r"CALL|FOR_ITER|IMPORT|STORE_ATTR|STORE_GLOBAL|YIELD")
_READS = re.compile(r"(?i)get|to_?[a-z]|as_|num|count")
_FORWARDING = ("__getattr__", "__getattribute__")
_NAMED = (type, types.FunctionType, types.BuiltinFunctionType, types.MethodType)


class _Members(NamedTuple):
    stored: List[str]  # slots, fields of compiled classes, and properties that only hand something over
    computed: List[str]


_members: Dict[type, _Members] = {}


@views(ANY_OBJECT)
def _view_object(value: Any, viewer: Viewer) -> Json:
    if is_internal(value):
        return viewer.box(value, None)
    if isinstance(value, _NAMED):
        return viewer.box(value, str(getattr(value, "__qualname__", "")))
    if is_iterator(value):
        return _iterator(value, viewer)
    scalar = attempt(_scalar, value)
    if type(scalar) is complex:
        return viewer.box(scalar, {"real": viewer.long_number(value.real), "imag": viewer.long_number(value.imag)})
    if scalar is not FAILED and scalar is not None:
        return viewer.long_number(value) if type(scalar) is float else viewer.view(scalar)
    if viewer.objects_open >= (2 if viewer.width is None or viewer.width > 5 else 1):
        return viewer.box(value, None if _is_sized(value) else _text(value, viewer), truncated=True)
    if viewer.is_brief and id(value) in viewer.objects_shown:
        return viewer.box(value, None, truncated=True, note="The same object as above.")
    viewer.objects_shown[id(value)] = value
    room = viewer.room
    viewer.objects_open += 1
    try:
        box = _content(value, viewer)
    finally:
        viewer.objects_open -= 1
    if viewer.width is None and room - viewer.room > MAX_CONTENT and isinstance(box["value"], dict):
        viewer.spend(viewer.limit if viewer.limit < 1 << 20 else 0)
    if viewer.is_brief and not viewer.objects_open and isinstance(box["value"], dict):
        viewer.object_characters += len(json.dumps(box, ensure_ascii=False))
        if viewer.object_characters > BRIEF_CONTENT and viewer.width not in (0, 1):
            viewer.spend(viewer.limit)
    return box


def _scalar(value: Any) -> Any:
    """A library's own number or time, as Python's. None for a number beyond the range of floats."""
    if not isinstance(value, numbers.Number) or any(hasattr(value, name) for name in ("unit", "units", "std_dev")):
        return str(value.isoformat()) if callable(getattr(type(value), "isoformat", None)) else None
    number: Any = value
    if isinstance(value, numbers.Integral):
        return int(number)
    if isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real):
        return complex(number)
    rounded = float(number)
    return None if abs(rounded) in (0, float("inf")) and number != rounded else rounded


def _iterator(value: Any, viewer: Viewer) -> Json:
    tape = viewer.tapes.known(value)
    items = tape.items if tape else []
    is_whole = tape is not None and tape.ended
    note = None if is_whole else "An iterator: read it with inspect, by a path such as [0] or [0:100]."
    length = len(items) if is_whole else None
    names = [] if is_bare(value) else _members_of(type(value)).computed[:MAX_UNREAD_NAMES]
    return viewer.box(
        value, viewer.each(items, len(items)), not is_whole, length=length, note=note, attributes=names or None
    )


def _behind(value: Any) -> Any:
    """A proxy shows nothing of its own, and hands out the attributes of the one object that it holds."""
    cls, stored = type(value), attempt(vars, value)
    is_proxy = any(isinstance(getattr(cls, name, None), types.FunctionType) for name in _FORWARDING)
    if not is_proxy or stored is FAILED or any(map(_is_public, stored)) or _is_sized(value):
        return value
    held = [item for item in stored.values() if hasattr(item, "__dict__") and _is_data(item)]
    return held[0] if len(held) == 1 and not isinstance(held[0], type) else value


def _content(value: Any, viewer: Viewer) -> Json:
    behind = _behind(value)
    members = _members_of(type(behind))
    stored = attempt(vars, behind)
    own = [] if stored is FAILED else [name for name in stored if _is_public(name) and name not in members.computed]
    names = list(dict.fromkeys(own + members.stored))
    found = {name: attempt(getattr, value, name) for name in names[:MAX_ATTRIBUTES]}
    found = {name: item for name, item in found.items() if _is_data(item)}
    length = attempt(len, value) if _is_sized(value) else FAILED
    is_collection = length is not FAILED and isinstance(value, (abc.Mapping, abc.Sequence, abc.Set, abc.ValuesView))
    text = None if is_collection else _text(value, viewer)
    if isinstance(value, numbers.Number) and text is not None:
        return viewer.box(value, text)
    shown = list(found)
    if viewer.width is not None:
        shown = sorted(shown, key=lambda name: viewer.is_brief and not isinstance(found[name], (str, numbers.Number)))
        shown = shown[: viewer.width * 3]
    content: Json = {name: viewer.view(found[name]) for name in shown}
    if is_collection or (length is not FAILED and not found and (text is None or text.startswith("<"))):
        items = attempt(_items, value, length, viewer)
        if items is not FAILED:
            content = dict(content, items=items) if content else items
    unread = [name for name in found if name not in shown] + names[MAX_ATTRIBUTES:]
    more = (unread + members.computed)[:MAX_UNREAD_NAMES]
    if viewer.is_brief and len(more) > BRIEF_UNREAD_NAMES:
        more[BRIEF_UNREAD_NAMES:] = ["... inspect lists more"]
    is_text = content == {} and text is not None
    is_opaque = content == {} and not more and viewer.is_top() and (text is None or text.startswith("<"))
    return viewer.box(
        value,
        text if is_text else content,
        truncated=bool(unread),
        text=None if is_text else text,
        length=None if length is FAILED else length,
        attributes=more if more and viewer.is_top() else None,
        **(_ways_to_read(type(value), viewer) if is_opaque else {}),
    )


def _ways_to_read(cls: type, viewer: Viewer) -> Dict[str, Json]:
    """For an object that shows nothing, as those of compiled libraries often do."""
    methods = [name for name in dir(cls) if _is_public(name) and callable(getattr(cls, name, None))]
    methods.sort(key=lambda name: not _READS.match(name))
    path = "{}.{}".format(cls.__module__, cls.__qualname__)
    note = "Call {}.METHOD with its handle as `self`, or give the handle to a function of its library.".format(path)
    return (
        {"methods": methods[: BRIEF_UNREAD_NAMES if viewer.is_brief else MAX_UNREAD_NAMES], "note": note}
        if methods
        else {}
    )


def _items(value: Any, length: int, viewer: Viewer) -> Json:
    if isinstance(value, abc.Mapping):
        return view_mapping(value, viewer)
    return viewer.each(value, length)


def _text(value: Any, viewer: Viewer) -> Optional[str]:
    cls: Any = type(value)
    if cls.__str__ is object.__str__ and cls.__repr__ is object.__repr__:
        return None
    text = attempt(str, value)
    return None if text is FAILED else viewer.cut(_ADDRESS.sub("", text))


def _is_sized(value: Any) -> bool:
    """Counting or walking an open reader would move it."""
    cls = type(value)
    return hasattr(cls, "__len__") and not hasattr(cls, "close") and not hasattr(cls, "__next__")


def _is_public(name: Any) -> bool:
    return isinstance(name, str) and not name.startswith("_")


def _is_data(item: Any) -> bool:
    is_pointer = type(type(item)).__name__ in ("PyCPointerType", "PyCFuncPtrType")
    return item is not FAILED and not (is_internal(item) or isinstance(item, _NAMED[1:]) or is_pointer)


def _members_of(cls: type) -> _Members:
    if cls not in _members:
        found = {name: each for base in reversed(cls.__mro__) for name, each in vars(base).items() if _is_public(name)}
        values = {name: each for name, each in found.items() if _is_value(each)}
        stored = [name for name, each in values.items() if _is_stored(each)]
        if len(stored) > MAX_ATTRIBUTES or hasattr(cls, "close") or hasattr(cls, "__next__"):
            # Compiled properties may compute, or move through a file.
            stored = [name for name in stored if type(values[name]).__name__ != "getset_descriptor"]
        _members[cls] = _Members(stored, [name for name in values if name not in stored])
    return _members[cls]


def _is_value(member: Any) -> bool:
    return (
        hasattr(type(member), "__get__")
        and not callable(member)
        and not isinstance(member, (staticmethod, classmethod))
    )


def _is_stored(member: Any) -> bool:
    if type(member) is not property:
        return type(member).__name__ in ("member_descriptor", "getset_descriptor", "CField")
    code = getattr(member.fget, "__code__", None)
    if not isinstance(code, types.CodeType) or not all(name.startswith("_") for name in code.co_names):
        return False  # a public name may be another property, which does work
    return not any(_WORK.search(step.opname) for step in dis.get_instructions(code))
