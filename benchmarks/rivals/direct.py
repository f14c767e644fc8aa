"""The library alone: `python direct.py MODULE ARGUMENTS` prints its result and the seconds to import and to call."""

import importlib
import json
import sys
import timeit

began = timeit.default_timer()
tool = importlib.import_module(sys.argv[1]).tool
imported = timeit.default_timer() - began
args = json.loads(sys.argv[2])
print(
    json.dumps(
        {"import": imported, "result": tool(**args), "call": timeit.timeit(lambda: tool(**args), number=100) / 100}
    )
)
