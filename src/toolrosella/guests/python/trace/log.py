"""What a tracing process leaves behind: events for the host, and short notes for the scheduler."""

import json
import os
import sys
import traceback
from typing import Any, Dict, Iterator, List, Set

from ...protocol import GUESTS
from ..jobs import Events

MAX_PROBLEMS = 8


class TraceLog:
    def __init__(self, plan: Dict[str, Any], stem: str, file: str) -> None:
        self._events = Events(plan)
        self._notes = os.open(stem + ".notes", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._file = file
        self._process = os.getpid()
        self._problems: Set[str] = set()

    def sample(self, sample: Dict[str, Any]) -> None:
        self._events.write({"sample": sample})

    def statements(self, lines: List[int], fate: str) -> None:
        self._events.write({"statements": self._file, "lines": lines, "fate": fate})

    def problem(self, message: str, log: str = "") -> None:
        if message not in self._problems and len(self._problems) < MAX_PROBLEMS:
            self._problems.add(message)
            self._events.write({"failed": self._file, "message": message[:1000], "log": log[-2500:]})

    def failure(self, error: BaseException) -> None:
        if isinstance(error, FileNotFoundError) and isinstance(error.filename, (str, os.PathLike)):
            self.note("absent", os.path.realpath(error.filename))
        if isinstance(error, NameError) and self._problems:
            return  # it follows from the earlier failure
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not _is_ours(frame.filename)]
        message = traceback.format_exception_only(type(error), error)[-1].strip()
        if _is_ours(getattr(sys.modules.get(type(error).__module__), "__file__", None) or ""):
            message = "TimeoutError: {}".format(error)
        self.problem(message, "".join(traceback.format_list(frames[-5:])) + message)

    def note(self, *note: Any) -> None:
        if os.getpid() == self._process:  # not from the evidence's own worker processes
            os.write(self._notes, json.dumps(note).encode() + b"\n")


def read_notes(stem: str) -> Iterator[List[Any]]:
    if os.path.exists(stem + ".notes"):
        with open(stem + ".notes") as lines:
            yield from (json.loads(line) for line in lines if line.endswith("\n"))
        os.remove(stem + ".notes")


def _is_ours(file: str) -> bool:
    return file.startswith(GUESTS)
