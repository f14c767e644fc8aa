"""The record of an environment, from which it can be made again."""

from pathlib import Path

import msgspec

from toolrosella.adapters.python.environment.wheels import BuildRecipe
from toolrosella.packages import uv
from toolrosella.packages.failures import failure
from toolrosella.toolkit.folder import Toolkit, write_json

FORMAT = 1
ENVIRONMENT_FOLDER = "python"
LOCK_FILE = "python.lock.json"
REQUIREMENTS_FILE = "python.requirements.txt"


class LockedProject(msgspec.Struct, omit_defaults=True):
    """What is known of the project's code from reading it."""

    name: str = ""
    version: str = ""
    packages: dict[str, str] = {}  # import name -> its place in the source
    import_roots: list[str] = []
    hinted_roots: list[str] = []
    entry_points: dict[str, str] = {}


class Lock(msgspec.Struct, omit_defaults=True):
    format: int
    python: str  # such as "3.11"
    project: str  # source, wheel, conda or path
    layout: LockedProject
    as_of: str = ""
    packages: list[uv.Pin] = []
    built: list[BuildRecipe] = []
    conda: list[str] = []  # their exact builds are in python-conda.lock.json
    conda_as_of: str = ""
    variables: dict[str, str] = {}


def read_lock(toolkit: Toolkit) -> Lock:
    path = toolkit.folder / LOCK_FILE
    try:
        lock = msgspec.json.decode(path.read_bytes(), type=Lock)
    except (OSError, msgspec.MsgspecError) as error:
        raise failure("source", f"Cannot read {path}: {error}.", hint="Convert its source again.") from None
    if lock.format > FORMAT:
        raise failure("source", f"{path} was written by a later release.", hint="Upgrade toolrosella.")
    return lock


def write_lock(toolkit: Toolkit, lock: Lock) -> None:
    lines = [f"# For Python {lock.python}. Install with --no-deps: pins that could not be met were relaxed."]
    lines += [pin.line().replace(" --hash", " \\\n    --hash") for pin in lock.packages]
    lines += [f"# Built from source: {' '.join(recipe.release.split()) or 'the project'}" for recipe in lock.built]
    lines += [f"# From conda-forge: {spec}" for spec in lock.conda]
    (toolkit.folder / REQUIREMENTS_FILE).write_text("\n".join(lines) + "\n")
    write_json(toolkit.folder / LOCK_FILE, lock)


def environment_folder(toolkit: Toolkit) -> Path:
    return toolkit.folder / ENVIRONMENT_FOLDER
