"""An object's text is taken under fixed settings, since tutorials and tests change how arrays and tables print."""

import os
import sys
from contextlib import ExitStack, contextmanager, suppress
from typing import Iterator

_TERMINAL = ("COLUMNS", "LINES")
_NUMPY = {
    "precision": 8,
    "threshold": 1000,
    "edgeitems": 3,
    "linewidth": 75,
    "suppress": False,
    "formatter": None,
    "sign": "-",
    "floatmode": "maxprec",
    "legacy": False,
}
_PANDAS = {
    "max_rows": 60,
    "max_columns": 20,
    "max_colwidth": 50,
    "width": 80,
    "precision": 6,
    "float_format": None,
    "expand_frame_repr": True,
}


@contextmanager
def fixed() -> Iterator[None]:
    terminal = {name: os.environ.pop(name) for name in _TERMINAL if name in os.environ}
    with ExitStack() as undo:
        undo.callback(os.environ.update, terminal)
        with suppress(KeyError, AttributeError):  # it is not loaded, or is too old
            undo.enter_context(sys.modules["numpy"].printoptions(**_NUMPY))
        with suppress(KeyError, AttributeError):
            pairs = [part for name, value in _PANDAS.items() for part in ("display." + name, value)]
            undo.enter_context(sys.modules["pandas"].option_context(*pairs))
        yield
