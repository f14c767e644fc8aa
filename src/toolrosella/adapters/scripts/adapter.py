"""Scripts and notebooks, in Python's environment."""

from toolrosella.adapters.base import Extension
from toolrosella.adapters.scripts import environment, guessing, mending, observation, survey

ADAPTER = Extension(
    name="scripts",
    extends=lambda language: language == "python",
    prepare=mending.prepare,
    complete=environment.complete,
    survey=survey.survey,
    refine=survey.annotate,
    observe=observation.observe,
    guess=guessing.guess,
)
