"""The environment of a Python toolkit: an interpreter, the project, and what it and its evidence need."""

from toolrosella.adapters.python.environment.conda_source import fetch
from toolrosella.adapters.python.environment.stage import build, restore

__all__ = ["build", "fetch", "restore"]
