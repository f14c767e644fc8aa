import subprocess
import sys

import pytest
from support.index import write_files

RUN = """
import pytest
from toolrosella.guests.python.trace.settings import run_pytest
class Ours:
    collected = False
run_pytest(pytest, ["-q", "test_it.py"], Ours())
"""


@pytest.mark.parametrize("plugin", ["import not_installed", "def pytest_configure(): raise AttributeError('old')"])
def test_a_plugin_that_stops_pytest_costs_no_test(tmp_path, plugin):
    files = {
        "stale-1.dist-info/METADATA": "Name: stale\nVersion: 1\n",
        "stale-1.dist-info/entry_points.txt": "[pytest11]\nstale = stale\n",
        "stale.py": plugin,
        "test_it.py": "def test_it(): pass",
    }
    run = subprocess.run([sys.executable, "-c", RUN], cwd=write_files(tmp_path, files), capture_output=True, text=True)
    assert "1 passed" in run.stdout
