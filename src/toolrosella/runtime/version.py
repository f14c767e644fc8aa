"""One version of a toolkit, as it is being served."""

import os
import time
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from toolrosella import sandbox
from toolrosella.integrity import edited_source_files, some_of
from toolrosella.packages.downloads.terms import proxy_for
from toolrosella.runtime import risk
from toolrosella.runtime.code import LANGUAGES
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.session import Session
from toolrosella.runtime.settling import Settler
from toolrosella.runtime.worker import Worker
from toolrosella.runtime.workfolder import stamp_at
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Manifest
from toolrosella.toolkit.store import in_use

if TYPE_CHECKING:
    from toolrosella.search import MemoryIndex

LOOK_SECONDS = 1.0
_OUTDATED = "This is {name} as it was converted. You have since edited {files}: run `toolrosella update {name}`."


class Version:
    """It stays on disk until it is closed."""

    def __init__(self, toolkit: Toolkit, manifest: Manifest | None = None) -> None:
        self.toolkit = toolkit
        self._current = f"{toolkit.folder.parent}/current"
        self._is_published = os.path.realpath(self._current) == str(toolkit.folder)
        self._stamp = stamp_at(str(toolkit.manifest_file))
        self._outdated, self._next_look = "", 0.0
        with ExitStack() as stack:
            stack.enter_context(in_use(toolkit))
            self.manifest = manifest or toolkit.manifest
            self._held = stack.pop_all()

    def close(self) -> None:
        self._held.close()

    def successor(self) -> Toolkit | None:
        """What the store has under this name now, if it was converted again, updated, taught or proved."""
        if not self._is_published or stamp_at(f"{self._current}/manifest.json") in (None, self._stamp):
            return None
        return Toolkit(self.toolkit.folder.with_name(os.readlink(self._current)), self.toolkit.home)

    def runs_as(self, other: "Version") -> bool:
        """Whether only its proofs differ, so that the other's processes and their objects can go on."""
        own, others = ((each.toolkit, each.manifest.workers, each.manifest.versions) for each in (self, other))
        return own == others

    def outdated(self) -> str:
        """Says so if the folder that it was made from has been edited since. It looks at most once a second."""
        if (began := time.monotonic()) > self._next_look:
            edited = edited_source_files(self.toolkit)
            self._next_look = began + max(LOOK_SECONDS, 100 * (time.monotonic() - began))
            self._outdated = _OUTDATED.format(name=self.manifest.name, files=some_of(edited)) if edited else ""
        return self._outdated

    def launch(self, name: str, policy: Policy, paths: Paths, session: Session, replay: bool) -> Worker:
        spec, can_trap = self.manifest.workers[name], policy.sandbox and not replay and sandbox.can_trap()
        proxy = None if policy.allows("network") else proxy_for(self.toolkit, policy.hosts, policy.sandbox)
        confinement = sandbox.for_guest(
            self.toolkit,
            spec,
            paths.run.path,
            read=(*policy.read, *policy.write, session.work.path, session.exchange),
            write=paths.guest_writes,
            hide=list(map(Path, paths.secrets.now())),
            overseer=sandbox.Overseer() if can_trap else None,
            guarded=paths.guest_writes if can_trap else (),
            borrows_network=can_trap and self._wants_network and not policy.allows("network") and not proxy,
            proxy=proxy,
            network=policy.allows("network"),
            secrets=policy.secrets,
            gpu=replay or any(tool.effects.gpu for tool in self.manifest.all_tools),
            limits=policy.limits,
            sandbox=policy.sandbox,
        )
        start = {"op": "start", "config": spec.config, "prefixes": spec.prefixes, "replay": replay}
        start["toolkit"] = str(self.toolkit.folder)
        return Worker(sandbox.command_of(self.toolkit, spec), confinement, start, policy.cpu)

    @cached_property
    def first_worker(self) -> str:
        """That of the best tool."""
        workers = self.manifest.workers
        return next((tool.worker for tool in self.manifest.tools if tool.worker in workers), next(iter(workers)))

    @cached_property
    def worker_for_values(self) -> str:
        """A program's worker knows only files and text."""
        workers = (tool.worker for tool in self.manifest.tools if tool.kind != "command")
        return next(filter(self.manifest.workers.__contains__, workers), self.first_worker)

    @cached_property
    def worker_for_code(self) -> str:
        """One that holds a library, if there is any. A program's worker has no paths to import."""
        of_programs = {tool.worker for tool in self.manifest.tools if tool.kind == "command"}
        workers = {name: self.manifest.workers.get(name) for name in (self.worker_for_values, *self.manifest.workers)}
        fitting = (name for name, spec in workers.items() if spec and spec.language in LANGUAGES and spec.prefixes)
        return next((name for name in fitting if name not in of_programs), "")

    @cached_property
    def _wants_network(self) -> bool:
        return any(tool.effects.network for tool in self.manifest.all_tools)

    @cached_property
    def settler(self) -> Settler:
        return Settler(self.manifest)

    @cached_property
    def guarded(self) -> frozenset[str]:
        return risk.guarded_names(self.manifest.all_tools)

    @cached_property
    def index(self) -> "MemoryIndex":
        from toolrosella.search import MemoryIndex

        return MemoryIndex(self.toolkit, self.manifest)
