"""The programs of a conda-forge package, which need no build."""

import gzip
import posixpath
import re
from pathlib import Path

import msgspec

from toolrosella.adapters.native.environment import WORKER
from toolrosella.adapters.native.toolchain import prefix_of
from toolrosella.adapters.programs.environment import programs_worker
from toolrosella.evidence.model import Environment
from toolrosella.evidence.program import Program
from toolrosella.packages import conda
from toolrosella.packages.failures import failure
from toolrosella.sandbox.files import read_inside
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.hints import Hints

MARKER = "conda-programs.json"
MAX_PROGRAMS = 60
MAX_DOCUMENT_BYTES = 1 << 20

_DOCUMENT = re.compile(r"(?:share/)?man/man1/.+|share/doc/.+|share/[^/]+/(?:examples?|docs?)/.+")
_NOT_FOR_USERS = re.compile(r"\..*|.*[-_]config|.*-(?:post|pre)-(?:un)?link\.sh")


def fetch(context: Context) -> None:
    """Install the package, and copy its manuals into the source as evidence. One of another language is left alone."""
    name = context.source.key.removeprefix("conda:")
    if name.startswith(("r-", "bioconductor-")):
        return
    prefix = prefix_of(context)
    conda.install(context, prefix, [context.source.spec.removeprefix("conda:")])
    files = conda.files_of(prefix, name)
    programs = [posixpath.basename(file) for file in files if posixpath.dirname(file) == "bin"]
    programs = [program for program in programs if not _NOT_FOR_USERS.fullmatch(program)]
    if not programs:
        message = f"The conda package {name} has no programs, and is neither a Python nor an R package."
        raise failure("unsupported", message, hint="Convert a package that uses this library.")
    for file in filter(_DOCUMENT.fullmatch, files):
        _copy(prefix, file, context.toolkit.source)
    programs.sort(key=lambda program: (program != name, program))
    (context.toolkit.source / MARKER).write_bytes(msgspec.json.encode(programs[:MAX_PROGRAMS]))


def build(context: Context, hints: Hints) -> Environment:
    prefix = prefix_of(context)
    versions = conda.install(context, prefix, [context.source.spec.removeprefix("conda:"), *hints.conda])
    variables = conda.activation(prefix) | hints.env
    env = {name: value.replace(str(context.toolkit.folder), "{toolkit}") for name, value in variables.items()}
    return Environment(workers={WORKER: programs_worker(env=env, language="native")}, versions=versions)


def programs(context: Context) -> list[Program]:
    names = msgspec.json.decode((context.toolkit.source / MARKER).read_bytes(), type=list[str])
    return [Program(name=name, command=[f"{{toolkit}}/{prefix_of(context).name}/bin/{name}"]) for name in names]


def _copy(prefix: Path, file: str, source: Path) -> None:
    place = source / "doc" / file.removeprefix("share/").removesuffix(".gz")
    try:
        content = read_inside([prefix], file, MAX_DOCUMENT_BYTES)
        if file.endswith(".gz"):
            with gzip.open(prefix / file) as packed:
                content = packed.read(MAX_DOCUMENT_BYTES)
    except (OSError, EOFError):
        return
    if ".." not in file.split("/"):
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(content)
