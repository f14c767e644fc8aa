"""Run whole scripts directly and write down what each gave.

Each runs in a fork of one process that has imported the usual libraries, so a crash or a hang costs only that script.
"""

import importlib
import os
import select
import signal
import sys
import time
import traceback
from contextlib import suppress
from typing import Any, Dict, List, NamedTuple, Tuple

from ...protocol import clock
from ..jobs import Events, read_job
from ..preparation import prepare
from ..trace.seeds import Seeds
from ..witness import Watch
from .project import Project
from .whole import Run

Job = Dict[str, Any]  # id, file, after, settings, seconds, and perhaps `lighter`: a job to try if this is too slow
_PATIENCE = 0.25  # seconds between looks at the clock


class _Turn(NamedTuple):
    process: int
    job: Job
    started: float


def observe(arguments: List[str], projects: List[Project]) -> None:
    request = read_job(arguments)
    prepare(request["config"], request["toolkit"])
    for name in request["preload"]:
        with suppress(Exception):
            importlib.import_module(name)
    events = Events(request)
    waiting: List[Job] = request["jobs"]
    running: Dict[int, _Turn] = {}  # by the pipe that closes when it ends
    left = request["seconds"] * request["cores"]
    while running or (waiting and left > 0):
        while waiting and left > 0 and len(running) < request["cores"]:
            pipe, process = _start(projects[0], waiting[0], request)
            running[pipe] = _Turn(process, waiting.pop(0), time.monotonic())
        ended = select.select(list(running), [], [], _PATIENCE)[0]
        for pipe, turn in list(running.items()):
            spent = clock.fair(time.monotonic() - turn.started, clock.waited(turn.process))
            if pipe in ended or spent > turn.job["seconds"]:
                left -= spent
                _finish(pipe, running.pop(pipe).process)
                # This counts only if the script has not answered.
                ending = {"error": "It brought the interpreter down."} if pipe in ended else {"timed_out": True}
                events.write(dict(ending, id=turn.job["id"]))
                if pipe not in ended and turn.job.get("lighter"):
                    waiting.insert(0, turn.job["lighter"])
                    left = max(left, _PATIENCE)


def _start(project: Project, job: Job, request: Job) -> Tuple[int, int]:
    reading, _ = ends = os.pipe()
    sys.stdout.flush()
    process = os.fork()
    if process:
        os.close(ends[1])
        return reading, process
    try:
        os.setpgid(0, 0)
        events = Events(request)
        os.mkdir(job["id"])
        os.chdir(job["id"])
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        events.write(dict(_outcome(project, job), id=job["id"]))
    except BaseException:  # noqa: BLE001 - the fork must never return into its parent's loop
        traceback.print_exc()
    finally:
        os._exit(0)


def _finish(pipe: int, process: int) -> None:
    os.close(pipe)
    for kill in (os.killpg, os.kill):
        with suppress(OSError):
            kill(process, signal.SIGKILL)
    os.waitpid(process, 0)


def _outcome(project: Project, job: Job) -> Dict[str, Any]:
    run = Run(project, job["file"], job["settings"])
    seeds = Seeds()
    begun = seeds.begin()
    try:
        for earlier in job["after"]:
            Run(project, earlier, {}).result()
    except Exception as error:  # noqa: BLE001 - a script may raise anything
        return _failure(error)
    if job["after"] and "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")  # as the end of each call does
    started = time.monotonic()
    watch = Watch(job["settings"])
    try:
        result = run.result()
    except Exception as error:  # noqa: BLE001 - a script may raise anything
        watch.stop()
        return _failure(error)
    witness, effects = watch.finish(result)
    return {
        "witness": witness,
        "effects": dict(effects, seconds=time.monotonic() - started),
        "seeding": seeds.end(begun),
    }


def _failure(error: BaseException) -> Dict[str, Any]:
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    log = "".join(line for line in lines if os.path.dirname(__file__) not in line and "<frozen " not in line)
    return {"error": "{}: {}".format(type(error).__name__, error)[:1000], "log": log[-2000:]}
