"""Notice a program that only waits, as a server or a window does. Where there is no /proc, none is ever noticed."""

import os
import time
from contextlib import suppress
from typing import Optional

QUIET_SECONDS = 2.0

_LOOK_EVERY = 0.25
_NOISE_TICKS = 2  # a waiting program still wakes to poll


class Idleness:
    """Watches the processes of one session."""

    def __init__(self, session: int) -> None:
        self._session, self._ticks = session, 0
        self._since = self._looked = time.monotonic()

    def has_lasted(self) -> bool:
        now = time.monotonic()
        if now - self._looked >= _LOOK_EVERY:
            self._looked, ticks = now, self._ticks_if_asleep()
            if ticks is None or abs(ticks - self._ticks) > _NOISE_TICKS:
                self._since, self._ticks = now, ticks or 0
        return now - self._since > QUIET_SECONDS

    def _ticks_if_asleep(self) -> Optional[int]:
        members = []
        with suppress(OSError):
            for name in filter(str.isdecimal, os.listdir("/proc")):
                with suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:
                    fields = file.read().rpartition(b")")[2].split()
                    members += [fields] if fields[3:4] == [str(self._session).encode()] else []
        if not members or any(fields[0] not in (b"S", b"Z") for fields in members):
            return None
        return sum(int(ticks) for fields in members for ticks in fields[11:15])
