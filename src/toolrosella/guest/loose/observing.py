"""Run whole scripts directly and write down what each gave: `loose REQUEST_FILE`.

Each runs in a fork of one process that has imported the usual libraries, so a crash or a hang costs only that script.
"""

import importlib
import json
import os
import select
import signal
import sys
import time
import traceback
from contextlib import suppress
from typing import Any, Dict, List, Tuple

from ..preparation import prepare
from ..trace.seeds import Seeds
from ..witness import Watch
from .project import Project
from .whole import Run

Job = Dict[str, Any]  # id, file, settings, seconds, and perhaps `lighter`: the job to try if this one is too slow
_EVERY_CELL = range(1 << 30)


def observe(request_file: str, projects: List[Project]) -> None:
    with open(request_file, encoding="utf-8") as stream:
        request = json.load(stream)
    prepare(request["config"], request["toolkit"])
    for name in request["preload"]:
        with suppress(Exception):
            importlib.import_module(name)
    deadline = time.monotonic() + request["seconds"]
    waiting: List[Job] = request["jobs"]
    running: Dict[int, Tuple[int, Job, float]] = {}  # the pipe that closes when it ends -> process, job, its deadline
    while running or (waiting and time.monotonic() < deadline):
        while waiting and len(running) < request["cores"] and time.monotonic() < deadline:
            job = waiting.pop(0)
            pipe, process = _start(projects[0], job)
            running[pipe] = process, job, time.monotonic() + job["seconds"]
        patience = min((end for _, _, end in running.values()), default=0) - time.monotonic()
        ended = select.select(list(running), [], [], max(patience, 0))[0]
        for pipe in [pipe for pipe, (_, _, end) in running.items() if pipe in ended or end <= time.monotonic()]:
            process, job, _ = running.pop(pipe)
            _finish(pipe, process, job, timed_out=pipe not in ended)
            if pipe not in ended and job.get("lighter"):
                waiting.insert(0, job["lighter"])
                deadline = max(deadline, time.monotonic() + 1)


def _start(project: Project, job: Job) -> Tuple[int, int]:
    reading, _ = ends = os.pipe()
    sys.stdout.flush()
    process = os.fork()
    if process:
        os.close(ends[1])
        return reading, process
    try:
        os.setpgid(0, 0)
        answer = os.path.abspath("{}.json".format(job["id"]))
        os.mkdir(str(job["id"]))
        os.chdir(str(job["id"]))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        _write(answer, _outcome(project, job))
    except BaseException:  # noqa: BLE001 - the fork must never return into its parent's loop
        traceback.print_exc()
    finally:
        os._exit(0)


def _finish(pipe: int, process: int, job: Job, timed_out: bool) -> None:
    os.close(pipe)
    for kill in (os.killpg, os.kill):
        with suppress(OSError):
            kill(process, signal.SIGKILL)
    os.waitpid(process, 0)
    answer = "{}.json".format(job["id"])
    if not os.path.exists(answer):
        _write(answer, {"timed_out": True} if timed_out else {"error": "It brought the interpreter down."})


def _outcome(project: Project, job: Job) -> Dict[str, Any]:
    run = Run(project, job["file"], job["settings"], _EVERY_CELL)
    seeds = Seeds()
    begun = seeds.begin()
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
        "cells": [dict(_failure(error), cell=cell) for cell, error in run.failures],
    }


def _failure(error: BaseException) -> Dict[str, Any]:
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    log = "".join(line for line in lines if os.path.dirname(__file__) not in line and "<frozen " not in line)
    return {"error": "{}: {}".format(type(error).__name__, error)[:1000], "log": log[-2000:]}


def _write(path: str, outcome: Dict[str, Any]) -> None:
    with open(path + ".partial", "wb") as stream:
        stream.write(json.dumps(outcome, ensure_ascii=False).encode("utf-8", "replace"))
    os.rename(path + ".partial", path)
