"""The observe stage for Python's functions, classes and methods."""

import sys
import tempfile
from pathlib import Path

import msgspec

from toolrosella import sandbox
from toolrosella.environments.failures import classify, telling_lines
from toolrosella.languages.python.observation import harvest
from toolrosella.languages.python.observation.plan import copy_source, evidence_to_run, make_plan
from toolrosella.toolkit.findings import CodeReport, Environment, Observation, Problem, Sample, Survey, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import WorkerSpec
from toolrosella.toolkit.site import ONE_THREAD, Site
from toolrosella.toolkit.store import remove_tree

IMPORT_SECONDS = 120  # beside the budget, for loading the library
_TEST_TOOLS = ("pytest", "_pytest", "pluggy", "hypothesis", "unittest", "doctest", "mock", "IPython")


def observe(
    site: Site, report: CodeReport, environment: Environment, survey: Survey, hints: Hints, seconds: float
) -> Observation:
    symbols = [each for each in survey.symbols if each.kind not in ("command", "script") and not each.load_error]
    evidence = evidence_to_run(report, hints)
    if not symbols or not evidence:
        return Observation()
    folder = Path(tempfile.mkdtemp(prefix="observe-", dir=site.scratch)).resolve()
    try:
        copy_source(site.toolkit.source, folder / "source")
        (out := folder / "out").mkdir()
        plan = make_plan(site, report, environment, symbols)
        plan |= {"evidence": evidence, "seconds": seconds, "source": str(folder / "source"), "out": str(out)}
        (folder / "plan.json").write_bytes(msgspec.json.encode(plan))
        outcome = _trace(site, environment.workers["python"], folder, seconds)
        samples, problems = harvest.read_findings(out)
        harvest.keep_files(out / "files", site.toolkit.files)
        state = harvest.read_state(out)
    finally:
        remove_tree(folder)
    if plan["verbose"]:
        print(outcome.stdout, outcome.stderr, file=sys.stderr)
    ran = set(state.ran)
    return Observation(
        samples=samples,
        problems=problems + _trouble(outcome),
        ran=[each["file"] for each in evidence if each["file"] in ran],
        not_reached=[each["file"] for each in evidence if each["file"] not in ran],
        config={"python": {"preload": _to_preload(report, state, symbols, samples)}},
    )


def _trace(site: Site, spec: WorkerSpec, folder: Path, seconds: float) -> sandbox.Outcome:
    (bytecode := site.toolkit.folder / "bytecode").mkdir(exist_ok=True)
    command = [*sandbox.command_of(site.toolkit, spec)[:-1], "trace", str(folder / "plan.json")]
    confinement = sandbox.for_site(site, spec, folder, 3 * seconds + IMPORT_SECONDS, write=[bytecode], env=ONE_THREAD)
    return sandbox.run(command, confinement)


def _trouble(outcome: sandbox.Outcome) -> list[Problem]:
    if outcome.code == 0:
        return []
    cause = f"at its limit of {outcome.stopped}" if outcome.stopped else f"with status {outcome.code}"
    kind = "resources" if outcome.stopped == "memory" else classify(outcome.stderr)
    message = f"The run of the examples ended early, {cause}."
    return [Problem(stage="observe", kind=kind, message=message, log=telling_lines(outcome.stderr), language="python")]


def _to_preload(report: CodeReport, state: harvest.State, symbols: list[Symbol], samples: list[Sample]) -> list[str]:
    """Each replay is a fork, and would otherwise import these anew."""
    sampled = {sample.identity for sample in samples if sample.steps}
    files = {symbol.file for symbol in symbols if symbol.identity in sampled}
    own = [module.name for module in report.modules if module.file in files and module.role in ("package", "library")]
    shared = [name for name in state.preloaded if not name.startswith(_TEST_TOOLS)]
    return list(dict.fromkeys([*own, *shared]))
