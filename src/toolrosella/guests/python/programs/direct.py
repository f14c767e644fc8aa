"""Run programs during a conversion: to ask for their help, or as their authors typed them."""

import os
import re
import time
from contextlib import ExitStack, suppress
from typing import Any, Dict, List

from ...protocol.command_line import Order, expand, promised_by
from ...protocol.failure import Failure
from ..jobs import Events, read_job
from . import running, writable
from .effects import effects_of
from .source_copy import SourceCopy
from .workspace import ProgramRun, Workspace

Json = Dict[str, Any]

MAX_HELP_BYTES = 200_000
LINKED_BYTES = 8 << 20
CHECK_SECONDS = 5.0

_WAYS_TO_ASK: List[List[str]] = [["--help"], ["-h"], [], ["-help"]]
_HELP = re.compile(r"^\s*(?:usage|syntax|synopsis)\b.*\n\s+-+\w|^\s*commands?:", re.I | re.M | re.S)


def ask_for_help(job: Json, binding: Json) -> Json:
    """What the program says when asked in each usual way, until one of them works."""
    source = os.path.join(job["toolkit"], binding.get("tree", "source"))
    command = [expand(word, job["toolkit"], source) for word in binding["command"]] + binding.get("words", [])
    texts, stdout = [], writable.PRIVATE + "help"
    for words in _WAYS_TO_ASK:
        with ExitStack() as stack:
            try:
                end = running.run(
                    command + words, os.getcwd(), _terminal(stack), stdout, job["seconds"], may_wait=False
                )
            except Failure as failure:
                return {"error": str(failure)}
        texts.append(running.head(stdout, MAX_HELP_BYTES).decode("utf-8", "replace") + "\n" + end.stderr)
        if end.code == 127 and "error while loading" in end.stderr:
            return {"error": end.stderr.strip()}
        is_deaf = texts == 3 * texts[:1] and "-help" not in texts[0]  # a fourth way would get the same answer
        if end.timed_out or is_deaf or _HELP.search(texts[-1][:20_000]):
            break
    return {"texts": texts}


def _terminal(stack: ExitStack) -> str:
    """Filters show their usage only if standard input is a terminal. This one is at its end."""
    try:
        master, slave = os.openpty()
    except OSError:
        return os.devnull
    stack.callback(os.close, master)
    stack.callback(os.close, slave)
    os.write(master, b"\x04" * 64)
    try:
        return os.ttyname(slave)
    except OSError:
        return os.devnull


def run_lines(job: Json) -> Json:
    """Run each line in turn, and describe the last."""
    workspace = Workspace(job["toolkit"], os.getcwd(), job["config"].get("watch_env", {}))
    deadline = time.monotonic() + job["seconds"]
    try:
        for line in job["lines"]:
            for name in line["names"]:
                _expose(name, job["toolkit"])
            binding, args = line["binding"], line["args"]
            order = Order(line["words"], promised_by(binding, args), line["placed"], *line["streams"])
            order = order._replace(may_wait=job["may_wait"])
            run = workspace.run(binding, order, watched=True, seconds=max(deadline - time.monotonic(), 0.1))
        return {
            "witness": workspace.witness(run),
            "effects": dict(effects_of(binding, args, run), observed=True, seconds=run.end.seconds),
            "written": [os.path.relpath(path) for path in run.files],
            "checked": _passes(job["checks"], run, job["toolkit"], workspace.scratch),
        }
    except Failure as failure:
        return {"failure": failure.kind, "message": str(failure)}
    finally:
        workspace.close()


def _expose(name: str, toolkit: str) -> None:
    """Make a file of the toolkit appear here with those of its stem, as the runtime does for a call."""
    if os.path.isabs(name) or name.startswith("..") or not name.strip("./") or os.path.isfile(name):
        return
    parent, leaf = os.path.split(os.path.normpath(name))
    stem = os.path.splitext(leaf)[0] + "."
    for base in (os.path.join(toolkit, "files"), os.path.join(toolkit, "source")):
        with suppress(OSError):
            entries = os.listdir(os.path.join(base, parent))
            os.makedirs(parent or ".", exist_ok=True)
            if parent or leaf in entries:
                for entry in (entry for entry in entries if entry == leaf or entry.startswith(stem)):
                    _show(base, os.path.join(parent, entry))


def _show(base: str, name: str) -> None:
    path = os.path.join(base, name)
    if os.path.isdir(path):
        for file in writable.walk(path):
            if not os.path.lexists(file[len(base) + 1 :]):
                writable.link(file, os.path.abspath(file[len(base) + 1 :]))
    elif not os.path.lexists(name):
        (writable.copy if os.path.getsize(path) <= LINKED_BYTES else writable.link)(path, os.path.abspath(name))


def _passes(checks: List[Json], run: ProgramRun, toolkit: str, scratch: str) -> bool:
    """Whether the authors' `grep`, `diff` or `cmp` looked at what the run made, and all such passed."""
    verdicts = []
    for check in checks:
        if check["piped"] or any(os.path.abspath(word) in run.files for word in check["words"][1:]):
            for word in check["words"][1:]:
                _expose(word, toolkit)
            stdin = run.stdout if check["piped"] else os.devnull
            try:
                end = running.run(check["words"], os.getcwd(), stdin, os.path.join(scratch, "check"), CHECK_SECONDS)
            except Failure:
                return False
            verdicts.append(end.code == 0)
    return bool(verdicts) and all(verdicts)


def main(arguments: List[str]) -> None:
    job = read_job(arguments)
    if job.get("copies"):
        SourceCopy(job["source"], may_last=True).close()
        return
    events = Events(job)
    answers = (ask_for_help(job, binding) for binding in job["ask"]) if "ask" in job else [run_lines(job)]
    for answer in answers:
        events.write(answer)
