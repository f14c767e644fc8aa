"""Reading a Python repository, without importing or running any of it."""

from toolrosella.adapters.python.analysis.report import analyze, applies, read_repository

__all__ = ["analyze", "applies", "read_repository"]
