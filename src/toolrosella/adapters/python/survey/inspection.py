"""Running the guest's survey, again after each module that brings it down."""

import time
from dataclasses import dataclass

from toolrosella import sandbox
from toolrosella.adapters.python.survey.findings import LINES, Failed, Inventory
from toolrosella.evidence.runner import Guest, run_job, with_program
from toolrosella.repository import roles
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.model import WorkerSpec

MAX_RESTARTS = 8
_IMPORTED_LAST = frozenset({"scripts", "gui", "apps", "app", "testing"})  # modules that are slow, and offer no tools


@dataclass(frozen=True)
class Allowance:
    seconds: float = 10  # of processor time, for all imports but those of the packages themselves
    patience: float = 60  # for one module
    first_patience: float = 240  # for a package itself, with everything that it loads


def inspect_library(context: Context, report: CodeReport, spec: WorkerSpec, allowance: Allowance) -> Inventory:
    packages = list(spec.config.get("packages") or report.packages)
    modules = modules_to_import(report, packages)
    essential = [] if report.is_loose else packages
    findings = Inventory()
    for _ in range(MAX_RESTARTS):
        # A restart loads the packages again first, so that their cost is not put down to another module.
        loaded = set(essential) - {failure.module for failure in findings.failed}
        done = ({begun.module for begun in findings.begun} | set(findings.left)) - loaded
        request = vars(allowance) | {
            "seconds": allowance.seconds - max((begun.spent for begun in findings.begun), default=0),
            "packages": packages,
            "essential": essential,
            "modules": [name for name in modules if name not in done],
            "skip": [*done, *(module.name for module in report.modules)],
            "broken": [failure.module for failure in findings.failed],
            "paths": list(report.uses),
        }
        before = len(findings.begun)
        run = run_job(context, Guest(with_program(spec, "survey"), compiles=True), request, None, LINES)
        for line in run.events:
            findings.add(line)
        culprit = findings.begun[-1].module if len(findings.begun) > before else None
        if findings.ended or culprit == "":
            break
        findings.failed.append(Failed(module=culprit or "", message=_cause(run.end), log=run.end.stderr[-2000:]))
        if culprit is None or time.monotonic() >= context.deadline:
            break
    return findings


def modules_to_import(report: CodeReport, packages: list[str]) -> list[str]:
    """The packages, then the modules that the authors' examples use, then the others from the top down."""
    use: dict[str, float] = {}
    for path, count in report.uses.items():
        module = path
        while module := module.rpartition(".")[0]:
            use[module] = use.get(module, 0) + count + 5 * report.prominence.get(path, 0)
    kinds = {module.name: module.role for module in report.modules}
    names = dict.fromkeys([*packages, *(name for name in kinds if name.partition(".")[0] in packages)])
    public = [name for name in names if kinds.get(name) != "script" and "._" not in name]
    return sorted(
        public,
        key=lambda name: ("." in name, -use.get(name, 0), _is_aside(name), name.count(".")),
    )


def _is_aside(module: str) -> bool:
    parts = module.split(".")
    return not roles.is_library_place("/".join([*parts, ""])) or not _IMPORTED_LAST.isdisjoint(parts)


def _cause(outcome: sandbox.Completed) -> str:
    if outcome.stopped == "seconds" or "Timeout (" in outcome.stderr:
        return "TimeoutError: the import timed out"
    if outcome.stopped:
        return f"{'MemoryError' if outcome.stopped == 'memory' else 'OSError'}: stopped at its {outcome.stopped} limit"
    return f"SystemExit: the interpreter ended with status {outcome.code} during the import"
