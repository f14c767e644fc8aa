"""The stages that run R: fetching a published package, the survey and the evidence."""

import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec.structs import replace

from toolrosella import sandbox
from toolrosella.adapters import programs as commands
from toolrosella.adapters.r import scripts, toolchain
from toolrosella.adapters.r.environment import SCRIPTS, WORKER, published_spec
from toolrosella.adapters.r.evidence import chunks_of
from toolrosella.evidence import recordings
from toolrosella.evidence.model import Environment, Observation, Survey
from toolrosella.packages import conda
from toolrosella.packages.failures import classify, failure, telling_lines
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Evidence, Problem, StageError
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import JsonObject, WorkerSpec

SURVEY_SECONDS = 180.0
MAX_SURVEY_BYTES = 128 << 20


def fetch(context: Context) -> None:
    """Install the package, and take its installed folder as the source."""
    name = published_spec(context).partition("=")[0]
    toolchain.from_conda(context, [], [published_spec(context)], "")
    prefix = toolchain.prefix_of(context)
    files = (Path(file) for file in conda.files_of(prefix, name))
    folders = [file.parent for file in files if file.name == "DESCRIPTION" and file.parent.parent.name == "library"]
    if len(folders) != 1:
        raise failure("source", f"{name} is not one R package.", hint="Name one, such as conda:r-mass.")
    ignored = shutil.ignore_patterns("libs", "include", "*.rdb", "*.pdf", "*.html")
    shutil.copytree(prefix / folders[0], context.toolkit.source, symlinks=True, ignore=ignored, dirs_exist_ok=True)


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    own = _package_survey(context, report, environment.workers[WORKER]) if report.distribution else Survey(symbols=[])
    if SCRIPTS not in environment.workers:
        return own
    rscript = environment.interpreter
    programs = [scripts.program(context.toolkit.source, file, rscript) for file in report.entry_points]
    more = commands.survey(context, programs, SCRIPTS, environment.workers[SCRIPTS])
    return Survey(symbols=own.symbols + more.symbols, problems=own.problems + more.problems)


def observe(
    context: Context, report: CodeReport, environment: Environment, found: Survey, hints: Hints, seconds: float
) -> Observation:
    share = seconds / len(environment.workers)
    seen = Observation()
    if WORKER in environment.workers:
        tracer = recordings.Tracer(_as("trace", environment.workers[WORKER]), {"package": report.distribution})
        seen = recordings.record(context, tracer, _planned(context, report, found, hints), share)
    if SCRIPTS in environment.workers:
        seen = seen.plus(commands.observe(context, found, SCRIPTS, environment.workers[SCRIPTS], hints, share))
    return seen


def _as(program: str, worker: WorkerSpec) -> WorkerSpec:
    return replace(worker, command=[*worker.command[:-1], program])


def _package_survey(context: Context, report: CodeReport, worker: WorkerSpec) -> Survey:
    context.progress("survey", f"reading the exports and manual of {report.distribution}")
    cwd = Path(tempfile.mkdtemp(prefix="r-survey-", dir=context.scratch))
    command = [*sandbox.command_of(context.toolkit, _as("survey", worker)), report.distribution, "survey.json"]
    outcome = sandbox.run(command, sandbox.for_conversion(context, worker, cwd, SURVEY_SECONDS))
    try:
        found = msgspec.json.decode(sandbox.files.read_inside([cwd], "survey.json", MAX_SURVEY_BYTES), type=Survey)
    except (OSError, msgspec.MsgspecError) as error:
        log = telling_lines(outcome.stderr) or str(error)
        message = f"The R package {report.distribution} cannot be loaded."
        hint = 'Name what it lacks in a hints file: conda = ["NAME"].'
        raise StageError(Problem(stage="survey", kind=classify(log), message=message, log=log, hint=hint)) from None
    folder = report.project
    return Survey(symbols=[replace(each, file=each.file and folder + each.file) for each in found.symbols])


def _best_first(report: CodeReport, found: Survey) -> list[Evidence]:
    """The time may not reach every Rd page, so those of the most prominent functions go first."""
    worth: dict[str, float] = defaultdict(float)
    for symbol in found.symbols:
        worth[symbol.file] += 0.1 + report.prominence.get(symbol.target, 0)
    pages = iter(
        sorted((each for each in report.evidence if each.kind == "doctest"), key=lambda page: -worth[page.file])
    )
    return [next(pages) if each.kind == "doctest" else each for each in report.evidence]


def _planned(context: Context, report: CodeReport, found: Survey, hints: Hints) -> list[JsonObject]:
    """The tracer reads Rd pages itself, and is given the code of everything else."""
    hinted = [(kind, name, [(1, code)]) for kind, name, code in recordings.hinted_examples(hints, "r")]
    own = [
        (each.kind, each.file, [] if each.kind == "doctest" else chunks_of(context.toolkit.source, each.file))
        for each in _best_first(report, found)
        if not recordings.is_skipped(each.file, hints)
    ]
    return [
        {"kind": kind, "file": file, "chunks": [{"line": line, "code": code} for line, code in chunks]}
        for kind, file, chunks in hinted + own
    ]
