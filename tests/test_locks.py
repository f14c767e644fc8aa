"""A store on a mount that refuses `flock`, as Lustre and NFS may."""

import errno
import fcntl
import json
import os
import shutil
import subprocess
import sys

import pytest
from filelock import Timeout
from support.index import Index, use_only, write_files

from toolrosella import locks

MOUNT = b"""
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int flock(int file, int operation) {
    char link[64], path[4096] = "";
    sprintf(link, "/proc/self/fd/%d", file);
    if (readlink(link, path, 4095) < 0 || !strstr(path, "/lustre/")) return syscall(SYS_flock, file, operation);
    errno = ENOSYS;
    return -1;
}
"""
LIBRARY = '''
import alpha

def half(x):
    """
    >>> half(3)
    1.5
    """
    return x / 2
'''


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs LD_PRELOAD and a compiler")
def test_a_repository_converts_and_is_called(tmp_path, monkeypatch):
    use_only(index := Index(tmp_path / "index"), monkeypatch)
    index.wheel("alpha", "1.0")
    source = write_files(tmp_path / "halves", {"halves.py": LIBRARY, "requirements.txt": "alpha"})
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "mount.so"], input=MOUNT, check=True)
    env = {"TOOLROSELLA_HOME": f"{tmp_path}/lustre/home", "TOOLROSELLA_CACHE": f"{tmp_path}/lustre/cache"}
    env = os.environ | env | {"LD_PRELOAD": str(tmp_path / "mount.so")}
    for words in (("convert", source), ("clean",), ("call", "halves", "halves.half", "x=5")):
        command = [sys.executable, "-m", "toolrosella", *words, "--json"]
        done = subprocess.run(command, env=env, cwd=source, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["result"] == 2.5
    assert not (tmp_path / "lustre/cache/uv/CACHEDIR.TAG").exists()  # uv, which calls the kernel itself, kept away


def test_markers_stand_in_for_locks_and_those_of_the_dead_do_not_count(tmp_path, monkeypatch):
    def refused(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refused)
    with locks.exclusive(tmp_path / "one"), pytest.raises(Timeout):
        locks.exclusive(tmp_path / "one", timeout=0).acquire()
    with locks.shared(path := tmp_path / "many"), locks.shared(path):
        assert locks.is_held(path)
    with subprocess.Popen(["true"]) as ended:
        pass
    (tmp_path / locks.HOLDERS / f"many@{os.uname().nodename}@{ended.pid}@0").touch()
    assert not locks.is_held(path)
    (tmp_path / locks.HOLDERS / f"many@another-node@{ended.pid}@0").touch()
    assert locks.is_held(path)
