"""Choosing how to confine a program on this machine."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Protocol

from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.sandbox import bubblewrap, landlock, seatbelt, unconfined
from toolrosella.sandbox.confinement import Confinement
from toolrosella.sandbox.launch import Child, Streams


class Backend(Protocol):
    """A backend is a plain module with these names."""

    NAME: str
    DEPTH: int  # how many processes lie above the program

    @property
    def MEMORY_FOLDERS(self) -> tuple[str, ...]:
        """Private folders whose files are held in memory, and so count against its limit."""

    def obstacle(self) -> str:
        """Why it cannot be used here, or nothing."""

    def start(self, command: list[str], confinement: Confinement, streams: Streams) -> Child: ...

    def kill(self, child: Child) -> None: ...


_CANDIDATES: list[Backend] = [seatbelt] if sys.platform == "darwin" else [bubblewrap, landlock]
BACKENDS = {backend.NAME: backend for backend in _CANDIDATES}


@cache
def obstacle(name: str) -> str:
    return BACKENDS[name].obstacle()


def choose(confinement: Confinement) -> Backend:
    if not confinement.sandbox:
        return unconfined
    wanted = confinement.backend or os.environ.get("TOOLROSELLA_SANDBOX", "").lower()
    if wanted and wanted not in BACKENDS:
        raise UsageError(
            f"TOOLROSELLA_SANDBOX is {wanted!r}, which is no sandbox of this system.",
            f"Choose {' or '.join(BACKENDS)}. To run with none, pass --no-sandbox.",
        )
    names = [wanted] if wanted else list(BACKENDS)
    for name in names:
        if not obstacle(name):
            return BACKENDS[name]
    reasons = "; ".join(f"{name}: {obstacle(name)}" for name in names)
    install = "Allow user namespaces and install bubblewrap, or if" if sys.platform == "linux" else "If"
    raise ToolRosellaError(
        f"No sandbox works on this machine ({reasons}).",
        f"{install} you trust the repository with all your files, pass --no-sandbox.",
    )


def backend_name() -> str:
    """The backend that foreign code will run under. With none, it raises the error that names --no-sandbox."""
    return choose(Confinement(Path("/"))).NAME
