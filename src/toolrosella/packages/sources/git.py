"""Running git so that a repository's own settings start no program and reach no host."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from packaging.version import InvalidVersion, Version

from toolrosella import sandbox
from toolrosella.packages.source import failure

MAX_SECONDS = 1800
_SETTINGS = (
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.autocrlf=false",
    "safe.directory=*",
    "gc.auto=0",
    "maintenance.auto=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
)
# Set when we are run from a git hook; they would point every command at that other repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitFailed(Exception):
    """Holds the line of git's output that gives the reason."""


def git(
    folder: Path, *arguments: str, protocols: str = "none", seconds: float = MAX_SECONDS, supervised: bool = False
) -> str:
    """A `supervised` git and its helpers end with us, however we end, but have no terminal."""
    if not shutil.which("git"):
        raise failure("git is not installed.", "Install it, or give a folder or an archive.")
    variables = {name: value for name, value in os.environ.items() if name not in _LOCATING} | {
        "GIT_ALLOW_PROTOCOL": protocols,
        "GIT_LFS_SKIP_SMUDGE": "1",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }
    command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    try:
        code, output, errors = (_supervised if supervised else _direct)(command, folder, variables, seconds)
    except subprocess.TimeoutExpired:
        raise GitFailed(f"no answer in {seconds:g} s") from None
    if code:
        lines = errors.splitlines() or [f"exit status {code}"]
        reason = next((line for line in lines if line.startswith(("fatal: ", "error: "))), lines[-1])
        raise GitFailed(reason.removeprefix("fatal: ").removeprefix("error: ").rstrip(". "))
    return output


def _direct(command: list[str], folder: Path, variables: dict[str, str], seconds: float) -> tuple[int, str, str]:
    done = subprocess.run(
        command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
    )
    return done.returncode, os.fsdecode(done.stdout), done.stderr.decode(errors="replace")


def _supervised(command: list[str], folder: Path, variables: dict[str, str], seconds: float) -> tuple[int, str, str]:
    limits = sandbox.Limits(seconds=seconds, output=256 << 20)
    outcome = sandbox.run(command, sandbox.Confinement(folder, env=variables, limits=limits, sandbox=False))
    if outcome.stopped == "seconds":
        raise subprocess.TimeoutExpired(command, seconds)
    return outcome.code, outcome.stdout, outcome.stderr


def ask(folder: Path, *arguments: str) -> str:
    """What git says of a folder, or nothing if it is no repository or there is no git."""
    try:
        return git(folder, *arguments, seconds=60) if shutil.which("git") else ""
    except GitFailed:
        return ""


def head(folder: Path) -> tuple[str, str]:
    """The commit and its date. `git log` is avoided, as a setting can make it run a signature checker."""
    answer = ask(folder, "rev-list", "--max-count=1", "--timestamp", "HEAD", "--").split()
    if not answer:
        return "", ""
    return answer[1], datetime.fromtimestamp(min(int(answer[0]), 1 << 32), UTC).date().isoformat()


def described_version(folder: Path) -> str:
    """The version that the nearest tag implies, for builds that would ask git."""
    match = re.fullmatch(r"(.+)-(\d+)-g\w+", ask(folder, "describe", "--tags", "--long", "--match=*[0-9]*").strip())
    version = version_of([match[1]]) if match else ""
    return f"{version}+{match[2]}" if match and version and match[2] != "0" else version


def version_of(tags: Iterable[str]) -> str:
    versions = []
    for tag in tags:
        try:
            versions.append(Version(re.sub(r"^\D*", "", tag)))
        except InvalidVersion:
            continue
    return max(versions).public if versions else ""
