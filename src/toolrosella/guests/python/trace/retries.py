"""Code that cannot reach a server often waits and tries again. With the network off, the waiting is left out."""

import socket
import time
from typing import Any


def skip_waits_between_retries() -> None:
    """Before the library is imported, which may keep its own name for `sleep`."""
    sleep, look_up, failed_at = time.sleep, socket.getaddrinfo, [float("-inf")]

    def noted_look_up(*args: Any, **kwargs: Any) -> Any:
        try:
            return look_up(*args, **kwargs)
        except socket.gaierror:
            failed_at[0] = time.monotonic()
            raise

    def impatient_sleep(seconds: float) -> None:
        is_retry = seconds > 0.05 and time.monotonic() - failed_at[0] < 0.5
        sleep(0.01 if is_retry else seconds)

    socket.getaddrinfo, time.sleep = noted_look_up, impatient_sleep  # type: ignore[assignment]
