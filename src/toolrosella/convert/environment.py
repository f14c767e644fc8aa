"""The environment stage: build a place for each language's code, and see what can be called there."""

import dataclasses
import time

from msgspec.structs import replace

from toolrosella.adapters import adapters, adapters_for
from toolrosella.evidence.model import Environment, Findings, Survey
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, StageError
from toolrosella.toolkit.hints import Hints

LESSER_SHARE = 1 / 3  # of the time left, so that a part which never builds leaves time to prove the others


def build(context: Context, report: CodeReport, hints: Hints) -> Findings:
    """A failure is among the findings, since review may mend it and other languages may do without."""
    if report.is_lesser:
        now = time.monotonic()
        context = dataclasses.replace(context, deadline=now + (context.deadline - now) * LESSER_SHARE)
    try:
        context.progress("environment", f"building for {report.language}")
        return _surveyed(context, report, built(context, report, hints))
    except StageError as error:
        problem = replace(error.problem, language=report.language)
        return Findings(report=report, survey=Survey(problems=[problem]))


def built(context: Context, report: CodeReport, hints: Hints, locked: Environment | None = None) -> Environment:
    environment = locked or adapters()[report.language].build(context, report, hints)
    for adapter in reversed(adapters_for(report.language)):
        environment = adapter.complete(context, report, environment)
    return environment


def restore(context: Context, report: CodeReport, hints: Hints) -> Findings:
    """From the toolkit's lock, where the language can. A failure raises."""
    context.progress("environment", f"rebuilding for {report.language}")
    locked = adapters()[report.language].restore(context)
    # The survey also leaves bytecode, without which every start would compile the library anew.
    return _surveyed(context, report, built(context, report, hints, locked))


def _surveyed(context: Context, report: CodeReport, environment: Environment) -> Findings:
    context.progress("environment", "finding what can be called")
    survey, parts = Survey(), adapters_for(report.language)
    for adapter in parts:
        survey = survey.plus(adapter.survey(context, report, environment))
    for adapter in parts:
        survey = adapter.refine(context, report, environment, survey)
    symbols = [replace(each, notes=[*each.notes, *environment.tool_notes]) for each in survey.symbols]
    problems = list(map(adapters()[report.language].own, survey.problems))
    return Findings(report=report, environment=environment, survey=replace(survey, symbols=symbols, problems=problems))


def only_grew(before: Findings, after: Findings) -> bool:
    """Whether packages were added and none changed, so that what held before still does."""
    if before.environment is None or after.environment is None:
        return before.environment is after.environment
    return before.environment.versions.items() <= after.environment.versions.items()
