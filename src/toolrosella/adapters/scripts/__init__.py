"""Research code without packaging: scripts, notebooks, GUIs and Python 2. See docs/research-code.md."""

from toolrosella.adapters.scripts.guessing import guess
from toolrosella.adapters.scripts.mending import prepare
from toolrosella.adapters.scripts.stages import annotate, observe, survey, workers

__all__ = ["annotate", "guess", "observe", "prepare", "survey", "workers"]
