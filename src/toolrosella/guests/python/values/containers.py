"""Lists, tuples, sets, dictionaries, ranges and slices."""

import array
import collections
import itertools
from typing import Any, Iterable, List

from ...protocol.values import NOT_FINITE, Json, Spec, is_reference, is_words, tagged
from ..parts import in_order
from .decoding import Decoder
from .encoding import Encoder, forms_of
from .kinds import NotEncodable, decodes, encodes, spelled_as_call, spells, views
from .scalars import is_unicode
from .spelling import Speller
from .viewing import Viewer

_SAMPLED_ITEMS = 20
_FACTORIES = {"int": int, "float": float, "list": list, "set": set, "dict": dict, "str": str}
_MAPPINGS = {"dict": dict, "OrderedDict": collections.OrderedDict, "Counter": collections.Counter}


def _forms(value: Any) -> List[str]:
    head = "tuple" if isinstance(value, tuple) else "list"
    items = value[:_SAMPLED_ITEMS]
    inner = [["list"] if type(item) is list else ["tuple"] if type(item) is tuple else forms_of(item) for item in items]
    return list(dict.fromkeys([head] + [head + ":" + form for forms in inner for form in forms]))


def encode_items(values: Iterable[Any], encoder: Encoder) -> List[Json]:
    originals = list(values)
    items = [encoder.encode(item) for item in originals]
    if is_words(items):  # there a bare "NaN" would be read as text
        return [tagged("float", item) if item in NOT_FINITE else item for item in items]
    return items


@decodes("list")
def _decode_list(spec: Spec, decoder: Decoder) -> List[Any]:
    return decoder.items(spec["value"])


spelled_as_call("list", "list")


@encodes(_forms, "builtins.list")
def _encode_list(value: List[Any], encoder: Encoder) -> Json:
    return encode_items(value, encoder)


@decodes("tuple")
def _decode_tuple(spec: Spec, decoder: Decoder) -> Any:
    return tuple(decoder.items(spec["value"]))


@spells("tuple")
def _spell_tuple(spec: Spec, speller: Speller) -> str:
    value = spec["value"]
    return (
        f"({speller.of(value)[1:-1]}{',' if len(value) == 1 else ''})"
        if isinstance(value, list)
        else f"tuple({speller.of(value)})"
    )


@encodes(_forms, "builtins.tuple")
def _encode_tuple(value: Any, encoder: Encoder) -> Json:
    return tagged("tuple", encode_items(value, encoder))


@views("builtins.list", "builtins.tuple", "array.array")
def _view_sequence(value: Any, viewer: Viewer) -> Json:
    items = viewer.each(value, len(value))
    return items if len(items) == len(value) else viewer.box(value, items, truncated=True, length=len(value))


@decodes("buffer", "typecode")
def _decode_buffer(spec: Spec, decoder: Decoder) -> Any:
    return array.array(spec.get("typecode", "d"), decoder.items(spec["value"]))


@spells("buffer")
def _spell_buffer(spec: Spec, speller: Speller) -> str:
    return speller.call("array.array", repr(spec.get("typecode", "d")), speller.of(spec["value"]))


@encodes("list", "array.array")
def _encode_buffer(value: Any, encoder: Encoder) -> Json:
    return tagged("buffer", encode_items(value, encoder), typecode=value.typecode)


@decodes("set", "frozen")
def _decode_set(spec: Spec, decoder: Decoder) -> Any:
    members = map(hashable, decoder.items(spec["value"]))
    return frozenset(members) if spec.get("frozen") else set(members)


def as_tuples(value: Json) -> Json:
    return {"$kind": "tuple", "value": [as_tuples(item) for item in value]} if isinstance(value, list) else value


@spells("set")
def _spell_set(spec: Spec, speller: Speller) -> str:
    value = spec["value"]
    members = [as_tuples(item) for item in value] if isinstance(value, list) else value
    return f"{'frozenset' if spec.get('frozen') else 'set'}({speller.of(members)})"


@encodes("set", "builtins.set", "builtins.frozenset")
def _encode_set(value: Any, encoder: Encoder) -> Json:
    return tagged("set", encode_items(value, encoder), frozen=isinstance(value, frozenset) or None)


@views("builtins.set", "builtins.frozenset")
def _view_set(value: Any, viewer: Viewer) -> Json:
    if viewer.width is None:
        viewer.expect(len(value))
    items = viewer.each(in_order(value), len(value))
    return viewer.box(value, items, len(items) < len(value), length=len(value))


def hashable(value: Any) -> Any:
    """Where only a tuple can stand, a list means one."""
    return tuple(map(hashable, value)) if type(value) is list else value


@decodes("dict", "type", "default")
def _decode_dict(spec: Spec, decoder: Decoder) -> Any:
    value = spec["value"]
    if is_reference(value):
        pairs = list(dict(decoder.decode(value)).items())
    elif isinstance(value, dict):
        pairs = [(key, decoder.decode(item)) for key, item in value.items()]
    elif isinstance(value, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in value):
        pairs = [(hashable(decoder.decode(key)), decoder.decode(item)) for key, item in value]
    else:
        raise TypeError("it must be an object, or a list of [key, value] pairs")
    if "default" in spec:
        return collections.defaultdict(_FACTORIES[spec["default"]], pairs)
    return _MAPPINGS[spec.get("type", "dict")](dict(pairs))


@spells("dict")
def _spell_dict(spec: Spec, speller: Speller) -> str:
    value = spec["value"]
    pairs = (
        [({"$kind": "str", "value": key}, item) for key, item in value.items()] if isinstance(value, dict) else value
    )
    source = "{" + ", ".join(f"{speller.of(as_tuples(key))}: {speller.of(item)}" for key, item in pairs) + "}"
    if "default" in spec:
        return speller.call("collections.defaultdict", speller.script.symbol(spec["default"]), source)
    return speller.call(f"collections.{spec['type']}", source) if "type" in spec else source


def _dict_forms(value: Any) -> List[str]:
    keys = {type(key).__name__ for key in itertools.islice(value, _SAMPLED_ITEMS)}
    return ["dict"] + ["dict:" + name for name in ("int", "str") if name in keys]


@encodes(_dict_forms, "builtins.dict", "collections.OrderedDict", "collections.Counter", "collections.defaultdict")
def _encode_dict(value: Any, encoder: Encoder) -> Json:
    if all(is_plain_key(key) for key in value):
        content: Json = {key: encoder.encode(item) for key, item in value.items()}
    else:
        content = [[encoder.encode(key), encoder.encode(item)] for key, item in value.items()]
    if isinstance(value, collections.defaultdict):
        if value.default_factory not in _FACTORIES.values():
            raise NotEncodable("a dictionary whose missing values come from a function")
        return tagged("dict", content, default=getattr(value.default_factory, "__name__", None))
    if type(value) is dict:
        return content if isinstance(content, dict) else tagged("dict", content)
    return tagged("dict", content, type=type(value).__name__)


def is_plain_key(key: Any) -> bool:
    return type(key) is str and not key.startswith("$") and is_unicode(key)


@views("builtins.dict")
def _view_dict(value: Any, viewer: Viewer) -> Json:
    content = view_mapping(value, viewer)
    if isinstance(content, dict) and len(content) == len(value):
        return content
    return viewer.box(value, content, len(content) < len(value), length=len(value))


def view_mapping(value: Any, viewer: Viewer) -> Json:
    """An object, or a list of pairs where the keys cannot be told apart as text."""
    pairs = viewer.first(value.items(), len(value))
    viewer.is_exact = viewer.is_exact and all(is_plain_key(key) for key, _ in pairs)
    names = [_key_text(key) for key, _ in pairs]
    if len(set(names)) < len(names) or any(" at 0x" in name or len(name) > 500 for name in names):
        return [[viewer.view(key), viewer.view(item)] for key, item in pairs]
    viewer.spend(sum(map(len, names)))
    return {name: viewer.view(item) for name, (_, item) in zip(names, pairs)}


def _key_text(key: Any) -> str:
    if key is None or type(key) is bool:
        return {None: "null", True: "true", False: "false"}[key]
    text = key.isoformat() if hasattr(type(key), "isoformat") else str(key)
    return str(text.encode("utf-8", "replace").decode())


@decodes("deque", "maxlen")
def _decode_deque(spec: Spec, decoder: Decoder) -> Any:
    return collections.deque(decoder.items(spec["value"]), spec.get("maxlen"))


spelled_as_call("deque", "collections.deque", "maxlen")


@encodes("list", "collections.deque")
def _encode_deque(value: Any, encoder: Encoder) -> Json:
    return tagged("deque", encode_items(value, encoder), maxlen=value.maxlen)


@decodes("range")
def _decode_range(spec: Spec, decoder: Decoder) -> range:
    return range(*decoder.items(spec["value"]))


@spells("range", "slice")
def _spell_range(spec: Spec, speller: Speller) -> str:
    return f"{spec['$kind']}({speller.of(spec['value'])[1:-1]})"


@encodes(lambda _: ["range", "list"], "builtins.range")
def _encode_range(value: range, encoder: Encoder) -> Json:
    return tagged("range", encode_items([value.start, value.stop, *([] if value.step == 1 else [value.step])], encoder))


@views("builtins.range")
def _view_range(value: range, viewer: Viewer) -> Json:
    items = viewer.each(value, len(value))
    return viewer.box(value, items, len(items) < len(value), length=len(value))


@decodes("slice")
def _decode_slice(spec: Spec, decoder: Decoder) -> slice:
    return slice(*decoder.items(spec["value"]))


@encodes("slice", "builtins.slice")
def _encode_slice(value: slice, encoder: Encoder) -> Json:
    return tagged("slice", encode_items([value.start, value.stop, value.step], encoder))
