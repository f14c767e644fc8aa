"""Where several folders have a module of one name, each file imports its own, as it does when it is run.

One of them keeps the name. The others are loaded under names of their own, so all can live in one process.
"""

import builtins
import os
import re
import sys
from collections import Counter
from typing import Any, Dict, List, Tuple

from ..programs.lending import ambiguous
from .project import Project


def install(project: Project) -> None:
    usual, neighbours = builtins.__import__, _Neighbours(project)

    def importing(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        # Compiled code passes a list, and then looks the module up under the name that it asked for.
        is_statement = not level and type(globals) is dict and type(fromlist) is not list
        return usual(neighbours.meant(name, globals) if is_statement else name, globals, locals, fromlist, level)

    builtins.__import__ = importing


class _Neighbours:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = list(sys.path)
        self._added: Dict[str, Tuple[List[str], List[str]]] = {}  # file -> what it put before, and after, its folder

    def meant(self, name: str, importer: Dict[str, Any]) -> str:
        project, file = self._project, str(importer.get("__file__"))
        root = project.root_of(file)
        if not root or not file.endswith((".py", ".ipynb")):
            return name
        self._note_path(file)
        top, dot, rest = name.partition(".")
        twins = project.twins.get(top)
        if twins is None or not (project.lifting or self._is_taken(top)):
            return name
        places = {os.path.normpath(os.path.join(root, os.path.dirname(each))): each for each in twins["places"]}
        folders = self._folders(root, file, bool(importer.get("__package__")), is_ours=bool(twins["usual"]))
        place = next((places[folder] for folder in folders if folder in places), None)
        if place is None and len(twins["rivals"]) > 1:
            raise ambiguous(top, twins["rivals"])
        if place in (None, twins["usual"]):
            return name
        alias = "{}_in_{}".format(top, re.sub(r"\W", "_", os.path.dirname(place) or "top"))
        project.aliases[alias] = os.path.join(root if not project.lifting else project.source, place)
        return alias + dot + rest

    def _is_taken(self, name: str) -> bool:
        """By a module that this process loaded for itself, which a script on its own would never have met."""
        return name in sys.modules and not self._project.root_of(str(getattr(sys.modules[name], "__file__", "")))

    def _note_path(self, file: str) -> None:
        if sys.path != self._path:
            before, after = self._added.setdefault(file, ([], []))
            added = Counter(sys.path) - Counter(self._path)
            for entry in reversed([entry for entry in sys.path if added[entry]]):
                is_appended = entry in sys.path[-sum(added.values()) :]
                (after if is_appended else before).insert(0, os.path.abspath(entry))
            self._path = list(sys.path)

    def _folders(self, root: str, file: str, is_in_a_package: bool, is_ours: bool) -> List[str]:
        parts = os.path.relpath(file, root).split("/")[:-1]
        above = [os.path.join(root, *parts[:depth]) for depth in range(len(parts), -1, -1)]
        while is_in_a_package and len(above) > 1 and os.path.exists(os.path.join(above[0], "__init__.py")):
            del above[0]
        before, after = self._added.get(file, ([], []))
        return before + above[:1] + (after + above[1:] if is_ours else [])
