"""Getting a sandbox for a machine that came with none that will do."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from toolrosella.errors import ToolRosellaError
from toolrosella.packages import conda
from toolrosella.packages.shared import made_once
from toolrosella.progress import Progress
from toolrosella.sandbox import backend_name, backends, bubblewrap, can_trap, landlock
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import SourceInfo

FETCH_SECONDS = 300.0


def ensure_sandbox(progress: Progress) -> None:
    """Raises the error that names --no-sandbox if there is still none."""
    if sys.platform == "linux" and bubblewrap.program() is None and not _landlock_will_do():
        with suppress(ToolRosellaError):  # what is there may still serve, and says so if not
            _fetch_bubblewrap(bubblewrap.own_prefix(), progress)
        backends.obstacle.cache_clear()
    backend_name()


def _landlock_will_do() -> bool:
    """Under WSL it cannot grant the folders of Windows. With no broker, it refuses much that builds need."""
    return not backends.obstacle(landlock.NAME) and can_trap() and "microsoft" not in os.uname().release.lower()


def _fetch_bubblewrap(prefix: Path, progress: Progress) -> None:
    folder = prefix.parent
    folder.mkdir(parents=True, exist_ok=True)
    source = SourceInfo(spec="conda:bubblewrap", kind="conda", key="bubblewrap", name="bubblewrap", content_id="")
    deadline = time.monotonic() + FETCH_SECONDS
    context = Context(
        Toolkit(folder, folder), source, folder, folder.parent, deadline, sandbox=False, progress=progress
    )
    made_once(context, folder / "fetched", lambda _: conda.install(context, prefix, ["bubblewrap"]))
