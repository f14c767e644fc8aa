"""Libraries for tables and plots, installed when a caller's code first wants them.

They lie beside the toolkit's environment, at the end of the path of a process that has run code. So the proved
environment stays as it is, and a running process can take them up.
"""

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from toolrosella import locks, rules, sandbox
from toolrosella.guests.protocol.plans import FOR_CODE
from toolrosella.packages import uv
from toolrosella.packages.failures import failure
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Manifest, WorkerSpec
from toolrosella.toolkit.store import Store, remove_tree

LOCK = "requirements.txt"
SECONDS = 300
_SLOW_TO_COMPILE = {"matplotlib": "matplotlib.pyplot", "scipy": "scipy.stats"}


def folders(toolkit: Path) -> list[Path]:
    """One for each time that some were added, with its lock."""
    return sorted(lock.parent for lock in (toolkit / FOR_CODE).glob(f"[0-9]*/{LOCK}"))


def added(toolkit: Path) -> dict[str, str]:
    texts = ((folder / LOCK).read_text() for folder in folders(toolkit))
    return {name: version for text in texts for name, version in re.findall(r"(?m)^([\w.-]+)==(\S+)", text)}


def lacking(toolkit: Toolkit, manifest: Manifest, code: str, also: Collection[str]) -> list[str]:
    """Those that this code, or its inputs, would use and not find."""
    code = code.replace("\\n", "\n")  # a taught function's source stands in quotes
    wanted = {*rules.matching("python_environments", "for_code", code), *also} - manifest.versions.keys()
    has_environment = wanted and (toolkit.folder / "python/bin/python").exists()
    return sorted(wanted - added(toolkit.folder).keys()) if has_environment else []


def add(toolkit: Toolkit, manifest: Manifest, names: list[str], store: Store, is_sandboxed: bool) -> list[uv.Pin]:
    """Of the source's date if possible, and never with another version of anything that is there."""
    (top := toolkit.folder / FOR_CODE).mkdir(exist_ok=True)
    with locks.exclusive(toolkit.folder.parent / ".for-code"), store.scratch() as scratch:
        partial = top / ".partial"
        context = Context(toolkit, manifest.source, scratch, store.cache, time.monotonic() + SECONDS, is_sandboxed)
        present = manifest.versions | added(toolkit.folder)
        if not (pins := [pin for pin in _resolved(context, names, present) if pin.name not in present]):
            return []
        remove_tree(partial)
        uv.unpack(context, Path(os.path.realpath(toolkit.folder / "python/bin/python")), partial, *pins)
        (partial / LOCK).write_text("".join(f"{pin.line()}\n" for pin in pins))
        partial.rename(top / f"{len(folders(toolkit.folder)) + 1:02}")
        _compile(context, manifest.workers["python"], [_SLOW_TO_COMPILE.get(name, name) for name in names])
    return pins


def _resolved(context: Context, names: list[str], present: dict[str, str]) -> list[uv.Pin]:
    python = ".".join(present["python"].split(".")[:2])
    kept = [f"{name}=={version}" for name, version in present.items() if name != "python" and version[:1].isdigit()]
    for as_of in dict.fromkeys([context.source.date[:10], ""]):
        with suppress(uv.Unresolvable):
            return uv.resolve(context, python, uv.ResolveRequest(names, constraints=kept, as_of=as_of))
    raise failure("unresolvable", f"No wheels of {', '.join(names)} fit the toolkit's packages.")


def _compile(context: Context, spec: WorkerSpec, modules: list[str]) -> None:
    """A serving process cannot write bytecode, and would compile them at every start."""
    toolkit = context.toolkit
    code = f"import sys; sys.path += {list(map(str, folders(toolkit.folder)))!r}; import {', '.join(modules)}"
    confinement = sandbox.for_conversion(context, spec, context.scratch, None, write=[toolkit.folder / "bytecode"])
    sandbox.run([sandbox.command_of(toolkit, spec)[0], "-c", code], confinement)
