"""Python behind the language protocol: a library's API, its loose scripts and its programs, as one."""

import time
from pathlib import Path

from msgspec.structs import replace

from toolrosella.adapters import scripts
from toolrosella.adapters.programs import python as programs
from toolrosella.adapters.python import analysis, bytecode, observation
from toolrosella.adapters.python import environment as environments
from toolrosella.adapters.python import survey as surveys
from toolrosella.adapters.python.analysis import applies
from toolrosella.adapters.python.diagnosis import diagnose
from toolrosella.adapters.python.environment import fetch
from toolrosella.evidence.model import Environment, Observation, Survey
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Manifest, Step

__all__ = ["NAME", "analyze", "applies", "build", "diagnose", "fetch", "observe", "render", "restore", "survey"]

NAME = "python"
_LEAST_SHARE = 0.25  # of the budget, for scripts and programs when the library's evidence has used it up


def analyze(context: Context, hints: Hints) -> CodeReport:
    problems = scripts.prepare(context, hints)
    report = analysis.analyze(context, hints)
    return replace(report, problems=[*problems, *report.problems])


def build(context: Context, report: CodeReport, hints: Hints) -> Environment:
    return _completed(context, report, environments.build(context, report, hints))


def restore(context: Context, report: CodeReport) -> Environment:
    return _completed(context, report, environments.restore(context))


def _completed(context: Context, report: CodeReport, built: Environment) -> Environment:
    bytecode.supply(context, built)
    for part in (scripts, programs):
        built = replace(built, workers=built.workers | part.workers(context, report, built))
    return built


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    found = [part.survey(context, report, environment) for part in (surveys, scripts, programs)]
    # What is lifted from a script replaces what could not be imported from it; a program replaces its script.
    symbols = {symbol.target: symbol for each in found for symbol in each.symbols if symbol.load_error}
    symbols |= {symbol.target: symbol for each in found for symbol in each.symbols if not symbol.load_error}
    problems = [problem for each in found for problem in each.problems]
    return scripts.annotate(context, report, Survey(symbols=list(symbols.values()), problems=problems))


def observe(
    context: Context, report: CodeReport, environment: Environment, survey: Survey, hints: Hints, seconds: float
) -> Observation:
    end = time.monotonic() + seconds
    traceable = replace(report, evidence=programs.as_evidence(context, report, survey, hints))
    seen = observation.observe(context, traceable, environment, survey, hints, seconds)
    for part in (programs, scripts):
        left = max(end - time.monotonic(), seconds * (1 if report.is_loose else _LEAST_SHARE))
        seen = seen.plus(part.observe(context, report, environment, survey, hints, left))
    bytecode.note(context, environment)
    return seen.plus(Observation(samples=scripts.guess(context, report, survey, seen.samples)))


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    from toolrosella.adapters.python import rendering

    return rendering.render(manifest, steps, folder)
