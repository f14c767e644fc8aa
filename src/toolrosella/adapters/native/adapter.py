"""C, C++ and Fortran. All that they offer are programs."""

from toolrosella.adapters.base import Language
from toolrosella.adapters.native import analysis, diagnosis, environment, packaged, rendering, survey
from toolrosella.adapters.native.rebuilding import rebuilding
from toolrosella.adapters.native.sources import DIALECTS
from toolrosella.evidence.model import Environment
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.hints import Hints


def _build(context: Context, report: CodeReport, hints: Hints) -> Environment:
    return packaged.build(context, hints) if context.source.kind == "conda" else environment.build(context, hints)


ADAPTER = Language(
    name="native",
    title="C, C++, Fortran",
    suffix=".sh",
    sources=tuple(DIALECTS),
    example_language="shell",
    serves_scripts=True,
    fetch=packaged.fetch,
    applies=analysis.applies,
    analyze=analysis.analyze,
    build=_build,
    survey=survey.survey,
    render=rendering.render,
    rebuilding=rebuilding,
    diagnose=diagnosis.diagnose,
)
