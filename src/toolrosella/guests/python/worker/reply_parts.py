"""What one request leaves for its reply, besides its result."""

import copy
from typing import Any, Callable, Dict, List

from ...protocol.values import Json, is_reference, is_tagged
from ..faults import FAILED, attempt
from ..values import Decoder

_COMPARED = ("list", "dict", "set", "ndarray", "DataFrame", "Series", "StringIO", "BytesIO")


class ReplyParts:
    def __init__(self, is_witnessed: bool = False) -> None:
        self.built: Any = FAILED  # a `self` that was made from arguments
        self.changed: Dict[str, Any] = {}
        self.read_as: Dict[str, Json] = {}
        self.warnings: List[str] = []
        self.advice: List[str] = []  # for the message of a failure
        self.about = ""
        self.used: List[str] = []  # identities of what code called; after a failure, of what it may have meant
        self.opened: List[str] = []  # what code read
        self.files: List[str] = []
        self.witnessed: Dict[str, Any] = {}
        self.is_witnessed = is_witnessed

    def unwatched(self) -> "ReplyParts":
        """For a call on the way to the one that was asked for."""
        other = copy.copy(self)
        other.is_witnessed = False
        return other

    def run(self, action: Callable[[], Any], arguments: Dict[str, Any], function: Any = None) -> Any:
        if not self.is_witnessed:
            return action()
        from ..witness import Watch

        watch = Watch(arguments, function)
        try:
            result = action()
        except BaseException:
            watch.stop()
            raise
        self.witnessed["witness"], self.witnessed["effects"] = watch.finish(result)
        return result

    def note_changes(self, values: Dict[str, Any], read: Dict[str, Json], decoder: Decoder) -> None:
        """Where a call works in place on data that has no handle, the caller could not otherwise see its result."""
        for name, value in values.items():
            argument = read[name]
            is_data = type(value).__name__ in _COMPARED and _is_inline(argument)
            if is_data and attempt(_is_same, value, attempt(decoder.decode, argument)) is False:
                self.changed[name] = value


def _is_inline(argument: Json) -> bool:
    if is_tagged(argument):
        is_stream = argument["$kind"] in ("stringio", "bytesio")
        return is_stream or (isinstance(argument["value"], (list, dict)) and _is_inline(argument["value"]))
    if isinstance(argument, (list, dict)):
        items = argument if isinstance(argument, list) else argument.values()
        return all(_is_inline(item) for item in items if not isinstance(item, (int, float)))
    return not is_reference(argument)


def _is_same(value: Any, original: Any) -> bool:
    if hasattr(value, "getvalue"):
        return bool(value.getvalue() == original.getvalue())
    if hasattr(value, "equals"):
        return bool(value.equals(original))
    if hasattr(value, "tobytes"):
        return bool(value.dtype.hasobject or value.tobytes() == original.tobytes())
    return bool(value == original)
