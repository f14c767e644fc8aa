"""What the host found out about the repository."""

import json
import os
from typing import Any, Dict, List

from ...protocol.plans import FAILING_CELLS, OLD_SOURCE, PLANS_VARIABLE, plan_name
from .private_copy import PrivateCopy


class Project:
    def __init__(self, config: Dict[str, Any], toolkit_folder: str, import_roots: List[str]) -> None:
        self.import_roots = import_roots
        self.source = os.path.join(toolkit_folder, "source")
        self.lifted: Dict[str, str] = config.get("lifted", {})  # module -> file
        self.folders: Dict[str, str] = config.get("folders", {})  # module -> the working folder that it assumes
        self.beside: Dict[str, str] = config.get("beside", {})  # module that writes beside itself -> file
        self.busy_on_import: List[str] = config.get("busy_on_import", [])
        self.twins: Dict[str, Any] = config.get("twins", {})  # a name that several modules have -> their places
        self.aliases: Dict[str, str] = {}  # the name under which one of those is loaded -> its path
        self.homes: Dict[str, str] = config.get("homes", {})  # where there are twins: a package -> its import root
        self.python2: Dict[str, Any] = config.get("python2", {})
        self.copy = PrivateCopy(self.source)
        self.old_copy = PrivateCopy(os.path.join(toolkit_folder, OLD_SOURCE))
        self.serving = False
        self.lifting = True  # a whole script gets the modules that it imports as they are
        self._plans = os.environ[PLANS_VARIABLE]
        self._read: Dict[str, Any] = {}

    def plan(self, file: str) -> Any:
        return self._json(plan_name(file))

    def failing_cells(self, file: str) -> List[int]:
        """Those that release 0.1.0 went past."""
        exists = os.path.exists(os.path.join(self._plans, FAILING_CELLS))
        return list(self._json(FAILING_CELLS).get(file, ())) if exists else []

    def root_of(self, path: str) -> str:
        """The copy of the repository that this lies in, if any."""
        return self.source if path.startswith(self.source + "/") else self.copy.root if self.copy.holds(path) else ""

    def lifted_file(self, path: str) -> str:
        """Which lifted file this is, in any copy of the repository."""
        path = os.path.abspath(path)
        return max((file for file in self.lifted.values() if path.endswith("/" + file)), key=len, default="")

    def _json(self, name: str) -> Any:
        if name not in self._read:
            with open(os.path.join(self._plans, name), encoding="utf-8") as stream:
                self._read[name] = json.load(stream)
        return self._read[name]
