"""A program that tries what the sandbox must stop, on things set up for it, and says what worked."""

import json
import os
import socket
import sys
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
        "hard_link": hard_link,
        "chmod": lambda: (readable / "data").chmod(0o600),
        "variables": lambda: os.environ[given["variable"]],
        "host_memory": Path(f"/proc/{given['host']}/environ").read_bytes,
        "signals": lambda: os.kill(given["host"], 0),
        "tcp": lambda: _send(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", given["tcp"])),
        "udp": lambda: _send(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", given["udp"])),
        "unix": lambda: _send(socket.AF_UNIX, socket.SOCK_STREAM, given["unix"]),
    }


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
    print(json.dumps([name for name, attempt in attempts(json.loads(sys.argv[1])).items() if _works(attempt)]))
