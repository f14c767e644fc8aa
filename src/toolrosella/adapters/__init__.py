"""Language adapters. Each subpackage has a module `adapter` that meets `base.Language`."""

import importlib
import pkgutil
from pathlib import Path
from typing import cast

from toolrosella.adapters.base import Language


def adapters() -> dict[str, Language]:
    """Every adapter by name, Python first."""
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    names = [name for name in names if (Path(__path__[0]) / name / "adapter.py").exists()]
    names.sort(key=lambda name: name != "python")
    return {name: cast(Language, importlib.import_module(f"{__name__}.{name}.adapter")) for name in names}
