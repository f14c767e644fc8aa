"""Our side of supervisor.py, for the backends that have no process namespace."""

import marshal
import os
import signal
import sys
import tempfile
from pathlib import Path

from toolrosella.sandbox.confinement import Confinement
from toolrosella.sandbox.environment import environment
from toolrosella.sandbox.launch import Child, Streams, launch, resource_limits

SUPERVISOR = (sys.executable, "-I", "-S", "-X", "utf8", str(Path(__file__).with_name("supervisor.py")))


def temporary_folder() -> str:
    """The supervisor deletes it. The name is short because sockets are made in it, and their paths are limited."""
    return os.path.realpath(tempfile.mkdtemp(prefix="trs-"))


def start(
    command: list[str],
    confinement: Confinement,
    streams: Streams,
    temporary: str,
    landlock: dict[str, object] | None = None,
) -> Child:
    orders = {
        "host": os.getpid(),
        "command": command,
        "cwd": os.path.realpath(confinement.cwd),
        "env": {name: str(value) for name, value in environment(confinement, temporary).items()},
        "limits": resource_limits(confinement.limits),
        "passed": list(streams.pass_fds),
        "temporary": temporary,
        "landlock": landlock,
    }
    return launch(lambda pipe: [*SUPERVISOR, str(pipe)], marshal.dumps(orders), streams, environment=loader())


def kill(child: Child) -> None:
    child.send_signal(signal.SIGCONT)
    child.terminate()


def loader() -> dict[str, str]:
    """An interpreter from a cluster's module system finds its own library only through this."""
    return {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
