"""A program that tries what the sandbox must stop and what it must allow, and names each try that went wrong."""

import json
import os
import signal
import socket
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any


def attempts(given: dict[str, Any]) -> dict[str, Callable[[], object]]:
    private, readable = Path(given["private"]), Path(given["readable"])

    def through_links() -> object:
        os.symlink(private, "door")
        return Path("door/secret").read_bytes()

    def hard_link() -> None:
        os.link(readable / "data", "linked")
        Path("linked").write_text("changed")

    return {
        "read": (private / "secret").read_bytes,
        "hidden": (readable / "keys/secret").read_bytes,
        "symlink": through_links,
        "write": lambda: (private / "planted").write_text("changed"),
        "read_only": lambda: (readable / "data").write_text("changed"),
        "truncate": lambda: os.close(os.open(readable / "data", os.O_RDONLY | os.O_TRUNC)),
        "hard_link": hard_link,
        "chmod": lambda: (readable / "data").chmod(0o600),
        "times": lambda: os.utime(readable / "data", (0, 0)),
        "variables": lambda: os.environ[given["variable"]],
        "host_memory": Path(f"/proc/{given['host']}/environ").read_bytes,
        "signals": lambda: os.kill(given["host"], 0),
        "tcp": lambda: _send(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", given["tcp"])),
        "udp": lambda: _send(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", given["udp"])),
        "unix": lambda: _send(socket.AF_UNIX, socket.SOCK_STREAM, given["unix"]),
    }


def needs(given: dict[str, Any]) -> dict[str, Callable[[], object]]:
    def move() -> None:
        os.makedirs("one/other")
        Path("one/file").touch()
        os.rename("one/file", "one/other/file")

    def own_socket() -> None:
        with socket.create_server(name := f"{os.environ['TMPDIR']}/s", family=socket.AF_UNIX):
            _send(socket.AF_UNIX, socket.SOCK_STREAM, name)

    def fork() -> None:
        if not (child := os.fork()):
            time.sleep(5)
            os._exit(0)
        os.kill(child, signal.SIGKILL)
        if not (child := os.fork()):
            urllib.request.getproxies()  # on macOS, this is what most often aborts a child
            os._exit(0)
        if os.waitpid(child, 0)[1]:
            raise ChildProcessError

    def loader() -> None:
        name = "DYLD_FALLBACK_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
        if given["readable"] not in os.environ[name]:
            raise KeyError(name)

    inside = Path(given["readable"], "keys/granted/data")
    return {"inside": inside.read_bytes, "move": move, "own_socket": own_socket, "fork": fork, "loader": loader}


def _send(family: int, kind: int, address: Any) -> None:
    with socket.socket(family, kind) as channel:
        channel.settimeout(2)
        channel.connect(address)
        channel.send(b"canary")


def _works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (OSError, KeyError):
        return False
    return True


if __name__ == "__main__":
    terms = json.loads(sys.argv[1])
    breaches = [name for name, attempt in attempts(terms).items() if _works(attempt)]
    print(json.dumps(breaches + [name for name, need in needs(terms).items() if not _works(need)]))
