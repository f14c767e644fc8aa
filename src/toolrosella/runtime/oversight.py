"""What a call may do in the folders that the user lets it write, and on the network, decided as it happens."""

import asyncio
import os
from concurrent.futures import CancelledError, Future

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.consent import Consent, overwriting
from toolrosella.runtime.replacing import Replacing
from toolrosella.runtime.worker import Worker
from toolrosella.runtime.workfolder import Stamp, stamp_at


class Oversight:
    """Use it as a context around the request. The sandbox asks from a thread of its own, while the tool waits."""

    def __init__(self, worker: Worker, replacing: Replacing, consent: Consent | None) -> None:
        self.touched: dict[str, Stamp | None] = {}  # each file that the call opened to write, as it was before
        self.refusal: CallError | None = None
        self._overseer, self._replacing, self._consent = worker.overseer, replacing, consent
        self._worker = worker
        self._loop = asyncio.get_running_loop()
        self._question: Future[None] | None = None

    def __enter__(self) -> "Oversight":
        self._overseer.decide = self._may_write
        self._overseer.lends_network = self._may_connect
        return self

    def __exit__(self, *exception: object) -> None:
        self._overseer.decide, self._overseer.lends_network = None, None
        if self._question:
            self._question.cancel()

    def _may_write(self, path: str, may_only_read: bool) -> bool:
        if path not in self.touched:
            is_free = os.path.islink(path) or not os.path.isfile(path) or self._replacing.allows(path)
            # A database is opened for writing even to be read, and does without if it must.
            if not (is_free or self._is_approved(overwriting([path]), is_optional=may_only_read)):
                return False
            self.touched[path] = stamp_at(path)
        return True

    def _may_connect(self, may_be_probe: bool) -> bool:
        if not (self._consent and self._consent.if_connecting):
            return False
        if "network" not in self._consent.decisions and not may_be_probe:
            self._is_approved(self._consent.if_connecting, is_optional=False)
        is_lent = self._consent.decisions.get("network") == "approved"
        self._worker.has_borrowed_network |= is_lent
        return is_lent

    def _is_approved(self, risks: dict[str, str], is_optional: bool) -> bool:
        if self._consent is None or self.refusal:
            return False
        if not (risks := self._consent.open_among(risks)):
            return True
        self._question = asyncio.run_coroutine_threadsafe(self._consent.obtain(risks), self._loop)
        try:
            self._question.result()
        except CallError as refusal:
            self.refusal = None if is_optional else refusal
            return False
        except CancelledError:
            return False
        return True
