"""The authors' own run of each whole script, as the sample that can verify it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import msgspec

from toolrosella.adapters.scripts.study import Script, study_of
from toolrosella.adapters.scripts.whole import Whole
from toolrosella.evidence.model import Observation, Sample
from toolrosella.evidence.recordings import failed_evidence
from toolrosella.evidence.runner import Guest, run_job, with_program
from toolrosella.evidence.schedule import Plan, Wish
from toolrosella.guests.protocol.clock import MOST_STRETCH
from toolrosella.packages.failures import classify
from toolrosella.repository import scan
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.model import Effects, JsonObject, Origin, Step, Witness, WorkerSpec

LEAST_SECONDS = 8.0  # for one script
IMPORT_SECONDS = 60.0
SHOWN_SETTINGS = 4
LONGEST_PIPELINE = 5
_SLOW_TO_IMPORT = ("numpy.random", "random", "matplotlib.pyplot", "pandas", "scipy")


class _ScriptResult(msgspec.Struct):
    id: str
    error: str = ""
    log: str = ""
    timed_out: bool = False
    witness: Witness | None = None
    effects: Effects = msgspec.field(default_factory=Effects)
    seeding: list[Step] = []


@dataclass
class _WholeRun:
    script: Script
    whole: Whole
    patience: float
    after: list[str] = field(default_factory=list)  # the scripts that write what it reads, in their order
    settings: JsonObject = field(default_factory=dict)
    outcome: _ScriptResult | None = None

    @property
    def file(self) -> str:
        return self.script.document.file

    def follow(self, others: list["_WholeRun"]) -> bool:
        """Put before it one of those that wrote a file which it lacks. False if there is none."""
        lacking = self.outcome.error if self.outcome and classify(self.outcome.error) == "missing_data" else ""
        makers = (each for each in others if each.file not in self.after and self.file not in each.after)
        maker = next((each for each in makers if any(name in lacking for name in each.written())), None)
        if maker:
            self.after = list(dict.fromkeys([*self.after, *maker.after, maker.file]))
        return maker is not None

    def written(self) -> list[str]:
        """By the authors' own run, whole and unchanged."""
        if not self.outcome or not self.outcome.witness or self.settings or self.whole.instead:
            return []
        return [name.rpartition("/")[2] for name in self.outcome.witness.files]


def observe(context: Context, plan: Plan) -> Observation:
    """Run each whole script as its authors left it. The calls within it are the tracer's to record."""
    wishes = {symbol.file: wish for symbol, wish in plan.wished("script")}
    if not wishes:
        return Observation()
    scripts = {each.document.file: each for each in study_of(context.toolkit.source, plan.report).scripts}
    runs = [
        _WholeRun(scripts[file], whole, _patience(plan, wish))
        for file, wish in wishes.items()
        if file in scripts and (whole := scripts[file].whole)
    ]
    context.progress("observe", f"running {len(runs)} whole scripts and notebooks")
    seen = Observation()
    for run in _runs_in_order(partial(_run, context, plan.environment.workers["python"], plan.seconds), runs):
        if (outcome := run.outcome) is None:
            continue
        seen.ran.append(run.file)
        seen.sought[run.file] = [run.file]
        if outcome.timed_out:
            outcome.error = f"TimeoutError: it timed out after {run.patience:.0f} s; raise --budget to wait for it"
        if outcome.error:
            seen.problems.append(_problem(run.file, outcome))
        seen.samples.append(_sample(run, outcome))
    return seen


def _patience(plan: Plan, wish: Wish) -> float:
    """It grows with the budget, since nothing shorter than the whole script can stand in for it."""
    return max(plan.seconds / (2 if wish.headline else 6), min(LEAST_SECONDS, plan.seconds))


def _runs_in_order(perform: Callable[[list[_WholeRun]], None], runs: list[_WholeRun]) -> list[_WholeRun]:
    """One that lacks a file which another has written is run again, after that one."""
    perform(runs)
    for _ in range(LONGEST_PIPELINE - 1):
        if waiting := [run for run in runs if run.follow([other for other in runs if other is not run])]:
            perform(waiting)
    return runs


def _run(context: Context, spec: WorkerSpec, seconds: float, runs: list[_WholeRun]) -> None:
    jobs = []
    for number, run in enumerate(runs):
        job: JsonObject = {"id": str(number), "file": run.file, "settings": {}, "after": run.after}
        job["seconds"] = run.patience * (1 + len(run.after))
        lighter = job | {"id": f"{number}-lighter", "settings": run.whole.lighter()}
        jobs.append(job | {"lighter": lighter} if run.whole.lighter() else job)
    tops = {item.top for run in runs for item in scan.imports(run.script.document.code)} | {"numpy", "random"}
    request = {
        "preload": [name for name in _SLOW_TO_IMPORT if name.partition(".")[0] in tops],
        "jobs": jobs,
        "seconds": seconds,
        "cores": context.cores,
    }
    limit = MOST_STRETCH * (seconds + 2 * max(run.patience * (1 + len(run.after)) for run in runs)) + IMPORT_SECONDS
    guest = Guest(with_program(spec, "trace.wholes"), compiles=True, one_thread=True)
    events = run_job(context, guest, request, limit, msgspec.json.Decoder(_ScriptResult)).events
    results = {event.id: event for event in reversed(events)}  # the first of each
    for number, run in enumerate(runs):
        run.outcome = results.get(str(number), run.outcome)
        if run.outcome and run.outcome.timed_out and (shorter := results.get(f"{number}-lighter")):
            run.outcome, run.settings = shorter, run.whole.lighter()


def _sample(run: _WholeRun, outcome: _ScriptResult) -> Sample:
    script, whole, file, settings = run.script, run.whole, run.file, run.settings
    is_theirs = not settings and not whole.instead
    origin = Origin(
        kind="rule" if not is_theirs else "notebook" if script.document.is_notebook else "script", file=file
    )
    if outcome.witness is None:
        return Sample(
            target=file, identity=file, origin=origin, reason=clean(f"Its own run failed: {outcome.error}", 300)
        )
    # The direct run was given no settings, so spelling out the first few also proves that they arrive unchanged.
    plain = (each for each in whole.settings if len(each.values) == 1 and not each.is_file)
    shown = {each.name: each.values[0] for each in plain if type(each.values[0]) in (int, float)}
    call = Step(tool=file, args=dict(list(shown.items())[:SHOWN_SETTINGS]) | settings)
    steps = [*outcome.seeding, *(Step(tool=earlier) for earlier in run.after), call]
    return Sample(
        target=file, identity=file, origin=origin, steps=steps, expected=outcome.witness, effects=outcome.effects
    )


def _problem(file: str, failure: _ScriptResult) -> Problem:
    cell = re.search(r'\.ipynb, cell (\d+)"', failure.log)
    place = f"Cell {cell[1]} of {file}" if cell else file
    return failed_evidence(file, f"{place} failed: {failure.error}", failure.log)
