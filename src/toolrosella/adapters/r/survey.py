"""What an R package exports, and how the repository's scripts start."""

import msgspec
from msgspec.structs import replace

from toolrosella.adapters.r import scripts
from toolrosella.adapters.r.environment import SCRIPTS, WORKER
from toolrosella.evidence.model import Environment, Programs, Survey
from toolrosella.evidence.runner import Guest, run_job, with_program
from toolrosella.packages.failures import classify, telling_lines
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, StageError
from toolrosella.toolkit.model import WorkerSpec

SURVEY_SECONDS = 180.0

_ANSWER = msgspec.json.Decoder(Survey)


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    worker = environment.workers.get(WORKER)
    own = _package_survey(context, report, worker) if worker else Survey()
    found = [scripts.program(context.toolkit.source, file, environment.interpreter) for file in report.entry_points]
    return replace(own, programs=Programs(worker=SCRIPTS, found=found) if found else None)


def _package_survey(context: Context, report: CodeReport, worker: WorkerSpec) -> Survey:
    context.progress("survey", f"reading the exports and manual of {report.distribution}")
    run = run_job(context, Guest(with_program(worker, "survey")), {}, SURVEY_SECONDS, _ANSWER)
    if not run.events:
        log = telling_lines(run.end.stderr) or run.trouble
        message = f"The R package {report.distribution} cannot be loaded."
        hint = 'Name what it lacks in a hints file: conda = ["NAME"].'
        raise StageError(Problem(stage="survey", kind=classify(log), message=message, log=log, hint=hint))
    symbols = run.events[0].symbols
    return Survey(symbols=[replace(each, file=each.file and report.project + each.file) for each in symbols])
