"""Which items share a copy of the session's process.

Each item must find the session's state as it was, and a copy costs milliseconds. So quick items share one, if doing
them again is harmless. A shared batch counts only if its last item gives the same in a copy of its own; if not, or if
the batch wrote a file, all its items are done again alone, and no more are shared.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from toolrosella.toolkit.model import JsonObject

Item = tuple[int, JsonObject]  # its place among the items, and its fields

BATCH_SECONDS = 0.4
LEAST_SHARED, MOST_SHARED = 8, 1000
WORTH_A_TRY = 0.5  # seconds for an item alone, which also pays for what the library loads lazily
QUICK = 0.02


@dataclass
class ItemBatch:
    items: list[Item]
    checks: "tuple[ItemBatch, list[JsonObject], int] | None" = (
        None  # a shared batch, its outcomes, and which this repeats
    )


class Schedule:
    def __init__(self, items: Iterator[Item], count: int, cores: int, may_share: bool) -> None:
        self._items, self._left, self._cores = items, count, cores
        self._may_share, self._size = may_share, 1
        self._first: deque[ItemBatch] = deque()

    def next(self) -> ItemBatch | None:
        if self._first:
            return self._first.popleft()
        size = min(self._size, self._left // self._cores) if self._may_share else 1
        items = list(islice(self._items, size if size >= LEAST_SHARED else 1))
        self._left -= len(items)
        return ItemBatch(items) if items else None

    def split(self, batch: ItemBatch) -> None:
        self._first.extend(ItemBatch([item]) for item in batch.items)

    def settle(
        self, batch: ItemBatch, outcomes: list[JsonObject], seconds: list[float], has_written: bool
    ) -> list[tuple[Item, JsonObject]]:
        """The items that are now done, with their outcomes. A batch that crashed has none."""
        self._may_share &= not has_written
        if batch.checks:
            shared, earlier, at = batch.checks
            if outcomes == [earlier[at]]:
                return list(zip(shared.items, earlier, strict=True))
            self._may_share = False
            self.split(shared)
        elif len(batch.items) == 1:
            if self._size == 1 and seconds and seconds[0] < WORTH_A_TRY:
                self._size = LEAST_SHARED
            return [(batch.items[0], outcomes[0])]
        elif has_written or not outcomes:
            self.split(batch)
        else:
            self._check(batch, outcomes, fmean(seconds[1:]))
        return []

    def _check(self, batch: ItemBatch, outcomes: list[JsonObject], seconds: float) -> None:
        self._may_share &= seconds < QUICK
        self._size = int(min(BATCH_SECONDS / max(seconds, 1e-6), 16 * len(batch.items), MOST_SHARED))
        last = max((at for at, outcome in enumerate(outcomes) if at and not outcome["error"]), default=-1)
        self._first.append(ItemBatch([batch.items[last]], (batch, outcomes, last)))
