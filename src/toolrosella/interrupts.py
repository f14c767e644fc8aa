"""A polite kill cleans up as Ctrl-C does, wherever it finds the program."""

import _thread
import os
import signal
import sys
import time
from types import FrameType

_RETRY_SECONDS = 0.01


def interrupt_when_terminated() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    sys.unraisablehook = _keep_interrupt


def _interrupt(number: int, frame: FrameType | None) -> None:
    # An exception in there can leave the import lock held, for which every other thread would wait for ever.
    if frame and frame.f_code.co_filename == "<frozen importlib._bootstrap>":
        _terminate_soon()
    else:
        raise KeyboardInterrupt


def _keep_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what a finalizer or a weak reference's callback raises, and the work would go on."""
    if lost.exc_type is KeyboardInterrupt:
        _terminate_soon()
    else:
        sys.__unraisablehook__(lost)


def _terminate_soon() -> None:
    def terminate() -> None:
        time.sleep(_RETRY_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    _thread.start_new_thread(terminate, ())  # `threading` takes locks that the interrupted code may hold
