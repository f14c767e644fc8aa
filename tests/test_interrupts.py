"""A termination is not lost where Python drops exceptions."""

import subprocess
import sys

import pytest

PROGRAM = """
import _imp, importlib, signal, sys, time
from toolrosella.interrupts import interrupt_when_terminated

interrupt_when_terminated()
try:
{}
    time.sleep(30)
except KeyboardInterrupt:
    print("interrupted", _imp.lock_held())
"""
IN_A_FINALIZER = """
    class Finalized:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)
    Finalized()
"""
# As if the signal came while the import system, forgetting a module's lock, had just taken the global one.
IN_THE_IMPORT_SYSTEM = """
    def deliver(frame, event, called):
        if event == "c_return" and called is _imp.acquire_lock and frame.f_code.co_name == "cb":
            sys.setprofile(None)
            signal.getsignal(signal.SIGTERM)(signal.SIGTERM, frame)
    sys.setprofile(deliver)
    importlib.import_module("colorsys")
"""


@pytest.mark.parametrize("place", [IN_A_FINALIZER, IN_THE_IMPORT_SYSTEM], ids=["finalizer", "import"])
def test_a_termination_interrupts_and_leaves_imports_free(place):
    done = subprocess.run([sys.executable, "-c", PROGRAM.format(place)], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("interrupted False\n", "")
