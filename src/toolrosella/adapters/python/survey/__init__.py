"""What can be called in a built Python environment, found by importing it in the sandbox."""

from toolrosella.adapters.python.survey.inspection import Allowance
from toolrosella.adapters.python.survey.stage import survey

__all__ = ["Allowance", "survey"]
