"""Bytecode shared between toolkits, since compiling SciPy or pandas anew takes longer than all their examples.

What a repository's code has written is never shared. Only the names of the modules that it imported are noted; a later
conversion compiles those in a process that runs no foreign code, and gets copies.
"""

import os
import re
from pathlib import Path

import msgspec

from toolrosella import sandbox
from toolrosella.evidence.model import Environment
from toolrosella.packages.shared import digest
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import PACKAGE
from toolrosella.toolkit.store import remove_tree

COMPILE_SECONDS = 8
MOST_NOTED = 20_000  # from one conversion
_COMPILED = re.compile(r"([\w/-]+)\.[\w-]+\.pyc", re.ASCII)


def supply(context: Context, environment: Environment) -> None:
    """Start the toolkit's bytecode afresh, with that of the modules which other conversions have needed."""
    prefix, (base, roots) = context.toolkit.folder / "bytecode", _places(context, environment)
    wanted = (line.partition("/") for line in sorted(_wanted(context)))
    paths = (f"{roots[root]}/{module}.py" for root, _, module in wanted if root in roots)
    remove_tree(prefix)  # it may hold links that foreign code has made
    prefix.mkdir()
    if not roots or not (sources := [path for path in paths if os.path.isfile(path)]):
        return
    (store := context.cache / "bytecode" / digest(str(base))).mkdir(exist_ok=True)
    job = {"sources": sources, "store": str(store), "prefix": str(prefix), "cores": context.cores}
    (request := context.scratch / "bytecode.json").write_bytes(msgspec.json.encode(job | {"seconds": COMPILE_SECONDS}))
    python = base / "bin" / Path(roots["standard"]).name
    confinement = sandbox.Confinement(
        cwd=prefix,
        read=[base, request, *map(Path, roots.values())],
        write=[prefix, store],
        limits=sandbox.Limits(seconds=10 * COMPILE_SECONDS),
        sandbox=context.sandbox,
    )
    sandbox.run(
        [str(python), "-I", "-S", "-B", f"{PACKAGE}/guests/python/boot.py", "bytecode", str(request)], confinement
    )


def note(context: Context, environment: Environment) -> None:
    """Remember which modules this conversion has imported."""
    prefix, imported = context.toolkit.folder / "bytecode", set()
    for name, root in _places(context, environment)[1].items():
        folder = Path(f"{prefix}{root}")
        found = (_COMPILED.fullmatch(str(file.relative_to(folder))) for file in sandbox.files.regular_files(folder))
        imported |= {f"{name}/{match[1]}" for match in found if match}
    if new := sorted(imported - _wanted(context))[:MOST_NOTED]:
        _list_file(context).parent.mkdir(parents=True, exist_ok=True)
        with _list_file(context).open("ab", buffering=0) as file:
            file.write("".join(f"{line}\n" for line in new).encode())


def _places(context: Context, environment: Environment) -> tuple[Path, dict[str, str]]:
    """The base interpreter, and the folders of modules. Before Python 3.8 there is no separate place for bytecode."""
    base = Path(environment.workers["python"].read[0])
    minor = int(environment.versions["python"].split(".")[1])
    library = f"lib/python3.{minor}"
    roots = {
        "standard": f"{base}/{library}",
        "installed": f"{context.toolkit.folder}/python/{library}/site-packages",
        "guest": f"{PACKAGE}/guests",
    }
    return base, roots if minor >= 8 and (base / "bin" / f"python3.{minor}").exists() else {}


def _wanted(context: Context) -> set[str]:
    try:
        return set(_list_file(context).read_text(encoding="ascii").split())
    except FileNotFoundError:
        return set()


def _list_file(context: Context) -> Path:
    return context.cache / "bytecode" / "wanted.txt"
