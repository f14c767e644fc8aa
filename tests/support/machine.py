"""The sandboxes of this machine, and running as an ordinary user when the tests run as root."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import toolrosella
from toolrosella.sandbox import backends
from toolrosella.toolkit.store import remove_tree

NOBODY = 65534


def _needs(backend):
    obstacle = backends.obstacle(backend) if backend in backends.BACKENDS else ""
    return pytest.mark.skipif(bool(obstacle), reason=f"{backend}: {obstacle}")


def all_backends():
    return [pytest.param(name, marks=_needs(name)) for name in backends.BACKENDS]


def scenes(*quick, confined=True):
    """Runs a test for each kind of user under each backend, or with none. All but the `quick` pairs are slow."""
    pairs = [(kind, name) for kind in ("root", "ordinary") for name in (backends.BACKENDS if confined else ["none"])]
    cases = [
        pytest.param(pair, id="-".join(pair), marks=[_needs(pair[1]), *([] if pair in quick else [pytest.mark.slow])])
        for pair in pairs
    ]
    return pytest.mark.parametrize("scene", cases, indirect=True)


class User:
    """Runs our package from a folder of that user's own."""

    def __init__(self, folder, python=sys.executable, uid=None):
        self.folder, self.python, self.uid = folder, python, uid

    def run(self, *arguments, cwd=None, env=None):
        variables = os.environ | {"TOOLROSELLA_HOME": str(self.folder / "store")}
        identity = {}
        if self.uid is not None:
            subprocess.run(["chown", "-hR", f"{self.uid}:{self.uid}", self.folder], check=True)
            identity = {"user": self.uid, "group": self.uid, "extra_groups": []}
            path = os.pathsep.join(filter(lambda folder: not folder.startswith("/root"), os.get_exec_path()))
            variables |= {"HOME": str(self.folder / "home"), "TOOLROSELLA_CACHE": "", "PATH": path}
        command = [self.python, *map(str, arguments)]
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run(command, cwd=cwd or self.folder, env=variables | (env or {}), **streams, **identity)

    def cli(self, *arguments, **more):
        return self.run("-m", "toolrosella", *arguments, **more)


@contextmanager
def user(kind):
    """`kind` is "root" or "ordinary". The folder is outside pytest's, which only its owner may enter."""
    if kind == "root" and os.geteuid():
        pytest.skip("the tests do not run as root")
    folder = Path(tempfile.mkdtemp(prefix="trs-user-")).resolve()
    try:
        yield _nobody(folder) if kind == "ordinary" and not os.geteuid() else User(folder)
    finally:
        remove_tree(folder)


def _nobody(folder):
    """Root's own interpreter is often in its home, so the system's is given our packages."""
    from uv import find_uv_bin

    name = f"python{sys.version_info[0]}.{sys.version_info[1]}"
    if not (system := shutil.which(name, path="/usr/bin:/usr/local/bin")):
        pytest.skip(f"there is no {name} that another user can run")
    (folder / "home").mkdir()
    subprocess.run([system, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    places = [*site.getsitepackages(), str(Path(toolrosella.__file__).parent.parent)]
    (folder / "venv/lib" / name / "site-packages/ours.pth").write_text("\n".join(places))
    (folder / "venv/bin/uv").symlink_to(find_uv_bin())
    nobody = User(folder, str(folder / "venv/bin/python"), NOBODY)
    if nobody.run("-c", "import msgspec, toolrosella").returncode:
        pytest.skip("another user cannot read this checkout")
    return nobody


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


def have_ended(processes):
    def is_running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(is_running, processes))
