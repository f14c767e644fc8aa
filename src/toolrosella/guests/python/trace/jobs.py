"""Which file of evidence to run next: the one that promises the most, and the best, new tools for its time."""

import heapq
import itertools
import os
from typing import Any, Dict, List, NamedTuple, Optional, Set, Tuple

from .quota import Quota

_USUAL_SECONDS = {"doctest": 0.3, "docs": 0.7, "test": 1.2, "example": 1.5, "script": 2.0, "notebook": 2.5}
_USUAL_NAMES = 12  # tools that a file of the usual length names
CHARACTERS_A_SECOND = 16_000  # of tests, that are kept for each second of a turn
_PARSED_IN_A_TURN = 600_000  # characters
_FIRST = ("hint", "model", "readme")
UNNAMED_GAIN = 0.05  # of a file that names no tool, and may still reach some through helpers
_SHOWCASE_GAIN = 0.02  # a tutorial's call is a better example than a test's, even of a tool that has one


class Snippet(NamedTuple):
    source: str
    line: int
    want: str  # what a doctest says that it prints
    context: str  # the prose above it


class EvidenceJob:
    def __init__(self, evidence: Dict[str, Any], quota: Quota, source: str) -> None:
        self.kind: str = evidence["kind"]
        self.file: str = evidence["file"]
        self.module: str = evidence.get("module", "")
        self.code: str = evidence.get("code", "")
        self.passages = [[Snippet(*each) for each in passage] for passage in evidence.get("passages", ())]
        self.argv: List[str] = evidence.get("argv", [])
        self.text = self.code or _text_of(os.path.join(source, self.file))
        self.meanings = quota.meanings(evidence.get("mentions", ()), self.file, self.text)
        self.length = (0.5 + len(self.meanings) / _USUAL_NAMES / 2) ** 0.5
        if self.kind == "test":
            self.length += len(self.text) / _PARSED_IN_A_TURN
        self.done: Set[str] = set()  # examples not to run again
        self.turns = 0
        self.wear = 1  # later turns find less, unless one bad example ended the last

    @property
    def resumes(self) -> bool:
        """Whether its examples are independent, so that a later turn can go on where one stopped."""
        return self.kind in ("doctest", "test")

    @property
    def comes_first(self) -> bool:
        return self.kind in _FIRST and not self.turns and self.file.count("/") <= 1


def _text_of(path: str) -> str:
    """Only to look for names in, so its encoding does not matter."""
    try:
        with open(path, encoding="latin-1") as file:
            return file.read(2 * _PARSED_IN_A_TURN if path.endswith(".py") else 100_000)
    except OSError:
        return ""


class EvidenceQueue:
    def __init__(self, jobs: List[EvidenceJob], quota: Quota) -> None:
        self._quota = quota
        self._spent = {kind: [seconds * 3, 3.0] for kind, seconds in _USUAL_SECONDS.items()}
        self._order = itertools.count()
        self._heap: List[Tuple[float, int, EvidenceJob]] = []
        for job in jobs:
            self.push(job)

    def __len__(self) -> int:
        return len(self._heap)

    def push(self, job: EvidenceJob) -> None:
        heapq.heappush(self._heap, (-self._promise(job), next(self._order), job))

    def pop(self) -> Optional[EvidenceJob]:
        """Promises mostly fall, so only the best need be looked at again."""
        while self._heap:
            job = heapq.heappop(self._heap)[2]
            promise = self._promise(job)
            if promise and (not self._heap or promise >= -self._heap[0][0] * 0.9):
                return job
            if promise:
                heapq.heappush(self._heap, (-promise, next(self._order), job))
        return None

    def took(self, job: EvidenceJob, seconds: float) -> None:
        if job.kind in self._spent:
            self._spent[job.kind][0] += seconds
            self._spent[job.kind][1] += job.length

    def _promise(self, job: EvidenceJob) -> float:
        if job.comes_first:
            return 1e9 / (1 + job.file.count("/"))
        gain = self._quota.gain(job.meanings) if job.meanings else UNNAMED_GAIN
        if job.kind in ("docs", "notebook", "example") and not job.turns:
            gain += _SHOWCASE_GAIN * sum(weight for _, weight in job.meanings)
        seconds, length = self._spent.get(job.kind, self._spent["docs"])
        return float(gain / (job.length * seconds / length) / job.wear)
