"""Run a repository's evidence and record the calls that it makes to the library.

The evidence is rewritten, not the library: wrappers around library functions change their signatures and identities,
and would miss compiled code, operators and attribute writes. What is recorded may be incomplete, and that is safe,
because only a replay that gives the same result earns a status.
"""

import importlib
import os
from typing import List

from ..jobs import read_job
from ..preparation import prepare
from .schedule import Scheduler


def main(argv: List[str]) -> None:
    plan = read_job(argv)
    prepare(plan["config"], os.path.dirname(plan["source"]))
    if any(symbol["lifted"] for symbol in plan["symbols"]):
        importlib.import_module("..scripts", __name__)
    importlib.import_module("..worker", __name__)  # its bytecode can be written now, and not when it serves
    Scheduler(plan).run()
