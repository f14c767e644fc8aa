"""Modules that share their name with another, of the repository or of Python itself."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Iterable

from toolrosella.adapters.python.analysis import layout
from toolrosella.repository import roles
from toolrosella.toolkit.model import JsonObject

# Python has these before a script starts, so no file beside it can stand for them.
_LOADED_FIRST = frozenset({*sys.builtin_module_names, "abc", "codecs", "encodings", "io", "os", "site", "stat"})


def twins_among(files: Iterable[str], packages: dict[str, str]) -> dict[str, JsonObject]:
    """For each such name: all its `places`, the `usual` one, and the `rivals` for a file with none beside it."""
    places: dict[str, set[str]] = defaultdict(set)
    code = {file for file in files if file.endswith(".py") and not layout.is_build_file(file)}
    for file in sorted(code):
        if f"{file.removesuffix('.py')}/__init__.py" in code:
            continue  # Python takes the package beside it
        folder, name = posixpath.split(file)
        package = posixpath.basename(folder)
        if name == "__init__.py" or package in packages:
            places[package].add(folder)
        places[name.removesuffix(".py")].add(file)
    found = {}
    for name, own in places.items():
        is_standard = name in sys.stdlib_module_names
        if name.isidentifier() and name[0] != "_" and name not in _LOADED_FIRST and (is_standard or len(own) > 1):
            rivals = [] if is_standard else [place for place in sorted(own) if _could_be_lent(name, place, packages)]
            found[name] = {"places": sorted(own), "usual": packages.get(name, ""), "rivals": rivals}
    return found


def place_for(file: str, twins: JsonObject) -> str:
    """The nearest to a file, of those in its own folder or above."""
    near = (place for place in twins["places"] if file.startswith(posixpath.join(posixpath.dirname(place), "")))
    return max(near, key=lambda place: place.count("/"), default=twins["usual"])  # type: ignore[no-any-return]


def _could_be_lent(name: str, place: str, packages: dict[str, str]) -> bool:
    is_in_a_package = any(place.startswith(f"{package}/") for package in packages.values())
    return name in packages and not is_in_a_package and roles.is_library_place(place)
