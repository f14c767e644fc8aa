"""Values into the plainest arguments that give them back exactly. Nothing is consumed, and nothing new is imported."""

import enum
import io
import json
import sys
from typing import Any, Callable, List, Optional, Set, Tuple

from ...protocol.values import Json, Spec, tagged
from ..faults import FAILED, attempt
from ..paths import is_test_module, own_path
from .kinds import Encoding, NotEncodable, encoding_of

__all__ = ["Encoder", "NotEncodable", "as_argument", "forms_of", "public_path"]

MAX_INLINE = 3000  # characters of one argument
MAX_INLINE_ITEMS = 200  # of one array
MAX_NODES = 2_000_000
MAX_DEPTH = 24  # a level may cost two of the 64 that the host allows

Reference = Callable[[Any], Json]
Save = Callable[[str, bytes], str]


def as_argument(value: Any, reference: Reference, save: Save) -> Json:
    """`reference` gives the argument for an object that no codec encodes. `save` stores a file and gives its path."""
    encoder = Encoder(reference, save)
    argument = encoder.encode(value)
    is_one_file = len(encoder.files) == 1 and encoder.files[0][0] is argument
    if not (encoder.pinned or is_one_file) and (len(encoder.files) > 1 or len(json.dumps(argument)) > MAX_INLINE):
        return tagged("stored", save("data.value.zip", _archived(argument, encoder.files)))
    for spec, name, data in encoder.files:
        spec["value"] = save(name, data)
    return argument


def forms_of(value: Any) -> List[str]:
    """The forms of docs/guest-protocol.md that a value has, the most general first."""
    encoding = _encoding(value)
    if encoding is not None:
        return encoding.forms(value)
    if isinstance(value, type):
        return ["symbol"]
    if type(value).__name__ in ("function", "builtin_function_or_method", "method", "partial", "ufunc"):
        return ["function"]
    if type(value).__module__ in ("builtins", "itertools"):
        return ["list"] if hasattr(value, "__iter__") else ["object"]
    path = next(filter(None, map(public_path, type(value).__mro__[:-1])), None)
    return ["class:" + path] if path else ["object"]


def public_path(cls: type) -> Optional[str]:
    """The shortest public path of a class, among the modules that are loaded."""
    parts = str(cls.__module__).split(".")
    if "__main__" in parts or is_test_module(str(cls.__module__)):
        return None
    for size in range(1, len(parts) + 1):
        module = sys.modules.get(".".join(parts[:size]))
        if getattr(module, "__dict__", {}).get(cls.__name__) is cls:
            path: Optional[str] = ".".join(parts[:size] + [cls.__name__])
            break
    else:
        path = own_path(cls)
    return path if path and "._" not in "." + path else None


class Encoder:
    def __init__(self, reference: Reference, save: Save) -> None:
        self.files: List[Tuple[Spec, str, bytes]] = []
        self.pinned = False  # the argument names steps or files, which the host must see
        self.save = save
        self._reference = reference
        self._open: Set[int] = set()
        self._nodes = 0

    def encode(self, value: Any) -> Json:
        self._nodes += 1
        kind = type(value)
        if value is None or kind is bool or (kind is float and value - value == 0):
            return value
        if self._nodes > MAX_NODES or len(self._open) > MAX_DEPTH or id(value) in self._open:
            raise NotEncodable("a {} is too large or too deep, or contains itself".format(kind.__name__))
        encoding, kept = _encoding(value), len(self.files)
        if encoding is not None:
            self._open.add(id(value))
            try:
                argument = attempt(encoding.encode, value, self)
            finally:
                self._open.discard(id(value))
            if argument is not FAILED:
                return argument
            del self.files[kept:]
        self.pinned = True
        return self._reference(value)

    def in_file(self, spec: Spec, name: str, data: bytes) -> Spec:
        """The spec, whose value will be the name of a file with this data."""
        self.files.append((spec, name, data))
        return spec


def _encoding(value: Any) -> Optional[Encoding]:
    return encoding_of(enum.Enum if isinstance(value, enum.Enum) else type(value))


def _archived(argument: Json, files: List[Tuple[Spec, str, bytes]]) -> bytes:
    import zipfile  # slow to import, and a serving worker seldom needs it

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, (spec, name, data) in enumerate(files):
            spec["value"] = "{}-{}".format(number, name)
            archive.writestr(zipfile.ZipInfo(spec["value"]), data)  # with no date, equal values give equal files
        archive.writestr(zipfile.ZipInfo("value.json"), json.dumps(argument), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
