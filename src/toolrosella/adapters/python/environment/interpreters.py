"""Finding a Python, and knowing which ones fit a date."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from packaging.markers import default_environment
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from toolrosella.packages import conda
from toolrosella.packages.failures import failure
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import StageError

OLDEST = 6
DEFAULT = 10  # with nothing declared and no date to go by
MOST_TOLERANT = 11  # the last with distutils and imp, which old code may need whatever its last commit's date
WHEELS_FOLLOW = timedelta(days=270)  # how long scientific packages take to publish wheels for a new Python
FIRST_WHEELS = timedelta(days=120)
SUPPORTED_FOR = timedelta(days=5 * 365)
_EARLY_RELEASES = {6: date(2016, 12, 23), 7: date(2018, 6, 27)}
_ABOUT_ITSELF = "import json, sys; print(json.dumps([sys.version_info[:3], sys.executable, sys.base_prefix]))"


@dataclass(frozen=True)
class Interpreter:
    """A base interpreter, into which nothing of a repository is ever installed."""

    path: Path
    prefix: Path
    version: tuple[int, int, int]

    @property
    def minor(self) -> int:
        return self.version[1]

    @property
    def full_version(self) -> str:
        return ".".join(map(str, self.version))

    def site_packages(self, environment: Path) -> Path:
        return environment / "lib" / f"python3.{self.minor}" / "site-packages"


def full_version(minor: int) -> str:
    """That of the installed interpreter, or else one that stands for the newest, which would be fetched."""
    found = installed(minor)
    return found.full_version if found else f"3.{minor}.99"


def markers(minor: int) -> dict[str, str]:
    """What environment markers are evaluated against."""
    ours = {name: str(value) for name, value in default_environment().items()}
    full = dict.fromkeys(("python_full_version", "implementation_version"), full_version(minor))
    return ours | full | {"python_version": f"3.{minor}"}


def released(minor: int) -> date:
    """Since 3.8, one each October."""
    return _EARLY_RELEASES.get(minor) or date(2011 + minor, 10, 10)


def exists(minor: int) -> bool:
    return minor >= OLDEST and released(minor) <= date.today()


def minor_of(text: str) -> int | None:
    match = re.fullmatch(r"(?:python|==)?\s*3\.(\d{1,2})(?:\.(?:\d+|\*))?", text.strip())
    return int(match[1]) if match and int(match[1]) >= OLDEST else None


def candidates(requires_python: str, as_of: date | None, named: int | None) -> list[int]:
    """Minor versions, best first. One that is installed and of the time comes before one that must be fetched."""
    existing = [minor for minor in range(100) if exists(minor)]
    allowed = [minor for minor in existing if allows(requires_python, minor)] or existing
    ready = [minor for minor in existing if as_of and released(minor) + WHEELS_FOLLOW <= as_of]
    current = [minor for minor in ready if as_of and as_of < released(minor) + SUPPORTED_FOR]
    if as_of is None:
        ideal, current = DEFAULT, [DEFAULT - 1, DEFAULT, DEFAULT + 1]
    else:
        ideal = max((minor for minor in current if minor <= MOST_TOLERANT), default=min(current, default=OLDEST))
    if named in allowed:
        ideal = named or ideal

    def rank(minor: int) -> tuple[bool, int, int]:
        return not (minor in (ideal, *current) and installed(minor)), abs(minor - ideal), minor

    return sorted(allowed, key=rank)


def allows(requires_python: str | None, minor: int) -> bool:
    try:
        specifier = SpecifierSet(re.sub(r"([<>]=?\s*[\d.]*\d)\.\*", r"\1", requires_python or ""))
    except InvalidSpecifier:
        return True
    return any(specifier.contains(f"3.{minor}.{patch}") for patch in range(30))


def obtain(context: Context, minor: int) -> Interpreter:
    if found := installed(minor):
        return found
    if found := _asked(conda.shared(context, [f"python=3.{minor}"]) / "bin" / "python"):
        return found
    raise failure("unresolvable", f"Python 3.{minor} from conda-forge does not start here.", hint="Install it.")


def can_fetch(context: Context, minor: int) -> bool:
    """False only if conda-forge is needed for it, and cannot be reached."""
    try:
        obtain(context, minor)
    except StageError as error:
        return error.problem.kind != "index_unreachable"
    return True


@cache
def installed(minor: int) -> Interpreter | None:
    found = filter(None, map(_asked, _places(minor)))
    return next((interpreter for interpreter in found if interpreter.minor == minor), None)


def _places(minor: int) -> Iterator[Path]:
    name, home = f"python3.{minor}", Path(os.path.expanduser("~"))
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    managed = {
        Path(os.environ.get("PYENV_ROOT") or home / ".pyenv") / "versions": f"3.{minor}.*",
        Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python"): f"cpython-3.{minor}.*",
    }
    folders = [Path(sys.base_prefix) / "bin"]
    for root, pattern in managed.items():
        with suppress(OSError):
            folders += sorted(root.glob(f"{pattern}/bin"), reverse=True)
    folders += [Path(entry) for entry in os.get_exec_path() if entry.startswith("/") and not entry.endswith("shims")]
    paths = (Path(os.path.realpath(folder / name)) for folder in folders if os.access(folder / name, os.X_OK))
    return iter(dict.fromkeys(paths))


def _asked(path: Path) -> Interpreter | None:
    try:
        answer = subprocess.run([path, "-I", "-S", "-c", _ABOUT_ITSELF], capture_output=True, timeout=30, check=True)
        (major, minor, patch), executable, prefix = json.loads(answer.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    # Foreign code reads the whole prefix, which must not be where the user keeps other things.
    home = Path(os.path.expanduser("~"))
    if Path(prefix) in (home / ".local", home, *home.parents):
        return None
    return Interpreter(Path(os.path.realpath(executable)), Path(prefix), (major, minor, patch))
