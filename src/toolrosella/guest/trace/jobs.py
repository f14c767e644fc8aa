"""Which file of evidence to run next: the one that promises the most new tools for its time."""

import heapq
import itertools
from typing import Any, Dict, List, Optional, Set, Tuple

from .quota import Quota

_USUAL_SECONDS = {"doctest": 0.3, "docs": 1.0, "test": 1.5, "example": 2.5, "script": 2.5, "notebook": 4.0}
_FIRST = ("hint", "model", "readme")
_UNNAMED_GAIN = 0.05  # of a file that names no tool, and may still reach some through helpers
_SHOWCASE_GAIN = 0.15  # a tutorial's call is a better example than a test's, even of a tool that has one


class Job:
    def __init__(self, evidence: Dict[str, Any]) -> None:
        self.kind: str = evidence["kind"]
        self.file: str = evidence["file"]
        self.module: str = evidence.get("module", "")
        self.code: str = evidence.get("code", "")
        self.argv: List[str] = evidence.get("argv", [])
        self.mentions: List[str] = evidence.get("mentions", [])
        self.done: Set[str] = set()  # examples not to run again
        self.turns = 0

    @property
    def resumes(self) -> bool:
        """Whether its examples are independent, so that a later turn can go on where one stopped."""
        return self.kind in ("doctest", "test")


class Queue:
    def __init__(self, jobs: List[Job], quota: Quota, weights: Dict[str, float]) -> None:
        self._quota, self._weights = quota, weights
        self._spent = {kind: [seconds * 2, 2.0] for kind, seconds in _USUAL_SECONDS.items()}
        self._order = itertools.count()
        self._heap: List[Tuple[float, int, Job]] = []
        for job in jobs:
            job.mentions = quota.known(job.mentions)
            self.push(job)

    def __len__(self) -> int:
        return len(self._heap)

    def push(self, job: Job) -> None:
        heapq.heappush(self._heap, (-self._promise(job), next(self._order), job))

    def pop(self) -> Optional[Job]:
        """Promises mostly fall, so only the best need be looked at again."""
        while self._heap:
            job = heapq.heappop(self._heap)[2]
            promise = self._promise(job)
            if promise and (not self._heap or promise >= -self._heap[0][0] * 0.9):
                return job
            if promise:
                heapq.heappush(self._heap, (-promise, next(self._order), job))
        return None

    def took(self, job: Job, seconds: float) -> None:
        if job.kind in self._spent:
            self._spent[job.kind][0] += seconds
            self._spent[job.kind][1] += 1

    def _promise(self, job: Job) -> float:
        if job.kind in _FIRST:
            return 1e9 / (1 + job.file.count("/")) if not job.turns else 1.0
        floor = _SHOWCASE_GAIN if job.kind in ("docs", "notebook", "example") else 0.0
        gains = [max(self._quota.need(name), floor) * (1 + self._weights.get(name, 0.0)) for name in job.mentions]
        total, count = self._spent[job.kind]
        return (sum(gains) if gains else _UNNAMED_GAIN) / (total / count) / (1 + job.turns) ** 2
