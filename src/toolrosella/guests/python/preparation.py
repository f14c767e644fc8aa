"""What every guest program does before it touches a library."""

import os
import sys
from typing import Any, Dict

from .import_hooks import without_a_screen


def prepare(config: Dict[str, Any], toolkit_folder: str) -> None:
    """Make the repository's code importable, and Matplotlib draw without a screen."""
    source = os.path.join(toolkit_folder, "source")
    roots = [os.path.normpath(os.path.join(source, root)) for root in config.get("import_roots", ())]
    sys.path[:0] = [root for root in roots if root not in sys.path]
    without_a_screen()
    if config.get("loose"):
        from . import scripts

        scripts.install(config["loose"], toolkit_folder, config.get("import_roots", []))
