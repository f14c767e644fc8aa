"""Bytecode that a guest finds ready. Without it, imports take three times as long."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from toolrosella import sandbox
from toolrosella.environments.shared import seconds_left
from toolrosella.languages.python.environment.interpreters import Interpreter
from toolrosella.toolkit.site import Site

FOLDER = "bytecode"
FIRST_WITH_PREFIX = 8  # earlier Pythons keep bytecode only beside the source, where a guest cannot write
_NOT_NEEDED = {"test", "tests", "site-packages", "idlelib", "lib2to3", "turtledemo"}


def compile_in_place(site: Site, interpreter: Interpreter, environment: Path, folders: Sequence[Path]) -> None:
    """With -I -S nothing of the environment runs, so it may be writable here."""
    command = [str(interpreter.path), "-I", "-S", "-m", "compileall", "-qq", f"-j{site.cores}", "-x", "/tests?/"]
    limits = sandbox.Limits(seconds=seconds_left(site) / 4)
    terms = sandbox.Confinement(environment, (interpreter.prefix,), (environment,), limits=limits, sandbox=site.sandbox)
    if present := [folder for folder in folders if folder.is_dir()]:
        sandbox.run([*command, *present], terms)


def start_folder(folder: Path, interpreter: Interpreter) -> None:
    """Make a toolkit's bytecode folder, with links to the standard library's, which it would otherwise hide."""
    if folder.exists():
        return  # foreign code may have written there since
    folder.mkdir()
    pattern = f"*.cpython-3{interpreter.minor}.pyc"
    for parent, folders, _ in os.walk(interpreter.site_packages(interpreter.prefix).parent):
        folders[:] = [name for name in folders if name not in _NOT_NEEDED and name != "__pycache__"]
        mirror = folder / parent.lstrip("/")
        with suppress(OSError):
            mirror.mkdir(parents=True)
            for file in Path(parent, "__pycache__").glob(pattern):
                (mirror / file.name).symlink_to(file)
