"""Names that examples use without importing them, because their authors' test runner or their reader knows them."""

import ast
import builtins
import importlib
import os
import re
from contextlib import suppress
from typing import Any, Dict, List

from ..paths import resolve
from .api import Api

_CUSTOMARY = {
    "np": "numpy", "numpy": "numpy", "pd": "pandas", "pandas": "pandas", "plt": "matplotlib.pyplot", "scipy": "scipy",
    "xr": "xarray", "torch": "torch", "os": "os", "math": "math", "sys": "sys", "random": "random",
    "datetime": "datetime", "itertools": "itertools", "pprint": "pprint.pprint", "StringIO": "io.StringIO",
    "Path": "pathlib.Path", "pi": "math.pi",
}  # fmt: skip
_ALIAS = re.compile(r"\bimport ([\w.]+) as (\w+)|\bfrom ([\w.]+) import (\w+) as (\w+)")
_FILES_READ = 80


class Names:
    def __init__(self, plan: Dict[str, Any], api: Api) -> None:
        self._api = api
        self._paths = dict(_CUSTOMARY, **{name: name for name in api.packages})
        for evidence in reversed(plan["evidence"][:: max(1, len(plan["evidence"]) // _FILES_READ)]):
            with suppress(OSError), open(os.path.join(plan["source"], evidence["file"]), errors="replace") as file:
                for module, alias, package, name, other in _ALIAS.findall(file.read(50_000)):
                    self._paths[alias or other] = module or package + "." + name

    def supply(self, tree: Any, namespace: Dict[str, Any]) -> None:
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        used = {node.id for node in names} - {node.id for node in names if not isinstance(node.ctx, ast.Load)}
        for name in used - set(namespace) - set(vars(builtins)):
            for path in self._meanings(name):
                # Importing runs the library's own code; if that fails, so will the example, and it says why.
                with suppress(Exception):
                    namespace[name] = resolve(path) if "." in path else importlib.import_module(path)
                    break

    def _meanings(self, name: str) -> List[str]:
        if name in self._paths:
            return [self._paths[name]]
        tools = [path for path, callee in self._api.by_name.get(name, ()) if callee.kind != "method"]
        packages = sorted(self._api.packages)[:3]
        return sorted(tools, key=len)[:1] + [package + "." + name for package in packages if len(name) > 2]
