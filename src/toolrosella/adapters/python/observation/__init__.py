"""Running a Python repository's evidence under the guest's tracer."""

from toolrosella.adapters.python.observation.stage import observe

__all__ = ["observe"]
