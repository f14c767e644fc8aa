"""Where a conversion works, and on what terms."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import SourceInfo

Progress = Callable[[str, str], None]  # (stage, what is happening now)

# For evidence and its replays, which have a core each, and whose sums must be taken in the same order.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"  # macOS's BLAS, whose threads do not survive a fork


def quiet(stage: str, message: str) -> None:
    """The Progress that shows nothing."""


def allotted_cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the node has."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = (os.environ.get(name, "") for name in ("TOOLROSELLA_CORES", "SLURM_CPUS_PER_TASK"))
    return min([cores, *(int(limit) for limit in limits if limit.isdecimal() and int(limit) > 0)])


@dataclass(frozen=True)
class Context:
    toolkit: Toolkit  # the version being built, with its source in place
    source: SourceInfo
    scratch: Path  # deleted when the conversion ends
    cache: Path  # shared between toolkits, so never writable to foreign code
    deadline: float  # on time.monotonic(), for the whole conversion
    sandbox: bool = True
    network: bool = False  # whether evidence may use it
    secrets: tuple[str, ...] = ()  # names of environment variables that evidence may see
    memory: int | None = None
    cores: int = field(default_factory=allotted_cores)
    progress: Progress = quiet
    upstream: Callable[[], str] = str  # see Source
    given: SourceInfo | None = None  # see Manifest

    def with_more_time(self, seconds: float = 120) -> "Context":
        return replace(self, deadline=max(self.deadline, time.monotonic() + seconds))
