"""The register of codecs. A codec has up to four functions, and knows classes by name so that it imports nothing.

- a decoder makes a value from `{"$kind", "value", ...}`;
- an encoder makes the argument that gives back exactly this value, and serves only the very classes that it names;
- a viewer makes what a reply shows, and serves subclasses too;
- a spelling makes Python source that gives what the decoder gives.
"""

import importlib
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Tuple, TypeVar

from ...protocol.values import Json, Spec
from .. import for_code
from ..faults import Fault

Function = TypeVar("Function", bound=Callable[..., Any])


# In place of a class's name, for values that no codec knows by their class.
ANY_OBJECT, NAMED_TUPLE = "any object", "named tuple"


class NotEncodable(Exception):
    """No argument gives back exactly this value."""


class Encoding(NamedTuple):
    encode: Callable[[Any, Any], Json]
    forms: Callable[[Any], List[str]]


DECODERS: Dict[str, Tuple[Callable[[Spec, Any], Any], Tuple[str, ...]]] = {}
SPELLINGS: Dict[str, Callable[[Spec, Any], str]] = {}
SCRIPT_HELPERS: Dict[str, str] = {}
_ENCODERS: Dict[str, Encoding] = {}
_VIEWERS: Dict[str, Callable[[Any, Any], Json]] = {}
_viewers_by_class: Dict[type, Optional[Callable[[Any, Any], Json]]] = {}


def decodes(kind: str, *keys: str) -> Callable[[Function], Function]:
    """`keys` may stand beside `$kind` and `value`."""

    def enter(function: Function) -> Function:
        DECODERS[kind] = function, keys
        return function

    return enter


def encodes(forms: Any, *classes: str) -> Callable[[Function], Function]:
    """`forms` is the values' form, or a function from a value to its forms."""

    def enter(function: Function) -> Function:
        _ENCODERS.update(dict.fromkeys(classes, Encoding(function, forms if callable(forms) else lambda _: [forms])))
        return function

    return enter


def views(*classes: str) -> Callable[[Function], Function]:
    def enter(function: Function) -> Function:
        _VIEWERS.update(dict.fromkeys(classes, function))
        return function

    return enter


def spells(*kinds: str) -> Callable[[Function], Function]:
    def enter(function: Function) -> Function:
        SPELLINGS.update(dict.fromkeys(kinds, function))
        return function

    return enter


def spelled_as_call(kind: str, path: str, *keys: str) -> None:
    """For a kind that is one call with its value, and with these keys as keywords."""
    SPELLINGS[kind] = lambda spec, speller: speller.call(
        path, speller.of(spec["value"]), **{key: spec.get(key) for key in keys}
    )


def script_helpers(source: str) -> None:
    """Functions that a script carries if a spelling asks for them by name."""
    for function in source.strip().split("\n\n\n"):
        SCRIPT_HELPERS[function.split()[1].partition("(")[0]] = function


def class_key(cls: type) -> str:
    """Its package and its name: libraries move classes between their modules."""
    return "{}.{}".format(str(getattr(cls, "__module__", "")).partition(".")[0], cls.__name__)


def is_a(value: Any, *keys: str) -> bool:
    return any(class_key(base) in keys for base in type(value).__mro__)


def encoding_of(cls: type) -> Optional[Encoding]:
    """A name that ends in `+` stands for the subclasses that the same package defines, too."""
    key = class_key(cls)
    if key in _ENCODERS:
        return _ENCODERS[key]
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return _ENCODERS[NAMED_TUPLE]
    family = (class_key(base) + "+" for base in cls.__mro__)
    package = key.partition(".")[0] + "."
    return next((_ENCODERS[name] for name in family if name in _ENCODERS and name.startswith(package)), None)


def any_object_viewer() -> Callable[[Any, Any], Json]:
    return _VIEWERS[ANY_OBJECT]


def viewer_of(cls: type) -> Optional[Callable[[Any, Any], Json]]:
    if cls not in _viewers_by_class:
        if len(_viewers_by_class) > 5000:
            _viewers_by_class.clear()
        keys = map(class_key, cls.__mro__)
        _viewers_by_class[cls] = next((_VIEWERS[key] for key in keys if key in _VIEWERS), None)
    return _viewers_by_class[cls]


def optional(module: str) -> Any:
    try:
        found = importlib.import_module(module)
    except ImportError:
        return None
    return None if for_code.is_hidden(found) else found


def required(module: str, kind: str) -> Any:
    found = optional(module)
    if found is None:
        raise Fault("A value of kind {} needs {}, which this toolkit does not have.".format(kind, module))
    return found
