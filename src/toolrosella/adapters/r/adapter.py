"""R packages and Rscript scripts."""

from toolrosella.adapters.base import Language
from toolrosella.adapters.r import analysis, diagnosis, environment, observation, rendering, survey
from toolrosella.adapters.r.rebuilding import rebuilding

ADAPTER = Language(
    name="r",
    title="R",
    suffix=".R",
    kernel="ir",
    fetch=environment.fetch,
    applies=analysis.applies,
    analyze=analysis.analyze,
    build=environment.build,
    survey=survey.survey,
    render=rendering.render,
    rebuilding=rebuilding,
    observe=observation.observe,
    diagnose=diagnosis.diagnose,
)
