"""How long `check` takes after one Python file has changed.

    python benchmarks/checking.py FOLDER FILE OLD NEW

A copy of FOLDER is recorded. It is then checked as it is, with a comment added to FILE, and with the text OLD of that
file made NEW, which must change a result. The exit status is 1 if a verdict is wrong or a median is over the target.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from toolrosella.toolkit.store import Store

TARGET_SECONDS = 10


def timed(folder, expected, *flags):
    variables = {"TOOLROSELLA_HOME": str(folder.with_name("store")), "TOOLROSELLA_CACHE": str(Store.default().cache)}
    command, began = [sys.executable, "-m", "toolrosella", "check", folder, *flags], time.perf_counter()
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != expected:
        sys.exit(f"Expected the status {expected}, and got {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - began


def measure(folder, options):
    file = folder / options.file
    original = file.read_text()
    print(f"| `check` | Seconds |\n|---|---|\n| The first, with `--record` | {timed(folder, 0, '--record'):.1f} |")
    cases = {
        "Nothing changed": (original, 0),
        "A comment added": (original + "# A comment.\n", 0),
        "A result changed": (original.replace(options.old, options.new), 1),
    }
    medians = []
    for title, (text, expected) in cases.items():
        file.write_text(text)
        medians.append(statistics.median(timed(folder, expected) for _ in range(options.runs)))
        print(f"| {title} | {medians[-1]:.1f} |", flush=True)
    print(f"\nLoad {os.getloadavg()[0]:.1f}; the target is {TARGET_SECONDS} s.")
    return max(medians) <= TARGET_SECONDS


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("folder", "file", "old", "new"):
        parser.add_argument(name)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    # Beside the cache, so that packages are linked and not copied.
    with tempfile.TemporaryDirectory(dir=Store.default().cache.parent) as scratch:
        sys.exit(not measure(shutil.copytree(options.folder, Path(scratch, "repository")), options))
