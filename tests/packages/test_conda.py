import asyncio
import dataclasses
import json
import pickle
import subprocess
import sys

import pytest

from toolrosella.packages import conda
from toolrosella.toolkit.findings import StageError

# The thread that delivers rattler's answer is held up just after it has woken the loop, as on a busy machine.
ASK_AND_EXIT = """
import asyncio, atexit, pickle, sys, time
from toolrosella.packages import conda
from toolrosella.toolkit.findings import StageError

events = []
atexit.register(lambda: print(*events))
wake = asyncio.BaseEventLoop.call_soon_threadsafe

def wake_and_linger(*arguments, **more):
    events.append("entered")
    handle = wake(*arguments, **more)
    time.sleep(0.02)
    events.append("left")
    return handle

asyncio.BaseEventLoop.call_soon_threadsafe = wake_and_linger
try:
    getattr(conda, sys.argv[1])(pickle.load(sys.stdin.buffer), ["absent"])
except StageError:
    pass
"""


@pytest.mark.parametrize("question", ["offered", "solve"], ids=["an answer", "an error"])
def test_python_does_not_shut_down_while_a_thread_of_rattler_is_inside_it(builder, index, question):
    noarch = index.folder / "no-channel" / "noarch"
    noarch.mkdir(parents=True)
    (noarch / "repodata.json").write_text('{"packages": {}}')
    context = pickle.dumps(builder.context({"model.py": "x = 1\n"}))
    done = subprocess.run([sys.executable, "-c", ASK_AND_EXIT, question], input=context, capture_output=True)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, [b"entered", b"left"], b"")


def test_a_conversion_solves_each_question_once(builder, index):
    noarch = index.folder / "no-channel" / "noarch"
    noarch.mkdir(parents=True)
    record = {"name": "tide", "version": "1.2", "build": "0", "build_number": 0, "subdir": "noarch", "depends": []}
    (noarch / "repodata.json").write_text(json.dumps({"packages": {"tide-1.2-0.tar.bz2": record}}))
    said = []
    context = dataclasses.replace(builder.context({"model.py": "x = 1\n"}), progress=lambda _, line: said.append(line))

    async def as_in_a_repair_or_a_notebook():
        return conda.solve(context, ["tide"])

    for _ in range(2):
        assert asyncio.run(as_in_a_repair_or_a_notebook()) == {"tide": "1.2"}
        with pytest.raises(StageError, match="tide"):
            conda.solve(context, ["tide>2"])
    assert len(said) == 2
