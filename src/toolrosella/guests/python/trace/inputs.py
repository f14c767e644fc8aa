"""The files that a call was given, under names that find them again when it is replayed."""

import hashlib
import os
import pathlib
import re
import shutil
from typing import Any, Dict, Optional, Tuple

MAX_FILE_BYTES = 40 << 20
MAX_FOLDER_FILES = 200
_PATH_PARAMETER = re.compile(r"(?i)path|file|dir|folder|fname")
_NESTING = 2


class Inputs:
    def __init__(self, plan: Dict[str, Any]) -> None:
        self._kept = plan["output"]
        self._original = os.path.join(plan["toolkit"], "source")
        # Folder -> the same folder in the repository.
        self._mirrors = dict(plan["installed"], **{plan["source"]: ""})
        self._names: Dict[Tuple[str, int, int], str] = {}

    def portable(self, parameter: str, value: Any, depth: int = 0) -> Any:
        """The value with each file's name made replayable; the value itself if it holds none."""
        if type(value) in (list, tuple) and depth < _NESTING and 0 < len(value) <= 50:
            items = [self.portable(parameter, item, depth + 1) for item in value]
            return value if all(new is old for new, old in zip(items, value)) else type(value)(items)
        if type(value) is str:
            return self._name(parameter, value) or value
        if isinstance(value, os.PathLike):
            name = self._name("path", os.fsdecode(value))
            return pathlib.Path(name) if name else value
        return value

    def save(self, name: str, data: bytes) -> str:
        path = self._place(hashlib.sha256(data).hexdigest(), name)
        with open(os.path.join(self._kept, path), "wb") as file:
            file.write(data)
        return path

    def _name(self, parameter: str, text: str) -> Optional[str]:
        if not 0 < len(text) < 1000 or "\n" in text or "\0" in text or not text.strip("./"):
            return None
        if "/" not in text and "." not in text and not _PATH_PARAMETER.search(parameter):
            return None
        try:
            return self._existing(text) if os.path.exists(text) else _new_file(text)
        except (OSError, ValueError):
            return None

    def _existing(self, text: str) -> Optional[str]:
        path = os.path.realpath(text)
        if path.startswith(("/dev/", "/proc/", "/sys/")):
            return None
        status = os.stat(path)
        key = (path, status.st_mtime_ns, status.st_size)
        if key not in self._names:
            self._names[key] = self._in_repository(path, status) or self._copy(path, status)
        return self._names[key] or None

    def _in_repository(self, path: str, status: os.stat_result) -> str:
        for folder, place in dict(self._mirrors, **{self._original: ""}).items():
            if path.startswith(folder + "/"):
                name = os.path.join(place, path[len(folder) + 1 :])
                original = os.path.join(self._original, name)
                if os.path.isdir(original) or (os.path.isfile(original) and _is_copy(original, status, bool(place))):
                    return name
        return ""

    def _copy(self, path: str, status: os.stat_result) -> str:
        name = os.path.basename(path)
        if os.path.isdir(path):
            return self._copy_folder(path, name)
        if status.st_size == 0:
            return name  # made only to reserve a name for output
        if status.st_size > MAX_FILE_BYTES:
            return ""
        with open(path, "rb") as file:
            kept = self.save(name, file.read())
        folder, stem = os.path.dirname(path), os.path.splitext(name)[0] + "."
        for companion in [other for other in os.listdir(folder) if other.startswith(stem) and other != name][:8]:
            source = os.path.join(folder, companion)
            if os.path.isfile(source) and os.path.getsize(source) <= MAX_FILE_BYTES:
                shutil.copyfile(source, os.path.join(self._kept, os.path.dirname(kept), companion))
        return kept

    def _copy_folder(self, path: str, name: str) -> str:
        found = []
        for parent, _, leaves in os.walk(path):
            found += [os.path.join(parent, leaf) for leaf in leaves]
            if len(found) > MAX_FOLDER_FILES:
                return ""
        if sum(map(os.path.getsize, found)) > MAX_FILE_BYTES:
            return ""
        if not found:
            return "."
        kept = self._place(os.urandom(8).hex(), name)
        shutil.copytree(path, os.path.join(self._kept, kept))
        return kept

    def _place(self, digest: str, name: str) -> str:
        folder = os.path.join("examples", digest[:8])
        os.makedirs(os.path.join(self._kept, folder), exist_ok=True)
        return os.path.join(folder, name)


def _new_file(text: str) -> Optional[str]:
    """A file that is yet to be written goes to the work folder."""
    parent, name = os.path.split(text)
    return name if name and parent.strip("/") and os.path.isdir(parent) else None


def _is_copy(original: str, status: os.stat_result, is_installed: bool) -> bool:
    known = os.stat(original)
    return known.st_size == status.st_size and (is_installed or known.st_mtime_ns == status.st_mtime_ns)
