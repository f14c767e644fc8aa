"""Programs, in the environment of any language."""

from toolrosella.adapters.base import Extension
from toolrosella.adapters.programs import observation, survey

ADAPTER = Extension(name="programs", extends=lambda language: True, refine=survey.describe, observe=observation.observe)
