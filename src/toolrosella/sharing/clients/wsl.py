"""Under WSL, a desktop client is a Windows program: its files are Windows', and it starts a server through wsl.exe."""

import getpass
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from toolrosella.errors import ToolRosellaError
from toolrosella.toolkit.model import JsonObject

SHARED = "WSLENV"  # names the variables that wsl.exe lets through
_SYSTEM = "/mnt/c/Windows/System32"


def distribution() -> str:
    """Empty outside WSL."""
    return os.environ.get("WSL_DISTRO_NAME", "")


def from_windows(entry: JsonObject) -> JsonObject:
    start = ["--distribution", distribution(), "--user", getpass.getuser(), "--exec", entry["command"]]
    env = entry.get("env", {})
    return entry | {"command": "wsl.exe", "args": [*start, *entry["args"]], "env": env | {SHARED: shared(env)}}


def shared(names: Iterable[str]) -> str:
    return ":".join(name for name in names if name != SHARED)


def windows_folder(variable: str) -> Path:
    """The folder that a variable of Windows names, as Linux spells it."""
    cmd = shutil.which("cmd.exe") or f"{_SYSTEM}/cmd.exe"
    try:
        # Without /u, the answer is in a code page that may not hold the user's name.
        lines = _output(cmd, "/d", "/u", "/c", "set", variable).decode("utf-16-le").splitlines()
        values = {name.upper(): value for name, _, value in (line.partition("=") for line in lines)}
        return Path(os.fsdecode(_output("wslpath", "-u", values[variable])).rstrip("\n"))
    except (OSError, subprocess.SubprocessError, KeyError, ValueError) as error:
        raise ToolRosellaError(
            f"Cannot ask Windows for %{variable}%: {error}", "Name the client's file, under /mnt/c, with --config."
        ) from None


def settings_folder(program: str) -> Path:
    """A program that was installed as an MSIX package has a private copy of AppData."""
    packaged = windows_folder("LOCALAPPDATA").glob(f"Packages/{program}_*/LocalCache/Roaming/{program}")
    return next(packaged, None) or windows_folder("APPDATA") / program


def _output(*command: str) -> bytes:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=30).stdout
