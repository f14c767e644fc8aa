"""A machine with neither Landlock nor bubblewrap, and one whose usual store has a space."""

import shutil
import subprocess

import platformdirs
import pytest

from toolrosella import sandbox
from toolrosella.packages.sandboxing import ensure_sandbox
from toolrosella.progress import quiet
from toolrosella.sandbox import backends, bubblewrap, landlock
from toolrosella.toolkit.store import default_root


def test_bubblewrap_is_fetched_from_conda_forge(monkeypatch, request, tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "--user", "true"]).returncode:
        pytest.skip("this machine has no user namespaces")
    monkeypatch.setenv("TOOLROSELLA_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("TOOLROSELLA_SANDBOX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(landlock, "version", lambda: 0)
    request.addfinalizer(backends.obstacle.cache_clear)
    backends.obstacle.cache_clear()
    ensure_sandbox(quiet)
    assert (sandbox.backend_name(), bubblewrap.program()) == ("bubblewrap", f"{bubblewrap.own_prefix()}/bin/bwrap")
    assert sandbox.run(["echo", "inside"], sandbox.Confinement(tmp_path)).stdout == "inside\n"


def test_a_new_store_has_no_space_in_its_path_and_an_old_one_stays(monkeypatch, tmp_path):
    usual = tmp_path / "Application Support" / "toolrosella"
    monkeypatch.delenv("TOOLROSELLA_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(platformdirs, "user_data_path", lambda name: usual)
    assert default_root() == tmp_path / ".local/share/toolrosella"
    usual.mkdir(parents=True)
    assert default_root() == usual
