import compileall
import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from toolrosella.sandbox import backends, landlock
from toolrosella.toolkit.store import Store

FIXTURES = Path(__file__).parent / "fixtures"
# What guests import from the tests' own environment. In the sandbox they cannot write its bytecode themselves.
GUESTS_LIBRARIES = "joblib matplotlib.pyplot pandas pint polars python_calamine scipy.stats sympy xarray xlsxwriter"


def pytest_configure(config):
    """The tests start thousands of processes, and without bytecode each spends seconds on compiling."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    if "PYTEST_XDIST_WORKER" not in os.environ:
        compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=2)
        if config.getoption("numprocesses", None):
            subprocess.run([sys.executable, "-c", f"import {', '.join(GUESTS_LIBRARIES.split())}"], check=True)


@pytest.fixture(scope="session", autouse=True)
def store(tmp_path_factory):
    """One store for the whole run, shared by its processes, and never the user's own."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    if kept := os.environ.get("TOOLROSELLA_TEST_FOLDER"):
        (base := Path(kept).resolve()).mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLROSELLA_HOME", str(base / "store"))
        patch.setenv("TOOLROSELLA_CACHE", os.environ.get("TOOLROSELLA_CACHE") or str(base / "cache"))
        patch.setenv("TOOLROSELLA_CRAN", "file:///nonexistent")
        patch.setenv("TOOLROSELLA_MAVEN", "file:///usr/share/maven-repo")
        patch.delenv("TOOLROSELLA_MODEL", raising=False)
        yield Store.default()


@pytest.fixture(scope="session")
def converted(store):
    """Converts a folder of tests/fixtures once for the whole run. Tests must not change the toolkit."""
    from toolrosella.convert.conversion import convert

    def toolkit_of(fixture, **terms):
        name = Path(fixture).name
        with FileLock(store.root.parent / f"{name}.lock"):
            if store.find(name) is None:
                failure = convert(FIXTURES / fixture, name=name, store=store, **terms).failure
                assert failure is None, failure
        return store.open(name)

    return toolkit_of


@pytest.fixture(scope="session")
def cli(store):
    def run(*args, cwd=None, env=None, **more):
        command = [sys.executable, "-m", "toolrosella", *map(str, args)]
        more = more if "input" in more else {"stdin": subprocess.DEVNULL, **more}
        return subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, **more)

    return run


@pytest.fixture(params=[1, 2, 3, 5, 6])
def older_landlock(request, monkeypatch):
    """Each older ABI that differs from the one before it, in what we use."""
    if backends.BACKENDS.get("landlock") is None or landlock.version() < request.param:
        pytest.skip("this kernel lacks it")
    monkeypatch.setattr(landlock, "version", lambda: request.param)
    landlock.features.cache_clear()
    yield
    landlock.features.cache_clear()
