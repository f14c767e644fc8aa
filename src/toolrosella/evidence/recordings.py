"""Running evidence under a tracer that is not written in Python, and reading what it recorded.

The tracer is given the path of a JSON plan: `evidence` (objects with at least `file` and `kind`), `source`, `output`
and `seconds_each`. It keeps input files as `examples/HASH/NAME` under `output`, and adds lines to `events.jsonl` there.
"""

import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

import msgspec

from toolrosella import sandbox
from toolrosella.evidence.model import Observation, Sample
from toolrosella.packages.failures import advice, classify, telling_lines
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import EvidenceKind, JsonObject, WorkerSpec
from toolrosella.toolkit.store import remove_tree

MAX_EVENT_BYTES = 256 << 20
MAX_LANES = 4
FILES_FOR_A_LANE = 12  # fewer are not worth starting another tracer
SECONDS_EACH = (5.0, 20.0)  # the least and the most for one file
_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,})[ \t]*([^\n`]*)\n(.*?)^[ \t]*\1[ \t]*$", re.MULTILINE | re.DOTALL)


class _Event(msgspec.Struct):
    began: str = ""  # a file
    failed: str = ""  # a file, with `message`
    message: str = ""
    sample: Sample | None = None
    key: str = ""  # the sample's
    checked: str = ""  # the key of a sample whose result a passing test has checked


@dataclass(frozen=True)
class Tracer:
    spec: WorkerSpec  # the plan's path is added to its command
    plan: JsonObject  # what it needs beyond the common keys
    lanes: int = MAX_LANES  # how many may run at once
    start_seconds: float = 2.0  # allowed beyond the budget, for it to load or compile


def fenced_blocks(text: str) -> Iterator[tuple[str, int, str]]:
    """The label, first line and code of each fenced block of a Markdown text."""
    for block in _FENCED.finditer(text):
        yield block[2].strip(), text.count("\n", 0, block.start(3)) + 1, block[3]


def is_skipped(file: str, hints: Hints) -> bool:
    return any(fnmatch(file, pattern) for pattern in hints.skip)


def hinted_examples(hints: Hints, language: str) -> Iterator[tuple[EvidenceKind, str, str]]:
    """The kind, name and code of each example that the hints give in this language."""
    for example in hints.examples:
        if example.language.lower() == language:
            yield "hint" if example.by == "user" else example.by, example.file_name, example.code


def record(context: Context, tracer: Tracer, evidence: list[JsonObject], seconds: float) -> Observation:
    """Run the evidence in the order given, for as long as the time lasts."""
    lanes = max(min(context.cores, tracer.lanes, len(evidence) // FILES_FOR_A_LANE), 1)
    each = min(max(seconds / 6, SECONDS_EACH[0]), SECONDS_EACH[1])
    tracer = replace(tracer, plan=tracer.plan | {"source": str(context.toolkit.source), "seconds_each": each})
    deadline = min(time.monotonic() + seconds + tracer.start_seconds, context.deadline)
    context.progress("observe", f"running {len(evidence)} examples and tests")
    with ThreadPoolExecutor(lanes) as pool:
        runs = pool.map(lambda lane: _run_lane(context, tracer, evidence[lane::lanes], deadline), range(lanes))
        events = [event for run in runs for event in run]
    checked = {event.checked for event in events if event.checked}
    ran = dict.fromkeys(event.began for event in events if event.began)
    return Observation(
        samples=[msgspec.structs.replace(e.sample, checked=e.key in checked) for e in events if e.sample],
        problems=_problems(events, tracer.spec.language),
        ran=list(ran),
        not_reached=[each["file"] for each in evidence if each["file"] not in ran],
    )


def _run_lane(context: Context, tracer: Tracer, evidence: list[JsonObject], deadline: float) -> list[_Event]:
    """A file that ends the tracer costs only itself: another is started for the rest."""
    events: list[_Event] = []
    while evidence and (left := deadline - time.monotonic()) > 1:
        new, outcome = _run_tracer(context, tracer, evidence, left)
        began = [event.began for event in new if event.began]
        events += new
        if outcome.code and outcome.stopped != "seconds":
            why = f"the {outcome.stopped} limit" if outcome.stopped else f"status {outcome.code}"
            message = f"It ended with {why}.\n{telling_lines(outcome.stderr, 6)}"
            events.append(_Event(failed=began[-1] if began else evidence[0]["file"], message=message))
        rest = [each for each in evidence if each["file"] not in began]
        evidence = rest if len(rest) < len(evidence) else []
    return events


def _run_tracer(
    context: Context, tracer: Tracer, evidence: list[JsonObject], seconds: float
) -> tuple[list[_Event], sandbox.Completed]:
    folder = Path(tempfile.mkdtemp(prefix="trace-", dir=context.scratch))
    output, cwd, plan = folder / "output", folder / "work", folder / "plan.json"
    try:
        output.mkdir()
        cwd.mkdir()
        write_json(plan, tracer.plan | {"output": str(output), "evidence": evidence})
        confinement = sandbox.for_conversion(context, tracer.spec, cwd, seconds, read=(plan,), write=(output,))
        outcome = sandbox.run([*sandbox.command_of(context.toolkit, tracer.spec), plan], confinement)
        _keep_inputs(output, context.toolkit.files)
        return _read_events(output), outcome
    finally:
        remove_tree(folder)


def _read_events(output: Path) -> list[_Event]:
    events = []
    with suppress(OSError), sandbox.files.open_inside([output], "events.jsonl") as file:
        for line in file.read(MAX_EVENT_BYTES).splitlines():
            # A tracer that is stopped may leave half a line.
            with suppress(msgspec.MsgspecError, UnicodeError, RecursionError):
                events.append(msgspec.json.decode(line, type=_Event))
    return events


def _keep_inputs(output: Path, files: Path) -> None:
    for path in sandbox.files.regular_files(output / "examples"):
        kept = files / path.relative_to(output)
        kept.parent.mkdir(parents=True, exist_ok=True)
        with sandbox.files.open_inside([output], path) as source, kept.open("wb") as copy:
            shutil.copyfileobj(source, copy)


def _problems(events: list[_Event], language: str) -> list[Problem]:
    failures = [event for event in events if event.failed]
    counts = Counter(event.message for event in failures)
    first_places = {event.message: event.failed for event in reversed(failures)}
    return [
        Problem(
            stage="observe",
            kind=(kind := classify(message)),
            message=clean(message.partition("\n")[0], 300),
            where=clean(first_places[message], 200),
            log=clean(message, 1500),
            hint=advice(kind) if kind in ("needs_network", "missing_data", "resources") else "",
            language=language,
            count=count,
        )
        for message, count in counts.most_common()
    ]
