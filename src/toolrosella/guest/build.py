"""Call one hook of a project's build backend (PEP 517), with the project as the working directory."""

import importlib
import json
import os
import sys
from typing import Any, List


def main(arguments: List[str]) -> None:
    hook, output, backend_name, *backend_path = arguments
    sys.path[:0] = [os.path.abspath(path) for path in backend_path]
    module, _, attributes = backend_name.partition(":")
    backend: Any = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    if hook == "wheel":
        backend.build_wheel(output)
        return
    requires = getattr(backend, "get_requires_for_build_wheel", list)()
    with open(os.path.join(output, "requires.json"), "w") as file:
        json.dump(list(requires), file)
