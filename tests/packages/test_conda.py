import pickle
import subprocess
import sys

import pytest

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
