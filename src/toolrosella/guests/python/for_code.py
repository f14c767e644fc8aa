"""The libraries that the host has installed for a caller's code. A tool's arguments are never made with them."""

import glob
import importlib
import os
import sys
from contextlib import contextmanager
from typing import Any, Iterator, List

from ..protocol.plans import FOR_CODE

_making_inputs: List[bool] = []


def put_on_the_path(toolkit: str) -> None:
    found = sorted(glob.glob(os.path.join(glob.escape(toolkit), FOR_CODE, "[0-9]*"))) if toolkit else []
    new = [folder for folder in found if folder not in sys.path]
    if new:
        sys.path += new
        importlib.invalidate_caches()


@contextmanager
def making_inputs() -> Iterator[None]:
    _making_inputs.append(True)
    try:
        yield
    finally:
        _making_inputs.pop()


def is_hidden(module: Any) -> bool:
    return not _making_inputs and "/{}/".format(FOR_CODE) in (getattr(module, "__file__", None) or "")
