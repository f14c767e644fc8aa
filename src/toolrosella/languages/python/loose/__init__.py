"""Research code without packaging: scripts, notebooks, GUIs and Python 2. See docs/research-code.md."""

from toolrosella.languages.python.loose.guessing import guess
from toolrosella.languages.python.loose.mending import prepare
from toolrosella.languages.python.loose.stages import annotate, observe, survey, workers

__all__ = ["annotate", "guess", "observe", "prepare", "survey", "workers"]
