"""Values that are named and not spelled out: symbols, functions, members of enumerations, instances and parts."""

import builtins
import enum
import math
from typing import Any, List

from ...protocol.values import Json, Spec, is_reference, tagged
from .. import parts, paths
from ..faults import Fault, brief, choices
from ..reach import BUILTINS
from .containers import encode_items
from .decoding import Decoder
from .encoding import Encoder, public_path
from .kinds import NAMED_TUPLE, NotEncodable, decodes, encodes, script_helpers, spells, views
from .spelling import Speller
from .viewing import Viewer


@decodes("part", "path")
def _decode_part(spec: Spec, decoder: Decoder) -> Any:
    return parts.follow(decoder.whole(spec["value"]), spec.get("path", ""), decoder.tapes)


@spells("part")
def _spell_part(spec: Spec, speller: Speller) -> str:
    return speller.part(speller.of(spec["value"]), spec.get("path", ""))


@decodes("symbol")
def _decode_symbol(spec: Spec, decoder: Decoder) -> Any:
    if not isinstance(spec["value"], str):
        raise TypeError("it must be a public path")
    return decoder.reach.symbol(spec["value"])


@spells("symbol")
def _spell_symbol(spec: Spec, speller: Speller) -> str:
    return speller.script.symbol(spec["value"])


@encodes("symbol", "builtins.type")
@encodes("function", "builtins.builtin_function_or_method")
def _encode_symbol(value: Any, encoder: Encoder) -> Json:
    name = value.__name__
    if name in BUILTINS and getattr(builtins, name) is value:
        return tagged("symbol", name)
    if getattr(math, name, None) is value:
        return tagged("symbol", "math." + name)
    raise NotEncodable("only the tracer knows which of a library's names are public")


@decodes("enum", "class")
def _decode_enum(spec: Spec, decoder: Decoder) -> Any:
    return member_of(_class_of(spec, decoder), spec["value"])


@spells("enum")
def _spell_enum(spec: Spec, speller: Speller) -> str:
    return f"{speller.script.helper('member')}({speller.script.symbol(spec['class'])}, {spec['value']!r})"


def member_of(cls: Any, key: Json) -> Any:
    """By its name, its value, or its name in another case. A list is a union of flags."""
    members = cls.__members__
    if isinstance(key, list) and key and issubclass(cls, enum.Flag):
        return cls(sum({member_of(cls, each).value for each in key}))
    if isinstance(key, str) and key in members:
        return members[key]
    try:
        return cls(key)
    except (ValueError, TypeError):
        name = str(key).rpartition(".")[2].lower()
    found = [member for each, member in members.items() if each.lower() == name]
    if len(set(found)) != 1:
        raise Fault("{} has no member {}.{}".format(cls.__name__, brief(key), choices(str(key), members)))
    return found[0]


def _class_forms(prefix: str, value: Any) -> List[str]:
    path = public_path(type(value))
    return [prefix + path] if path else ["object"]


def _of_class(kind: str, content: Json, value: Any) -> Spec:
    path = public_path(type(value))
    if path is None:
        raise NotEncodable("its class has no public path")
    return dict(tagged(kind, content), **{"class": path})


@encodes(lambda value: _class_forms("enum:", value), "enum.Enum")
def _encode_enum(value: Any, encoder: Encoder) -> Json:
    return _of_class("enum", value.name if value.name in type(value).__members__ else value.value, value)


@views("enum.Enum")
def view_enum(value: Any, viewer: Viewer) -> Json:
    return viewer.box(value, viewer.cut(str(value.name)), number=int(value.value) if type(value.value) is int else None)


@decodes("object", "class")
def _decode_object(spec: Spec, decoder: Decoder) -> Any:
    cls, value = decoder.reach.as_served(spec["class"], _class_of(spec, decoder)), spec["value"]
    return instance(cls, decoder.decode(value), is_named=isinstance(value, dict) and not is_reference(value))


@spells("object")
def _spell_object(spec: Spec, speller: Speller) -> str:
    value = spec["value"]
    is_named = isinstance(value, dict) and not value.keys() & {"$kind", "$step"}
    return speller.call(spec["class"], ("**" if is_named else "") + speller.of(value))


def _class_of(spec: Spec, decoder: Decoder) -> type:
    """A class that the manifest names for this parameter may belong to any package."""
    path = spec["class"]
    is_declared = any(form.endswith(("class:" + path, "enum:" + path)) for form in decoder.takes)
    cls = paths.resolve(path) if is_declared else decoder.reach.declared(path)
    if not isinstance(cls, type):
        raise TypeError("{} is not a class".format(path))
    return cls


def instance(cls: Any, content: Any, is_named: bool) -> Any:
    """From the constructor's arguments by name, or from its first."""
    if is_named:
        return cls(**content) if content else cls()
    return cls(*content) if hasattr(cls, "_fields") and isinstance(content, list) else cls(content)


@encodes(lambda value: _class_forms("class:", value), NAMED_TUPLE)
def _encode_named_tuple(value: Any, encoder: Encoder) -> Json:
    if type(value)(*value) != value or getattr(value, "__dict__", None):
        raise NotEncodable("a tuple with more than its fields")
    return _of_class("object", encode_items(value, encoder), value)


script_helpers(r'''
def member(enumeration, key):
    """By its name, in any case, or by its value."""
    names = {name.lower(): each for name, each in enumeration.__members__.items()}
    found = enumeration.__members__.get(key, names.get(str(key).lower()))
    return enumeration(key) if found is None else found
''')
