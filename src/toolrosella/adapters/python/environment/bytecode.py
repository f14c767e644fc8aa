"""Bytecode beside its source, for where a toolkit's own bytecode folder is of no help."""

from collections.abc import Sequence
from pathlib import Path

from toolrosella import sandbox
from toolrosella.adapters.python.environment.interpreters import Interpreter
from toolrosella.packages.shared import seconds_left
from toolrosella.toolkit.context import Context

FIRST_WITH_PREFIX = 8  # earlier Pythons keep bytecode only beside the source, where a guest cannot write


def compile_in_place(context: Context, interpreter: Interpreter, environment: Path, folders: Sequence[Path]) -> None:
    """With -I -S nothing of the environment runs, so it may be writable here."""
    command = [str(interpreter.path), "-I", "-S", "-m", "compileall", "-qq", f"-j{context.cores}", "-x", "/tests?/"]
    limits = sandbox.Limits(seconds=seconds_left(context) / 4)
    terms = sandbox.Confinement(
        environment, (interpreter.prefix,), (environment,), limits=limits, sandbox=context.sandbox
    )
    if present := [folder for folder in folders if folder.is_dir()]:
        sandbox.run([*command, *present], terms)
