"""SIGINT as the host means it: stop this request, and go on serving."""

import os
import signal
from contextlib import contextmanager
from typing import Any, Iterator


class _Switch:
    is_on = False
    process = 0


def listen() -> None:
    _Switch.process = os.getpid()
    signal.signal(signal.SIGINT, _on_signal)


def allow(is_on: bool) -> None:
    """The host signals over and over until it has an answer. One request is interrupted once, so it can tidy up."""
    _Switch.is_on = is_on


@contextmanager
def held_back() -> Iterator[None]:
    """Around a message to the host and its answer, which must not be left half sent or unread."""
    was_on, _Switch.is_on = _Switch.is_on, False
    try:
        yield
    finally:
        _Switch.is_on = was_on


def _on_signal(*_: Any) -> None:
    if _Switch.is_on or os.getpid() != _Switch.process:
        _Switch.is_on = False
        raise KeyboardInterrupt
