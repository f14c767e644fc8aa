"""A job from the host, and the events that answer it. See "Jobs" in docs/guest-protocol.md."""

import json
import os
from typing import Any, Dict, List

Job = Dict[str, Any]


def read_job(arguments: List[str]) -> Job:
    with open(arguments[0], encoding="utf-8") as file:
        job: Job = json.load(file)
    return job


class Events:
    """Each is written at once, since foreign code may bring the process down at any moment."""

    def __init__(self, job: Job) -> None:
        self._file = os.open(os.path.join(job["output"], "events.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._process = os.getpid()

    def write(self, event: Dict[str, Any]) -> None:
        if os.getpid() == self._process:  # not from the foreign code's own worker processes
            # The first newline ends the line of a process that was killed while it wrote.
            os.write(self._file, "\n{}\n".format(json.dumps(event, ensure_ascii=False)).encode("utf-8", "replace"))
