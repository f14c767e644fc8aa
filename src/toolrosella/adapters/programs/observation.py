"""Run the command lines that a repository shows, and made-up ones where it shows none."""

import threading
import time
from collections import Counter, defaultdict
from functools import partial

from msgspec.structs import replace

from toolrosella.adapters.programs.authors import ShownLine, lines_shown
from toolrosella.adapters.programs.guessing import Proven, guesses, own_run
from toolrosella.adapters.programs.lines import CommandFile, find_scripts, hinted_scripts, names_of
from toolrosella.adapters.programs.trials import DirectRun, PreparedRun, as_sample, run_trial
from toolrosella.evidence.made_up.files import InputFiles
from toolrosella.evidence.model import Observation, Sample, Survey
from toolrosella.evidence.program import Program
from toolrosella.evidence.recordings import failed_evidence
from toolrosella.evidence.schedule import Budget, Plan, in_parallel
from toolrosella.guests.protocol.clock import busyness
from toolrosella.repository.files import RepositoryFiles
from toolrosella.text import clean, worded_lines
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.model import NOT_THE_AUTHORS, WorkerSpec

MAX_SAMPLES, MAX_SLOW_SAMPLES = 5, 2  # that prove something, for one tool
SLOW_SECONDS = 1.0
MAX_LINES = 16  # tried for one tool
EXTRA_SECONDS = 4.0  # for a line of a tool that has worked already
GUESS_SECONDS = 8.0
MAX_WASTED_SECONDS = 15.0  # on guesses since the last one that worked
MIN_SECONDS = 0.5


def observe(context: Context, plan: Plan) -> Observation:
    if plan.survey.programs is None or not (programs := runnable(plan.survey)):
        return Observation()
    worker = plan.survey.programs.worker
    headline = {symbol.target for symbol, wish in plan.wished("command") if wish.headline}
    observer = partial(_Observer, context, worker, plan.environment.workers[worker], plan.seconds, headline)
    taught = observer().follow(programs, hinted_scripts(plan.hints))
    wished = {symbol.target for symbol, _ in plan.wished("command")}
    return taught.plus(observer().explore(programs, wished, plan.hints.skip)) if wished else taught


def runnable(survey: Survey) -> list[Program]:
    """In the order of their symbols."""
    programs = {each.target: each for each in survey.programs.found} if survey.programs else {}
    return [programs[each.target] for each in survey.symbols if each.kind == "command" and not each.load_error]


class _Observer:
    def __init__(self, context: Context, worker: str, spec: WorkerSpec, seconds: float, headline: set[str]) -> None:
        self._context, self._worker, self._spec = context, worker, spec
        self._budget = Budget(context, seconds)
        self._headline, self._doubled = headline, Budget(context, 2 * seconds)
        self._longest = max(seconds / 3, 15.0)
        self._inputs = InputFiles(RepositoryFiles(context.toolkit.source), context.toolkit.files)
        self._lock = threading.Lock()
        self._found = Observation()
        self._proven: list[Proven] = []
        self._proofs: Counter[str] = Counter()
        self._slow_proofs: Counter[str] = Counter()  # of which few are ever replayed
        self._wasted = 0.0
        self._guessed: list[PreparedRun] = []
        self._unusable: list[ShownLine] = []
        self._too_slow: set[str] = set()
        self._cut_short: set[str] = set()  # those with a line that the time did not reach

    def follow(self, programs: list[Program], scripts: list[CommandFile]) -> Observation:
        in_parallel(
            self._context.cores,
            self._try_shown,
            [line for each in scripts for line in lines_shown(each, programs, self._inputs)],
        )
        return self._observation()

    def explore(self, every: list[Program], wished: set[str], skip: list[str]) -> Observation:
        programs = [program for program in every if program.target in wished]
        scripts = find_scripts(self._inputs.repository, names_of(programs), skip)
        shown = [line for script in scripts for line in lines_shown(script, every, self._inputs)]
        turns = _in_turns([line for program in programs for line in shown if line.program.target == program.target])
        later = [line for turn in turns[2:] for line in turn]
        waiting = {line.program.target for line in later if line.trials}
        waiting |= {program.target for program in programs if program.example}
        own_runs = [(program, own_run(program, self._inputs)) for program in programs]
        # Every tool gets its first line before any gets a second, and a guess before the others get a third.
        in_parallel(self._context.cores, self._try_shown, (line for turn in turns[:2] for line in turn))
        in_parallel(
            self._context.cores, self._guess, [program for program in programs if program.target not in waiting]
        )
        in_parallel(
            self._context.cores,
            self._try_shown,
            [ShownLine(program, trial.origin, [trial]) for program, trial in own_runs if trial],
        )
        in_parallel(self._context.cores, self._try_shown, later)
        # Again for those that failed, since the files that have worked since are likelier to suit.
        in_parallel(
            self._context.cores, self._guess, sorted(programs, key=lambda program: program.target not in waiting)
        )
        done = wished - (self._cut_short - set(+self._proofs))
        return replace(self._observation(), sought={f"{self._worker}:{target}": [target] for target in done})

    def _observation(self) -> Observation:
        found, ran = self._found, set(self._found.ran)
        samples = sorted(found.samples, key=lambda sample: (sample.target, sample.origin.file, sample.origin.line))
        samples += [self._explained(line) for line in self._unusable if not self._proofs[line.program.target]]
        return Observation(samples=samples, problems=found.problems, ran=sorted(ran))

    def _try_shown(self, shown: ShownLine) -> None:
        target, is_hint = shown.program.target, shown.origin.kind in NOT_THE_AUTHORS
        is_slow = self._slow_proofs[target] >= MAX_SLOW_SAMPLES and not any(trial.checks for trial in shown.trials)
        if (is_slow or self._proofs[target] >= MAX_SAMPLES) and not is_hint:
            return
        if not shown.trials and not is_hint:
            self._unusable.append(shown)
            return
        if not shown.trials:
            message = clean(f"{shown.origin.file} cannot be run: {shown.reason}.", 300)
            self._found.problems.append(Problem(stage="observe", message=message, where=shown.origin.file))
            return
        seconds = EXTRA_SECONDS if self._proofs[target] and not is_hint else self._longest
        if not (tried := self._first_to_work(shown.trials, seconds)):
            self._cut_short.add(target)
            return
        self._found.ran.append(shown.origin.file)
        trial, outcome = tried
        self._record(trial, outcome)
        if outcome.failure and (is_hint or trial.origin.kind != "rule"):
            where = f"{shown.origin.file}:{shown.origin.line}"
            message = f"{target} failed as {where} runs it."
            self._found.problems.append(failed_evidence(shown.origin.file, message, outcome.message))

    def _guess(self, program: Program) -> None:
        if self._proofs[program.target] or program.target in self._too_slow or self._budget.left() < MIN_SECONDS:
            return
        if self._wasted > MAX_WASTED_SECONDS:
            return
        start = time.monotonic()
        with self._lock:
            trials = [each for each in guesses(program, self._inputs, self._proven) if each not in self._guessed]
            self._guessed += trials
        if tried := self._first_to_work(trials, GUESS_SECONDS):
            trial, outcome = tried
            self._wasted = 0.0 if outcome.proves else self._wasted + time.monotonic() - start
            if outcome.proves:
                self._record(trial, outcome)
            else:
                why = _shortened(outcome.message) or (outcome.witness.void if outcome.witness else "")
                self._unusable.append(ShownLine(program, trial.origin, [], f"with made-up inputs, {why}"))

    def _first_to_work(self, trials: list[PreparedRun], seconds: float) -> tuple[PreparedRun, DirectRun] | None:
        """Or else the first that was tried."""
        first = None
        for trial in trials:
            target = trial.lines[-1].program.target
            is_needed = target in self._headline and not self._proofs[target] and trial.origin.kind != "rule"
            if (left := (self._doubled if is_needed else self._budget).left()) < MIN_SECONDS:
                break
            self._context.progress("observe", f"running {target}")
            outcome = run_trial(self._context, self._spec, trial, min(seconds * busyness(), left))
            if outcome.proves:
                return trial, outcome
            first = first or (trial, outcome)
            if outcome.failure in ("Timeout", "Stopped"):
                self._too_slow.add(target)
                break
        return first

    def _record(self, trial: PreparedRun, outcome: DirectRun) -> None:
        sample = replace(as_sample(trial, outcome, self._worker), reason=clean(_shortened(outcome.message), 400))
        with self._lock:
            self._found.samples.append(sample)
            if outcome.proves:
                self._proofs[sample.target] += 1
                self._slow_proofs[sample.target] += outcome.effects.seconds > SLOW_SECONDS
                self._proven.append(Proven(trial.lines, outcome.written))

    def _explained(self, shown: ShownLine) -> Sample:
        target, reason = shown.program.target, clean(shown.reason, 300)
        return Sample(target=target, identity=f"{self._worker}:{target}", origin=shown.origin, reason=reason)


def _in_turns(shown: list[ShownLine]) -> list[list[ShownLine]]:
    """Each tool's first line, then each one's second, and so on. The authors' own inputs come before stand-ins."""
    by_target: dict[str, list[ShownLine]] = defaultdict(list)
    for line in sorted(shown, key=_rank):
        own = by_target[line.program.target]
        calls = [trial.lines for trial in line.trials]
        if len(own) < MAX_LINES and all(calls != [trial.lines for trial in other.trials] for other in own):
            own.append(line)
    depth = max(map(len, by_target.values()), default=0)
    return [[own[turn] for own in by_target.values() if turn < len(own)] for turn in range(depth)]


def _rank(line: ShownLine) -> tuple[bool, bool]:
    needs_stand_ins = any(trial.origin.kind == "rule" for trial in line.trials)
    return not line.trials, needs_stand_ins


def _shortened(message: str) -> str:
    """Its first line says what happened, and its last usually says why."""
    lines = worded_lines(message)
    return " ".join(dict.fromkeys(lines[:1] + lines[-1:]))
