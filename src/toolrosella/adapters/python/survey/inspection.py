"""Running the guest's survey, again after each module that brings it down."""

import json
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from toolrosella import sandbox
from toolrosella.adapters.python.survey.findings import Failed, Findings
from toolrosella.sandbox.files import read_inside
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.model import JsonObject, WorkerSpec

MAX_FINDINGS_BYTES = 256 << 20
MAX_RESTARTS = 8
_LAST = ("examples", "example", "benchmarks", "scripts", "gui", "apps", "app", "demos", "testing", "extern", "external")


@dataclass(frozen=True)
class Allowance:
    seconds: float = 10  # of processor time, for all imports but those of the packages themselves
    patience: float = 60  # for one module
    first_patience: float = 240  # for a package itself, with everything that it loads


def inspect_library(context: Context, report: CodeReport, spec: WorkerSpec, allowance: Allowance) -> Findings:
    packages = list(spec.config.get("packages") or report.packages)
    modules = modules_to_import(report, packages)
    essential = [] if report.is_loose else packages
    findings = Findings()
    for _ in range(MAX_RESTARTS):
        # A restart loads the packages again first, so that their cost is not put down to another module.
        loaded = set(essential) - {failure.module for failure in findings.failed}
        done = ({begun.module for begun in findings.begun} | set(findings.left)) - loaded
        request = vars(allowance) | {
            "seconds": allowance.seconds - max((begun.spent for begun in findings.begun), default=0),
            "config": spec.config,
            "toolkit": str(context.toolkit.folder),
            "packages": packages,
            "essential": essential,
            "modules": [name for name in modules if name not in done],
            "skip": [*done, *(module.name for module in report.modules)],
            "broken": [failure.module for failure in findings.failed],
            "paths": list(report.uses),
        }
        before = len(findings.begun)
        outcome = _run(context, spec, request, findings)
        culprit = findings.begun[-1].module if len(findings.begun) > before else None
        if findings.ended or culprit == "":
            break
        findings.failed.append(Failed(module=culprit or "", message=_cause(outcome), log=outcome.stderr[-2000:]))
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
    roles = {module.name: module.role for module in report.modules}
    names = dict.fromkeys([*packages, *(name for name in roles if name.partition(".")[0] in packages)])
    public = [name for name in names if roles.get(name) != "script" and "._" not in name]
    return sorted(
        public,
        key=lambda name: ("." in name, -use.get(name, 0), any(p in _LAST for p in name.split(".")), name.count(".")),
    )


def _run(context: Context, spec: WorkerSpec, request: JsonObject, findings: Findings) -> sandbox.Completed:
    bytecode = context.toolkit.folder / "bytecode"
    bytecode.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="survey-", dir=context.scratch))
    (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
    (folder / "findings.jsonl").touch()
    program = [context.toolkit.expand(word) for word in spec.command[:-1]]
    command = [*program, "survey", str(folder / "request.json"), str(folder / "findings.jsonl")]
    outcome = sandbox.run(command, sandbox.for_conversion(context, spec, folder, None, write=[bytecode]))
    findings.read(read_inside([folder], "findings.jsonl", MAX_FINDINGS_BYTES))
    return outcome


def _cause(outcome: sandbox.Completed) -> str:
    if outcome.stopped == "seconds" or "Timeout (" in outcome.stderr:
        return "TimeoutError: the import timed out"
    if outcome.stopped:
        return f"{'MemoryError' if outcome.stopped == 'memory' else 'OSError'}: stopped at its {outcome.stopped} limit"
    return f"SystemExit: the interpreter ended with status {outcome.code} during the import"
