"""Python programs as command tools: console entry points, `python -m` modules and scripts that read a command line."""

from msgspec.structs import replace

from toolrosella.adapters import programs
from toolrosella.adapters.programs import Program
from toolrosella.adapters.programs.python.describing import describe
from toolrosella.adapters.programs.python.finding import find_programs, is_program
from toolrosella.adapters.programs.python.tracing import with_arguments
from toolrosella.evidence.model import Environment, Observation, Survey
from toolrosella.packages.failures import advice, classify
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Evidence, Problem
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import WorkerSpec

__all__ = ["WORKER", "as_evidence", "is_program", "observe", "survey", "workers"]

WORKER = "python-commands"
HELP_SECONDS = 10.0  # for all the programs whose parser is not a known one


def workers(context: Context, report: CodeReport, environment: Environment) -> dict[str, WorkerSpec]:
    return {WORKER: _spec(environment)} if find_programs(context.toolkit.source, report) else {}


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    starts = find_programs(context.toolkit.source, report)
    if not starts:
        return Survey(symbols=[])
    described, problems = describe(context, report, environment.workers["python"], starts)
    found = programs.survey(context, described, WORKER, _spec(environment), HELP_SECONDS)
    return replace(found, problems=_classified([*problems, *found.problems]))


def observe(
    context: Context, report: CodeReport, environment: Environment, survey: Survey, hints: Hints, seconds: float
) -> Observation:
    found = programs.observe(context, survey, WORKER, _spec(environment), hints, seconds)
    return replace(found, problems=_classified(found.problems))


def as_evidence(context: Context, report: CodeReport, survey: Survey, hints: Hints) -> list[Evidence]:
    """`report.evidence`, in which programs have the arguments that their authors give them."""
    symbols = [symbol for symbol in survey.symbols if symbol.worker == WORKER and not symbol.load_error]
    return with_arguments(context, report.evidence, [Program.from_binding(each.binding) for each in symbols], hints)


def _spec(environment: Environment) -> WorkerSpec:
    python = environment.workers["python"]
    return programs.worker(env=python.env, read=python.read, language="python")


def _classified(problems: list[Problem]) -> list[Problem]:
    kinds = [classify(problem.log) if problem.kind == "other" else problem.kind for problem in problems]
    return [
        replace(problem, kind=kind, hint=problem.hint or advice(kind), language="python")
        for problem, kind in zip(problems, kinds, strict=True)
    ]
