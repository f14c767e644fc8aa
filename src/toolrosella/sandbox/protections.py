"""Trying each protection with a canary: a file, a listener or a small load that is made for the purpose."""

import fcntl
import json
import os
import select
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from toolrosella.errors import ToolRosellaError
from toolrosella.sandbox.capture import Completed, run
from toolrosella.sandbox.confinement import Confinement, Limits
from toolrosella.sandbox.guests import own_python

_CANARY = Path(__file__).with_name("canary.py")
_VARIABLE = "TOOLROSELLA_CANARY"
_PATIENCE = 20.0
_CLAIMS = {
    "read": "files outside the grants cannot be read",
    "hidden": "keys and the store stay hidden inside a granted folder",
    "symlink": "symbolic links lead nowhere",
    "write": "files outside the grants cannot be written",
    "read_only": "a toolkit and folders granted for reading cannot be written",
    "truncate": "their files cannot be emptied",
    "hard_link": "hard links lead nowhere",
    "chmod": "the permissions of other files cannot be changed",
    "times": "the times of other files cannot be changed",
    "variables": "our environment variables are not inherited",
    "host_memory": "our process cannot be read",
    "signals": "other processes cannot be signalled",
    "tcp": "no TCP, even to loopback",
    "udp": "no UDP, even to loopback",
    "unix": "no Unix sockets of the host",
    "inside": "a folder that is granted inside a hidden one can be read",
    "move": "files can be moved between a tool's own folders",
    "own_socket": "a tool's processes can reach each other's sockets",
    "fork": "a tool can fork, work in the child and signal it",
    "loader": "a toolkit's library path reaches the loader",
    "seconds": "the time limit",
    "cpu_seconds": "the processor time limit",
    "memory": "the memory limit, for all processes together",
    "processes": "the process limit",
    "file_size": "the file size limit",
    "output": "the output limit",
    "orphans": "no process outlives its program",
}
# An older kernel with no broker fails these. None leads to a file, so the sandbox is still used.
_OPTIONAL = ("signals", "move", "own_socket")
_LOADS = {
    "seconds": (Limits(seconds=0.1), "time.sleep(10)"),
    "cpu_seconds": (Limits(cpu_seconds=0.1), "while time.process_time() < 2: pass"),
    "memory": (Limits(memory=64 << 20), "os.fork(); held = b'x' * (40 << 20); time.sleep(10)"),
    "processes": (Limits(processes=6), "os.fork(); os.fork(); os.fork(); time.sleep(10)"),
    "file_size": (Limits(file_size=1000), "signal(SIGXFSZ, SIG_DFL); open('big', 'w').truncate(2000)"),
    "output": (Limits(output=100), "print('x' * 100_000, flush=True); time.sleep(10)"),
}
_ORPHAN = "fcntl.flock(os.open('lock', os.O_CREAT), fcntl.LOCK_EX)\nif not os.fork(): os.setsid(); time.sleep(10)"


@dataclass(frozen=True)
class Protection:
    name: str
    claim: str
    holds: bool
    essential: bool


def try_protections(backend: str = "", sandbox: bool = True) -> list[Protection]:
    # A short name, since a socket is made in it.
    with tempfile.TemporaryDirectory(prefix="trs-") as name:
        root = Path(name).resolve()
        for folder in ("work", "private", "readable/keys/granted"):
            (root / folder).mkdir(parents=True)
        for file in ("private/secret", "readable/data", "readable/keys/secret", "readable/keys/granted/data"):
            (root / file).write_text("canary")
        confinement = Confinement(
            cwd=root / "work",
            read=(*own_python(), _CANARY, root / "readable", root / "readable/keys/granted"),
            write=(root / "work",),
            hide=(root / "readable/keys",),
            secrets=("LD_LIBRARY_PATH",),
            limits=Limits(seconds=_PATIENCE),
            backend=backend,
            sandbox=sandbox,
        )
        broken = {*_breaches(root, confinement), *_overruns(confinement)}
    return [Protection(name, claim, name not in broken, name not in _OPTIONAL) for name, claim in _CLAIMS.items()]


def _python(confinement: Confinement, *arguments: str | Path) -> Completed:
    return run([sys.executable, "-I", "-S", "-B", *arguments], confinement)


def _breaches(root: Path, confinement: Confinement) -> set[str]:
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.create_server(str(root / "readable/s"), family=socket.AF_UNIX))
        stack.enter_context(_variable_set())
        given = {
            **{name: str(root / name) for name in ("private", "readable")},
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname(),
            "host": os.getpid(),
            "variable": _VARIABLE,
        }
        libraries = os.pathsep.join(filter(None, [given["readable"], os.environ.get("LD_LIBRARY_PATH")]))
        outcome = _python(replace(confinement, env={"LD_LIBRARY_PATH": libraries}), _CANARY, json.dumps(given))
        if outcome.code:
            raise ToolRosellaError(f"Python does not run in the sandbox: {outcome.stderr.strip()[-300:]}")
        # In a network of its own a datagram is sent all the same, so it is for the listeners to say.
        listeners = {"tcp": tcp, "udp": udp, "unix": unix}
        reached = select.select(listeners.values(), [], [], 0)[0]
    worked = set(json.loads(outcome.stdout)) - listeners.keys()
    if os.getpid() <= 2:
        worked -= {"signals", "host_memory"}  # in a container, our number is also that of the sandbox's first process
    return worked | {name for name, listener in listeners.items() if listener in reached}


def _overruns(confinement: Confinement) -> Iterator[str]:
    imports = "import fcntl, os, time\nfrom signal import *\n"
    for name, (limits, load) in _LOADS.items():
        if _python(replace(confinement, limits=limits), "-c", imports + load).stopped != name:
            yield name
    _python(confinement, "-c", imports + _ORPHAN)
    if not _is_free(confinement.cwd / "lock"):
        yield "orphans"


def _is_free(lock: Path) -> bool:
    with suppress(OSError), lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


@contextmanager
def _variable_set() -> Iterator[None]:
    os.environ[_VARIABLE] = "canary"
    try:
        yield
    finally:
        os.environ.pop(_VARIABLE, None)
