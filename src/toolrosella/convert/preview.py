"""A first conversion's tools can be called as soon as its environment stands, while their proof goes on."""

import time
from contextlib import ExitStack
from typing import Self

from filelock import Timeout
from msgspec.structs import replace

from toolrosella.convert.curation import curated
from toolrosella.convert.passes import Pass, unproved
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Conversion, Problem
from toolrosella.toolkit.folder import write_bytes, write_json
from toolrosella.toolkit.hints import hints_as_toml
from toolrosella.toolkit.store import Store, amendment_lock

_UNFINISHED = "Its conversion has not ended, so nothing is proved yet."
_IF_KILLED = "If it is no longer running, convert its source again."


class Preview:
    """It never takes the place of an earlier version, and is withdrawn unless the conversion ends in `publish`."""

    def __init__(self, store: Store, context: Context, start: float) -> None:
        self._store, self._context, self._start = store, context, start
        self._held = ExitStack()
        self._is_published = False
        self.seconds = 0.0  # until it was first shown

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._held:
            if self.seconds and not self._is_published:
                self._store.withdraw(self._context.toolkit)

    def show(self, built: Pass) -> None:
        """Again after each change of the environment, by which a server knows to start its processes anew."""
        toolkit, name = self._context.toolkit, built.manifest.name
        if all(symbol.load_error for symbol in built.symbols) or not (self.seconds or self._is_first(name)):
            return
        manifest = curated(unproved(built, _UNFINISHED).manifest, built.hints)
        failure = Problem(stage="observe", message=_UNFINISHED, hint=_IF_KILLED)
        write_bytes(toolkit.hints_file, hints_as_toml(built.hints).encode())
        write_json(toolkit.code_report_file, built.reports)
        write_json(toolkit.receipts_file, [])
        conversion = Conversion(name=name, source=manifest.source.spec, failure=failure)
        write_json(toolkit.conversion_file, conversion.counting(manifest))
        write_json(toolkit.manifest_file, replace(manifest, warning=f"{_UNFINISHED} {_IF_KILLED}"))
        if not self.seconds and self._store.find(name) is None:
            self.seconds = round(time.monotonic() - self._start, 2)
            self._store.publish(toolkit)
            self._context.progress("callable", f"{name} can be called from now on, while its tools are being proved")

    def publish(self) -> None:
        self._store.publish(self._context.toolkit)
        self._is_published = True

    def _is_first(self, name: str) -> bool:
        try:
            if self._store.find(name) is None:
                self._held.enter_context(amendment_lock(self._context.toolkit, timeout=0))
                return True
        except Timeout:  # another conversion has just taken the name
            pass
        return False
