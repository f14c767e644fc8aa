"""The confinement of a toolkit's own programs."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from toolrosella.sandbox.confinement import Confinement, Limits
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import PACKAGE, Toolkit
from toolrosella.toolkit.model import WorkerSpec


def own_python() -> tuple[Path, ...]:
    """What must be readable for our own interpreter to start."""
    return Path(sys.executable), Path(sys.prefix), Path(sys.base_prefix)


def command_of(toolkit: Toolkit, spec: WorkerSpec) -> list[str]:
    return [toolkit.expand(word) for word in spec.command]


def for_guest(toolkit: Toolkit, spec: WorkerSpec, cwd: Path, **more: Any) -> Confinement:
    """Read the toolkit, write `cwd` and HOME. Of `more`, `read`, `write`, `hide` and `env` add; the rest replace."""
    read = [toolkit.folder, PACKAGE / "guests", *(Path(toolkit.expand(path)) for path in spec.read)]
    if any("{python}" in word for word in spec.command):
        read += own_python()
    # The toolkit may be in a store other than the default one.
    stores = [folder.parent for folder in toolkit.folder.parents[1:2] if folder.name == "toolkits"]
    confinement = Confinement(
        cwd=cwd,
        read=(*read, *more.pop("read", ())),
        write=(cwd, *more.pop("write", ())),
        env={name: toolkit.expand(value) for name, value in spec.env.items()} | dict(more.pop("env", {})),
        home=toolkit.home,
        hide=(*stores, *more.pop("hide", ())),
    )
    return replace(confinement, **more)


def for_conversion(context: Context, spec: WorkerSpec, cwd: Path, seconds: float | None, **more: Any) -> Confinement:
    """The same during a conversion: on its terms, and not past its deadline."""
    left = max(context.deadline - time.monotonic(), 0.0)
    limits = more.pop("limits", Limits())
    limits = replace(
        limits, seconds=left if seconds is None else min(seconds, left), memory=limits.memory or context.memory
    )
    terms = {"sandbox": context.sandbox, "network": context.network, "secrets": context.secrets, "limits": limits}
    return for_guest(context.toolkit, spec, cwd, **(terms | more))
