"""A Python library's API, and where its programs are."""

from collections.abc import Callable

from msgspec.structs import replace

from toolrosella.adapters.base import Language
from toolrosella.adapters.programs.environment import programs_worker
from toolrosella.adapters.python import analysis, bytecode, diagnosis, environment, observation, rendering, survey
from toolrosella.adapters.python.programs.describing import describe
from toolrosella.adapters.python.programs.finding import find_programs
from toolrosella.adapters.python.reachable import with_dependencies
from toolrosella.adapters.python.rebuilding import rebuilding
from toolrosella.evidence.model import Environment, Programs, Survey
from toolrosella.evidence.schedule import in_parallel
from toolrosella.packages.failures import advice
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport

PROGRAMS = "python-commands"
HELP_SECONDS = 10.0  # for all the programs whose parser is not a known one


def _complete(context: Context, report: CodeReport, built: Environment) -> Environment:
    bytecode.supply(context, built)
    python = with_dependencies(context.toolkit, report, built.workers["python"])
    built = replace(built, workers=built.workers | {"python": python})
    if not find_programs(context.toolkit.source, report):
        return built
    worker = programs_worker(env=python.env, read=python.read, language="python")
    return replace(built, workers=built.workers | {PROGRAMS: worker})


def _survey(context: Context, report: CodeReport, built: Environment) -> Survey:
    looks: list[Callable[[Context, CodeReport, Environment], Survey]] = [survey.survey, _programs]
    library, programs = in_parallel(context.cores, lambda look: look(context, report, built), looks)
    return library.plus(programs)


def _programs(context: Context, report: CodeReport, built: Environment) -> Survey:
    if not (starts := find_programs(context.toolkit.source, report)):
        return Survey()
    found, problems = describe(context, report, built.workers["python"], starts)
    return Survey(problems=problems, programs=Programs(worker=PROGRAMS, found=found, help_seconds=HELP_SECONDS))


ADAPTER = Language(
    name="python",
    title="Python",
    suffix=".py",
    sources=(".py", ".ipynb", ".pyx"),
    kernel="python3",
    fetch=environment.fetch,
    restore=environment.restore,
    complete=_complete,
    applies=analysis.applies,
    analyze=analysis.analyze,
    build=environment.build,
    survey=_survey,
    render=rendering.render,
    rebuilding=rebuilding,
    observe=observation.observe,
    advice=advice,
    diagnose=diagnosis.diagnose,
    alternatives=diagnosis.alternatives,
)
