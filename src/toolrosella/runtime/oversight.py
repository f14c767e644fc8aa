"""What a call may do in the folders that the user lets it write, decided as it happens."""

import asyncio
import os
from concurrent.futures import CancelledError, Future

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.consent import Consent, overwriting
from toolrosella.runtime.replacing import Replacing
from toolrosella.runtime.workfolder import Stamp, stamp_at
from toolrosella.sandbox import Overseer


class Oversight:
    """Use it as a context around the request. The sandbox asks from a thread of its own, while the tool waits."""

    def __init__(self, overseer: Overseer, replacing: Replacing, consent: Consent | None) -> None:
        self.touched: dict[str, Stamp | None] = {}  # each file that the call opened to write, as it was before
        self.refusal: CallError | None = None
        self._overseer, self._replacing, self._consent = overseer, replacing, consent
        self.lends_network = bool(consent and consent.decisions.get("network") == "approved")
        self._loop = asyncio.get_running_loop()
        self._question: Future[None] | None = None

    def __enter__(self) -> "Oversight":
        self._overseer.decide = self._may_write
        self._overseer.lends_network = self.lends_network
        return self

    def __exit__(self, *exception: object) -> None:
        self._overseer.decide, self._overseer.lends_network = None, False
        if self._question:
            self._question.cancel()

    def _may_write(self, path: str, may_only_read: bool) -> bool:
        if path not in self.touched:
            is_free = os.path.islink(path) or not os.path.isfile(path) or self._replacing.allows(path)
            if not (is_free or self._is_approved(path, may_only_read)):
                return False
            self.touched[path] = stamp_at(path)
        return True

    def _is_approved(self, path: str, may_only_read: bool) -> bool:
        """A database is opened for writing even to be read, and does without if it must."""
        if self._consent is None or self.refusal:
            return False
        if not (risks := self._consent.open_among(overwriting([path]))):
            return True
        self._question = asyncio.run_coroutine_threadsafe(self._consent.obtain(risks), self._loop)
        try:
            self._question.result()
        except CallError as refusal:
            self.refusal = None if may_only_read else refusal
            return False
        except CancelledError:
            return False
        return True
