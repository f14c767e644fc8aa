import sys
from dataclasses import replace

import pytest
from support.machine import all_backends

from toolrosella import sandbox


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
