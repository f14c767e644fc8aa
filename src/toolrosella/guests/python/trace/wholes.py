"""Run whole scripts directly and write down what each gave.

A job has `id`, `file`, `after`, `settings`, `seconds`, and perhaps `lighter`: another to try if it is too slow.
"""

import importlib
import os
import sys
import time
import traceback
from contextlib import suppress
from functools import partial
from typing import Any, Dict, List

from ...protocol import GUESTS
from .. import scripts
from ..forks import Pool
from ..jobs import Events, Job, read_job
from ..preparation import prepare
from ..scripts.project import Project
from ..scripts.whole import ScriptRun
from ..witness import Watch
from .seeds import Seeds


def main(arguments: List[str]) -> None:
    request = read_job(arguments)
    prepare(request["config"], request["toolkit"])
    for name in request["preload"]:
        with suppress(Exception):
            importlib.import_module(name)
    events = Events(request)
    waiting: List[Job] = request["jobs"]
    pool = Pool(request["cores"])

    def admits(job: Job) -> bool:
        return bool(pool.spent() < request["seconds"] or job["settings"])

    work = partial(_work, scripts.installed(), request)
    for job, was_stopped in pool.run(waiting, admits, work, lambda job, fork: fork.seconds() > job["seconds"]):
        # This counts only if the script has not answered.
        ending = {"timed_out": True} if was_stopped else {"error": "It brought the interpreter down."}
        events.write(dict(ending, id=job["id"]))
        if was_stopped and job.get("lighter"):
            waiting.insert(0, job["lighter"])


def _work(project: Project, request: Job, job: Job) -> None:
    events = Events(request)
    os.mkdir(job["id"])
    os.chdir(job["id"])
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    events.write(dict(_outcome(project, job), id=job["id"]))


def _outcome(project: Project, job: Job) -> Dict[str, Any]:
    run = ScriptRun(project, job["file"], job["settings"])
    seeds = Seeds()
    begun = seeds.begin()
    try:
        for earlier in job["after"]:
            ScriptRun(project, earlier, {}).result()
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
    log = "".join(line for line in lines if GUESTS not in line and "<frozen " not in line)
    return {"error": "{}: {}".format(type(error).__name__, error)[:1000], "log": log[-2000:]}
