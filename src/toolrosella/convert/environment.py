"""The environment stage: build a place for each language's code, and see what can be called there."""

from msgspec.structs import replace

from toolrosella.adapters import adapters
from toolrosella.evidence.model import Findings, Survey
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, StageError
from toolrosella.toolkit.hints import Hints


def build(context: Context, report: CodeReport, hints: Hints) -> Findings:
    """A failure is among the findings, since review may mend it and other languages may do without."""
    adapter = adapters()[report.language]
    try:
        context.progress("environment", f"building for {report.language}")
        environment = adapter.build(context, report, hints)
        context.progress("environment", "finding what can be called")
        return Findings(report=report, environment=environment, survey=adapter.survey(context, report, environment))
    except StageError as error:
        problem = replace(error.problem, language=report.language)
        return Findings(report=report, survey=Survey(symbols=[], problems=[problem]))


def only_grew(before: Findings, after: Findings) -> bool:
    """Whether packages were added and none changed, so that what held before still does."""
    if before.environment is None or after.environment is None:
        return False
    return before.environment.versions.items() <= after.environment.versions.items()
