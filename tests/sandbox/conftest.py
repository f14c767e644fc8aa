import sys
from dataclasses import replace

import pytest
from support.machine import all_backends

from toolrosella import sandbox
from toolrosella.sandbox import backends, landlock


@pytest.fixture(params=all_backends())
def backend(request):
    return request.param


@pytest.fixture
def confinement(backend, tmp_path):
    (work := tmp_path / "work").mkdir()
    limits = sandbox.Limits(seconds=120)
    return sandbox.Confinement(work, read=sandbox.own_python(), write=[work], limits=limits, backend=backend)


@pytest.fixture
def python(confinement):
    def run(code, *arguments, **changes):
        return sandbox.run([sys.executable, "-c", code, *arguments], replace(confinement, **changes))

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
