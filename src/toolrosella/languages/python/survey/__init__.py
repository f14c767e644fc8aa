"""What can be called in a built Python environment, found by importing it in the sandbox."""

from toolrosella.languages.python.survey.inspection import Allowance
from toolrosella.languages.python.survey.stage import survey

__all__ = ["Allowance", "survey"]
