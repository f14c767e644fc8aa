"""What a run made: as a reply shows it, and as a later call takes it."""

import codecs
import os
import re
import shutil
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

from ...protocol.failure import Failure, invalid
from ...protocol.values import HANDLE
from . import writable
from .running import head

Json = Dict[str, Any]

SHOWN_BYTES = 8000
MAX_SHOWN_FILES = 12
MAX_PASSED_BYTES = 64 << 20

_WRAPPERS = ("scalar", "int", "float", "decimal", "path", "datetime", "date", "tuple", "list", "array")
_PART = re.compile(r"""\[\s*(?:'([^']*)'|"([^"]*)"|(-?\d*)\s*(:?)\s*(-?\d*))\s*\]""")


class Product(NamedTuple):
    """Printed text, which is kept in a file of ours, or else written files by name."""

    printed: str
    files: Dict[str, str]

    def shown(self) -> Any:
        if self.printed:
            return shown(self.printed, SHOWN_BYTES)
        names = list(self.files)[:MAX_SHOWN_FILES]
        result = {name: shown(self.files[name], SHOWN_BYTES // max(2, len(names))) for name in names}
        if len(names) < len(self.files):
            return {"type": "files", "value": result, "truncated": True, "count": len(self.files)}
        return result

    def only_file(self) -> str:
        if self.printed or len(self.files) == 1:
            return self.printed or next(iter(self.files.values()))
        names = ", ".join(list(self.files)[:20])
        raise invalid(f"That result has several files. Choose one with the path ['NAME'], from: {names}.")


def shown(path: str, room: int) -> Any:
    """The text of a file, or a preview that says what it leaves out."""
    size, data = os.path.getsize(path), head(path, room)
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(data, final=size <= room)
    except UnicodeDecodeError:
        text = None
    if text is None or re.search(r"[\x00-\x06\x0e-\x1a]", text):
        return {"type": "binary", "bytes": size}
    # Escapes count toward the size of a reply.
    fitting = text[: max(room - len(re.findall(r'[\x00-\x1f"\\]', text)) // 2, room // 4)]
    if size <= room and fitting == text:
        return text
    return {"type": "text", "value": fitting[: fitting.rfind("\n") + 1] or fitting, "truncated": True, "bytes": size}


class Kept:
    """The products that handles name."""

    def __init__(self, work: str, scratch: str) -> None:
        self._work, self._folder = work, os.path.join(scratch, "kept")
        self._products: Dict[str, Product] = {}

    def keep(self, handle: str, product: Product) -> None:
        if os.path.basename(product.printed).startswith(writable.PRIVATE):
            place = os.path.join(self._folder, handle)
            writable.copy(product.printed, place)
            product = Product(place, {})
        self._products[handle] = product

    def adopt(self, other: "Kept") -> None:
        """Its handles are known here too. Their files stay its own."""
        self._products.update(other._products)

    def release(self, handles: Optional[List[str]] = None) -> None:
        for handle in list(self._products) if handles is None else handles:
            if self._products.pop(handle, None):
                writable.clear(os.path.join(self._folder, handle))

    def argument(self, name: str, value: Any, wants_file: bool) -> Any:
        """Plain JSON for a value that may hold handles and `$kind` forms."""
        if isinstance(value, list):
            return [self.argument(name, item, wants_file) for item in value]
        if isinstance(value, dict) and value.get("$kind") in _WRAPPERS and not _names_a_file(value, wants_file):
            return self.argument(name, value.get("value"), wants_file)
        if isinstance(value, dict) and value.get("$kind") in ("text", "table", "array", "series"):
            file = value.get("value")
            if not isinstance(file, str) or len(value) > 2:
                raise invalid(f"A program reads its own files: give {name} the name of one.")
            return file if wants_file or value["$kind"] != "text" else _text(os.path.join(self._work, file))
        if not (_is_handle(value) or (isinstance(value, dict) and value.get("$kind") == "part")):
            return value
        product = self.find(value)
        return _text(product.printed).rstrip("\n") if product.printed and not wants_file else product.only_file()

    def find(self, value: Any, path: str = "") -> Product:
        """`path` chooses a file by name, then lines of it: `['out.txt'][10:20]`. A file's name serves as a handle."""
        if isinstance(value, dict) and value.get("$kind") == "part":
            product = self.find(value.get("value"), value.get("path") or "")
        elif _is_handle(value) and value in self._products:
            product = self._products[value]
        elif isinstance(value, str) and self._is_in_work(value):
            product = Product(os.path.join(self._work, value), {})
        else:
            raise Failure(
                "UnknownHandle", f"{str(value)[:100]} is neither a program's result nor a file in the work folder."
            )
        for name, lines in _parts(path):
            product = _file_of(product, name) if lines is None else self._lines_of(product, lines)
        return product

    def save(self, product: Product, name: str) -> str:
        path = os.path.normpath(os.path.join(self._work, name))
        source = product.only_file()
        if os.path.realpath(source) != os.path.realpath(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            shutil.copyfile(source, path)
        return path

    def _is_in_work(self, name: str) -> bool:
        path = os.path.realpath(os.path.join(self._work, name))
        return writable.is_inside(path, self._work) and os.path.isfile(path)

    def _lines_of(self, product: Product, lines: slice) -> Product:
        chosen = _text(product.only_file()).splitlines(keepends=True)[lines]
        path = os.path.join(self._folder, writable.PRIVATE + os.urandom(8).hex())
        writable.clear(path)
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(chosen)
        return Product(path, {})


def _names_a_file(spec: Json, wants_file: bool) -> bool:
    return spec["$kind"] == "array" and (wants_file or not isinstance(spec.get("value"), list))


def _is_handle(value: Any) -> bool:
    return isinstance(value, str) and HANDLE.match(value) is not None


def _text(path: str) -> str:
    if os.path.getsize(path) > MAX_PASSED_BYTES:
        raise invalid(f"{os.path.basename(path)} is over {MAX_PASSED_BYTES >> 20} MiB. Pass it as a file.")
    return head(path, MAX_PASSED_BYTES).decode("utf-8", "replace")


def _file_of(product: Product, name: str) -> Product:
    if name not in product.files:
        raise invalid(
            f"That result has no file {name[:100]!r}. It has: {', '.join(list(product.files)[:20]) or 'none'}."
        )
    return Product("", {name: product.files[name]})


def _parts(path: str) -> List[Tuple[str, Optional[slice]]]:
    if _PART.sub("", path).strip() or len(path) > 1000:
        raise invalid("A program's result takes a path such as ['out.txt'] for a file, or [10:20] for lines.")
    parts: List[Tuple[str, Optional[slice]]] = []
    for single, double, first, colon, last in _PART.findall(path):
        start, stop = (int(text) if text.strip("-") else None for text in (first, last))
        if single or double:
            parts.append((single or double, None))
        else:
            parts.append(("", slice(start, stop) if colon or start is None else slice(start, start + 1 or None)))
    return parts
