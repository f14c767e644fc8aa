"""Call one hook of a project's build backend (PEP 517), with the project as the working directory."""

import builtins
import importlib
import json
import os
import subprocess
import sys
from typing import Any, Dict, List


def main(arguments: List[str]) -> None:
    hook, output, backend_name, *backend_path = arguments
    version = os.environ.get("SETUPTOOLS_SCM_PRETEND_VERSION")
    if version and not os.path.exists("PKG-INFO"):
        _tag(version)
    sys.path[:0] = [os.path.abspath(path) for path in backend_path]
    module, _, attributes = backend_name.partition(":")
    backend: Any = importlib.import_module(module)
    if module == "setuptools.build_meta":
        backend.exec = _as_a_script
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    if hook == "wheel":
        backend.build_wheel(output)
        return
    requires: List[str] = getattr(backend, "get_requires_for_build_wheel", list)()
    with open(os.path.join(output, "requires.json"), "w") as file:
        json.dump(list(requires), file)


def _as_a_script(code: Any, names: Dict[str, Any]) -> None:
    """`python setup.py` has `__builtins__` as a module, on which many older projects set a flag for NumPy."""
    names["__builtins__"] = builtins
    exec(code, names)


def _tag(version: str) -> None:
    """The source is copied without its history, and many builds ask git for their version."""
    git = ["git", "-c", "user.name=build", "-c", "user.email=build@localhost"]
    tag = os.environ.get("TAG_PREFIX", "v") + version.partition("+")[0]
    add = ["add", "-f", *filter(os.path.exists, ("pyproject.toml", "setup.py", "setup.cfg"))]
    for command in (["init"], add, ["commit", "--allow-empty", "-m", tag], ["tag", "-a", "-m", tag, tag]):
        try:
            subprocess.call(git + command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        except OSError:
            return
