"""Steps as a Python script that needs the library alone."""

from toolrosella.adapters.python.rendering.steps import render

__all__ = ["render"]
