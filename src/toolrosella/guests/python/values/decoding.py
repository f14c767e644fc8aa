"""JSON into values, where the JSON itself says what they are. `readings` adds what a parameter is known to take."""

import os
import weakref
from typing import Any, Callable, Dict, List, Optional, Sequence

from ...protocol.values import HANDLE, NOT_FINITE, Json, Spec, is_reference, is_tagged, is_words
from ..faults import Fault, brief, choices
from ..iterators import Tapes
from ..reach import Reach
from .kinds import DECODERS

_AS_THEY_ARE = frozenset({int, float, bool, type(None)})


def _no_host(message: Spec) -> Spec:
    raise Fault("Table files can be read and written only during a call.")


class Decoder:
    """`ask` sends a `need` message to the host, and gives its answer."""

    def __init__(self, reach: Optional[Reach] = None, ask: Callable[[Spec], Spec] = _no_host) -> None:
        self.reach = reach or Reach()
        self.ask = ask
        self.objects: Dict[str, Any] = {}
        self.tapes = Tapes()
        self.archive: Any = None  # the open `stored` file, while its content is decoded
        self.takes: Sequence[str] = ()  # of the parameter being decoded, to choose among libraries
        self.outputs: "weakref.WeakSet[Any]" = weakref.WeakSet()  # files that were opened for writing

    def decode(self, value: Json) -> Any:
        kind = type(value)
        if kind is str:
            if HANDLE.match(value):
                return self.tapes.for_passing(self.whole(value))
            return NOT_FINITE.get(value, value)
        if kind is list:
            return self.items(value)
        if kind is dict:
            if "$kind" in value:
                return self.tapes.for_passing(self._tagged(value))
            return {key: self.decode(item) for key, item in value.items()}
        return value

    def whole(self, value: Json) -> Any:
        """Like `decode`, but an iterator is itself and not a replay of its items."""
        if type(value) is str and HANDLE.match(value):
            if value not in self.objects:
                raise Fault("The handle {} names nothing in this worker. Make it again.".format(value), "UnknownHandle")
            return self.objects[value]
        return self._tagged(value) if is_tagged(value) else self.decode(value)

    def items(self, values: Json) -> List[Any]:
        if type(values) is not list:
            return list(self.decode(values)) if is_reference(values) else _not_a_list(values)
        if _AS_THEY_ARE.issuperset(map(type, values)):
            return values[:]
        if is_words(values):
            return [self.decode(item) if HANDLE.match(item) else item for item in values]
        return [self.decode(item) for item in values]

    def read(self, path: Json) -> bytes:
        """A file's content. Within a `stored` value, files are members of its archive."""
        if self.archive is not None:
            return bytes(self.archive.read(path))
        with open(self.path(path), "rb") as file:
            return file.read()

    def path(self, value: Json) -> str:
        """A number would be taken for a descriptor."""
        return str(os.fspath(self.whole(value) if is_reference(value) else value))

    def _tagged(self, spec: Spec) -> Any:
        kind = spec["$kind"]
        if not isinstance(kind, str) or kind not in DECODERS:
            raise Fault("There is no $kind {}.{}".format(brief(kind), choices(str(kind), sorted(DECODERS), 60)))
        decode, keys = DECODERS[kind]
        if "value" not in spec:
            raise Fault('A $kind needs a "value": {{"$kind": "{}", "value": ...}}.'.format(kind))
        for key in spec:
            if key not in keys and key not in ("$kind", "value"):
                raise Fault("The $kind {} has no key {}.{}".format(kind, brief(key), choices(key, ("value", *keys))))
        try:
            return decode(spec, self)
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            if kind == "part":
                raise
            raise Fault("{} is not a valid {}: {}".format(brief(spec["value"]), kind, error)) from error


def _not_a_list(value: Json) -> List[Any]:
    raise TypeError("it must be a list")
