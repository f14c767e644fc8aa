"""Run evidence under a language's tracer, and read what it recorded."""

from collections import Counter

import msgspec
from msgspec.structs import replace

from toolrosella.evidence.model import Observation, Sample, best_fates
from toolrosella.evidence.runner import Guest, run_job
from toolrosella.evidence.schedule import Budget, in_parallel
from toolrosella.packages.failures import advice, classify, telling_lines
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Fate, Problem
from toolrosella.toolkit.model import JsonObject

MAX_LANES = 4
FILES_FOR_A_LANE = 12  # fewer are not worth starting another tracer
SECONDS_EACH = (5.0, 30.0)  # the least and the most for one file
_IN_ANY_LANGUAGE = ("needs_network", "needs_gpu", "needs_device", "missing_data", "resources", "system_library")


class TraceEvent(msgspec.Struct):
    began: str = ""  # a file
    aims: list[str] = []  # the tools that it runs for, if not all
    failed: str = ""  # a file, with `message` and perhaps `log`
    message: str = ""
    log: str = ""
    sample: Sample | None = None
    key: str = ""  # the sample's
    checked: str = ""  # the key of a sample whose result a passing test has checked
    statements: str = ""  # a file, with the first `lines` of some and their `fate`
    lines: list[int] = []
    fate: Fate = "skipped"


EVENTS = msgspec.json.Decoder(TraceEvent)


def record(
    context: Context,
    tracer: Guest,
    job: JsonObject,
    evidence: list[JsonObject],
    seconds: float,
    *,
    lanes: int = MAX_LANES,
    start_seconds: float = 2.0,
) -> Observation:
    """For a tracer that runs its evidence in order. `start_seconds` are allowed on top, for it to load or compile."""
    lanes = max(min(context.cores, lanes, len(evidence) // FILES_FOR_A_LANE), 1)
    job = job | {"seconds_each": min(max(seconds / 3, SECONDS_EACH[0]), SECONDS_EACH[1])}
    budget = Budget(context, seconds + start_seconds)
    context.progress("observe", f"running {len(evidence)} examples and tests")
    shares = [evidence[lane::lanes] for lane in range(lanes)]
    runs = in_parallel(lanes, lambda share: _run_lane(context, tracer, job, share, budget), shares)
    return observation_of([event for run in runs for event in run])


def observation_of(events: list[TraceEvent]) -> Observation:
    checked = {event.checked for event in events if event.checked}
    ran = {file: place for place, file in enumerate(dict.fromkeys(event.began for event in events if event.began))}
    samples = [replace(e.sample, checked=e.sample.checked or e.key in checked) for e in events if e.sample]
    failures = Counter((event.failed, event.message, event.log) for event in events if event.failed)
    sought: dict[str, list[str]] = {}
    for event in events:
        for aim in event.aims:
            sought.setdefault(aim, []).append(event.began)
    return Observation(
        # Files that ran side by side wrote in turns.
        samples=sorted(samples, key=lambda sample: ran.get(sample.origin.file, len(ran))),
        problems=[replace(failed_evidence(*failure), count=count) for failure, count in failures.items()],
        ran=list(ran),
        run_whole=list(dict.fromkeys(event.began for event in events if event.began and not event.aims)),
        sought=sought,
        statements=best_fates({e.statements: dict.fromkeys(e.lines, e.fate)} for e in events if e.statements),
    )


def failed_evidence(file: str, message: str, log: str = "") -> Problem:
    """Without a `log`, the message's first line says what happened and the rest says more."""
    kind = classify(message)
    kind = classify(log) if kind == "other" and "Error" not in message[:40] else kind
    return Problem(
        stage="observe",
        kind=kind,
        message=clean(message if log else message.partition("\n")[0], 1000),
        where=clean(file, 300),
        log=clean(log or message, 2500),
        hint="`toolrosella prove NAME TOOL` waits longer for the examples of one tool."
        if kind == "timeout"
        else advice(kind)
        if kind in _IN_ANY_LANGUAGE
        else "",
    )


def _run_lane(
    context: Context, tracer: Guest, job: JsonObject, evidence: list[JsonObject], budget: Budget
) -> list[TraceEvent]:
    """A file that ends the tracer costs only itself: another is started for the rest."""
    events: list[TraceEvent] = []
    while evidence and (left := budget.left()) > 1:
        run = run_job(context, tracer, job | {"evidence": evidence}, left, EVENTS)
        began = [event.began for event in run.events if event.began]
        events += run.events
        if run.end.code and run.end.stopped != "seconds":
            why = f"the {run.end.stopped} limit" if run.end.stopped else f"status {run.end.code}"
            message = f"It ended with {why}.\n{telling_lines(run.end.stderr, 6)}"
            events.append(TraceEvent(failed=began[-1] if began else evidence[0]["file"], message=message))
        rest = [each for each in evidence if each["file"] not in began]
        evidence = rest if len(rest) < len(evidence) else []
    return events
