"""Where a conversion works, and on what terms."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from toolrosella.cores import allotted_cores
from toolrosella.progress import Progress, quiet
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import SourceInfo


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
    hosts: tuple[str, ...] = ()  # those that evidence may reach without `network`
    is_trial: bool = False  # the toolkit serves one probe, so nothing is prepared for later calls
    side_by_side: bool = False  # the library and its programs run at once, which may cost a slow example its time

    def with_more_time(self, seconds: float = 120) -> "Context":
        return replace(self, deadline=max(self.deadline, time.monotonic() + seconds))
