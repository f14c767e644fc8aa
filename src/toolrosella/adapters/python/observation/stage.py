"""The observe stage for Python's functions, classes and methods."""

import sys
import tempfile
from pathlib import Path

import msgspec

from toolrosella import sandbox
from toolrosella.adapters.python.observation import harvest
from toolrosella.adapters.python.observation.plan import copy_source, evidence_to_run, make_plan
from toolrosella.cores import ONE_THREAD
from toolrosella.evidence.model import Environment, Observation, Survey
from toolrosella.packages.failures import classify, telling_lines
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import WorkerSpec
from toolrosella.toolkit.store import remove_tree

IMPORT_SECONDS = 120  # beside the budget, for loading the library


def observe(
    context: Context, report: CodeReport, environment: Environment, survey: Survey, hints: Hints, seconds: float
) -> Observation:
    symbols = [each for each in survey.symbols if each.kind not in ("command", "script") and not each.load_error]
    evidence = evidence_to_run(context.toolkit.source, report, hints)
    if not symbols or not evidence:
        return Observation()
    folder = Path(tempfile.mkdtemp(prefix="observe-", dir=context.scratch)).resolve()
    try:
        copy_source(context.toolkit.source, folder / "source")
        (out := folder / "out").mkdir()
        plan = make_plan(context, report, environment, symbols)
        plan |= {"evidence": evidence, "seconds": seconds, "source": str(folder / "source"), "out": str(out)}
        (folder / "plan.json").write_bytes(msgspec.json.encode(plan))
        outcome = _trace(context, environment.workers["python"], folder, seconds)
        samples, problems = harvest.read_findings(out)
        harvest.keep_files(out / "files", context.toolkit.files)
        ran = harvest.files_run(out)
    finally:
        remove_tree(folder)
    if plan["verbose"]:
        print(outcome.stdout, outcome.stderr, file=sys.stderr)
    return Observation(
        samples=samples,
        problems=problems + _trouble(outcome),
        ran=[each["file"] for each in evidence if each["file"] in ran],
        not_reached=[each["file"] for each in evidence if each["file"] not in ran],
    )


def _trace(context: Context, spec: WorkerSpec, folder: Path, seconds: float) -> sandbox.Completed:
    (bytecode := context.toolkit.folder / "bytecode").mkdir(exist_ok=True)
    command = [*sandbox.command_of(context.toolkit, spec)[:-1], "trace", str(folder / "plan.json")]
    confinement = sandbox.for_conversion(
        context, spec, folder, 8 * seconds + IMPORT_SECONDS, write=[bytecode], env=ONE_THREAD
    )
    return sandbox.run(command, confinement)


def _trouble(outcome: sandbox.Completed) -> list[Problem]:
    if outcome.code == 0:
        return []
    cause = f"at its limit of {outcome.stopped}" if outcome.stopped else f"with status {outcome.code}"
    kind = "resources" if outcome.stopped == "memory" else classify(outcome.stderr)
    message = f"The run of the examples ended early, {cause}."
    return [Problem(stage="observe", kind=kind, message=message, log=telling_lines(outcome.stderr), language="python")]
