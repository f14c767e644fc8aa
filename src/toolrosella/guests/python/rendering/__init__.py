"""Steps as a Python script that needs the library alone. This job runs on the host's own interpreter.

It reads the job as one line of JSON. It writes a line for each table that it needs, which the host answers with a
folder, and last a line with the `script` or an `error`.
"""

import json
import sys
from pathlib import Path
from typing import List

from ...protocol.columns import Table, load
from ...protocol.notation import FORMULA
from ...protocol.values import Spec
from ..faults import Fault
from ..values.kinds import script_helpers
from .steps import Writer

script_helpers(Path(__file__).with_name("helpers.txt").read_text("utf-8").replace("FORMULA", repr(FORMULA)))


def main(arguments: List[str]) -> None:
    def read(name: str, options: Spec) -> Table:
        _say({"table": name, "options": options, "step": place})
        return load(json.loads(sys.stdin.readline()))

    job = json.loads(sys.stdin.readline())
    writer = Writer(job, read)
    for place, step in enumerate(job["steps"]):  # noqa: B007 - `read` uses it
        try:
            writer.write(step)
        except (Fault, AttributeError, KeyError, TypeError, ValueError) as error:
            return _say({"error": f"The step {step['tool']} cannot be written as Python: {error}"})
    return _say({"script": writer.text()})


def _say(message: Spec) -> None:
    print(json.dumps(message), flush=True)
