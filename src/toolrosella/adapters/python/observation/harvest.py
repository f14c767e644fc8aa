"""What the tracer left on disk. It ran beside the repository's code, so none of it is trusted."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from toolrosella.evidence.model import Sample
from toolrosella.packages.failures import advice, classify
from toolrosella.sandbox import files
from toolrosella.text import clean
from toolrosella.toolkit.findings import Problem

MAX_LOG_BYTES = 256 << 20
MAX_EXAMPLE_BYTES = 1 << 30


class _Line(msgspec.Struct):
    sample: Sample | None = None
    problem: Problem | None = None


def files_run(out: Path) -> set[str]:
    try:
        return set(files.read_inside([out], "ran.txt", MAX_LOG_BYTES).decode(errors="replace").splitlines())
    except OSError:
        return set()


def read_findings(out: Path) -> tuple[list[Sample], list[Problem]]:
    lines = list(_lines(out))
    return [line.sample for line in lines if line.sample], [_classified(line.problem) for line in lines if line.problem]


def keep_files(kept: Path, destination: Path) -> None:
    """A receipt whose file is left out fails its replay, and says so."""
    left = MAX_EXAMPLE_BYTES
    for path in files.regular_files(kept / "examples"):
        left -= path.lstat().st_size
        if left < 0:
            return
        copy = destination / path.relative_to(kept)
        copy.parent.mkdir(parents=True, exist_ok=True)
        with suppress(files.FileRefused), files.open_inside([kept], path) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)


def _lines(out: Path) -> Iterator[_Line]:
    decoder = msgspec.json.Decoder(_Line)
    for path in sorted(out.glob("*.jsonl"), key=lambda path: (len(path.name), path.name)):
        with suppress(OSError):
            for line in files.read_inside([out], path, MAX_LOG_BYTES).splitlines():
                # The last line of a process that was killed may be cut short.
                with suppress(msgspec.MsgspecError, UnicodeError, RecursionError):
                    yield decoder.decode(line)


def _classified(problem: Problem) -> Problem:
    kind = classify(problem.message)
    kind = classify(problem.log) if kind == "other" and "Error" not in problem.message[:40] else kind
    return replace(
        problem,
        stage="observe",
        kind=kind,
        message=clean(problem.message, 1000),
        where=clean(problem.where, 300),
        log=clean(problem.log, 2500),
        hint="Allow more time with --budget." if kind == "timeout" else advice(kind),
        language="python",
    )
