"""Java libraries and programs. The build tries each repository and stand-in itself, so nothing is left to diagnose."""

from toolrosella.adapters.base import Language
from toolrosella.adapters.java import analysis, environment, observation, rendering, survey

ADAPTER = Language(
    name="java",
    title="Java",
    suffix=".java",
    comment="//",
    applies=analysis.applies,
    analyze=analysis.analyze,
    build=environment.build,
    survey=survey.survey,
    render=rendering.render,
    observe=observation.observe,
)
