"""A line that is ready to run, both as its words and as the call that should mean the same."""

from dataclasses import dataclass, field

import msgspec
from msgspec import Struct

from toolrosella.adapters.programs.environment import START_SECONDS, direct_guest
from toolrosella.adapters.programs.matching import texts_in
from toolrosella.evidence.model import Sample
from toolrosella.evidence.program import Program, Role
from toolrosella.evidence.runner import run_job
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.model import Effects, JsonObject, Origin, Step, Witness, WorkerSpec


@dataclass(frozen=True)
class CommandLine:
    program: Program
    words: list[str]  # after the program's name
    args: JsonObject

    def as_step(self) -> Step:
        return Step(tool=self.program.target, args=self.args)

    def as_job(self) -> JsonObject:
        placed = [each for each in self.program.arguments if each.role == "placed" and each.name in self.args]
        return {
            "binding": self.program.as_binding(),
            "words": self.words,
            "args": self.args,
            "names": [text for value in self.args.values() for text in texts_in(value) if "\n" not in text],
            "placed": {each.metavar: self.args[each.name] for each in placed},
            "streams": [self._stream("stdin"), self._stream("source") or "", self._stream("sink") or ""],
        }

    def _stream(self, role: Role) -> str | None:
        return self.args.get(self.program.name_of(role))


@dataclass(frozen=True)
class PreparedRun:
    lines: list[CommandLine]  # the last is the call; those before it make its inputs
    origin: Origin
    checks: list[JsonObject] = field(default_factory=list)  # the authors' `grep`, `diff` and `cmp` after it
    context: str = ""


class DirectRun(Struct):
    witness: Witness | None = None
    effects: Effects = msgspec.field(default_factory=Effects)
    written: list[str] = []
    checked: bool = False
    failure: str = ""
    message: str = ""

    @property
    def proves(self) -> bool:
        return self.witness is not None and not self.witness.void


def run_trial(context: Context, spec: WorkerSpec, trial: PreparedRun, seconds: float) -> DirectRun:
    job: JsonObject = {"lines": [line.as_job() for line in trial.lines], "checks": trial.checks, "seconds": seconds}
    # The authors' own arguments show that a program is meant to finish.
    job["may_wait"] = context.network or bool(context.hosts) or (trial.origin.line > 0 and bool(trial.lines[-1].args))
    run = run_job(context, direct_guest(spec), job, seconds + START_SECONDS, msgspec.json.Decoder(DirectRun))
    return run.events[0] if run.events else DirectRun(failure="Stopped", message=run.trouble)


def as_sample(trial: PreparedRun, outcome: DirectRun, worker: str) -> Sample:
    target = trial.lines[-1].program.target
    return Sample(
        target=target,
        identity=f"{worker}:{target}",
        origin=trial.origin,
        steps=[line.as_step() for line in trial.lines] if outcome.witness else [],
        expected=outcome.witness,
        checked=outcome.checked,
        context=trial.context,
        effects=outcome.effects,
    )
