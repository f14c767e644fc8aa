"""The time that each stage takes."""

import time

from msgspec.structs import replace

from toolrosella.progress import Progress
from toolrosella.toolkit.findings import Conversion


class Stopwatch:
    """A Progress that also adds up the time of each stage."""

    def __init__(self, progress: Progress) -> None:
        self.start = self._since = time.monotonic()
        self.stage = "download"
        self._progress = progress
        self._seconds: dict[str, float] = {}

    def __call__(self, stage: str, message: str) -> None:
        self._lap()
        self.stage = stage
        self._progress(stage, message)

    def stamp(self, conversion: Conversion) -> Conversion:
        self._lap()
        stages = {stage: round(seconds, 2) for stage, seconds in self._seconds.items()}
        return replace(conversion, seconds=round(self._since - self.start, 2), stage_seconds=stages)

    def _lap(self) -> None:
        now = time.monotonic()
        self._seconds[self.stage] = self._seconds.get(self.stage, 0.0) + now - self._since
        self._since = now
