import os
from contextlib import closing

import pytest
from support.tables import receive

from toolrosella.tables import TableService
from toolrosella.tables import service as host

# The reader is ended by a signal, so it saves its counts after each answer.
MEASURED = """
import coverage
counts = coverage.Coverage({file!r}, data_suffix=True, branch=True, include=sys.argv[2] + "/*", config_file=False)
counts.start()
import reader.main
answer = reader.main._answer
reader.main._answer = lambda *request: (answer(*request), counts.save())[0]
"""


@pytest.fixture(scope="session")
def service():
    """Under `.ci/coverage`, the reader runs with no sandbox, in which it could not leave its counts."""
    file = os.environ.get("COVERAGE_FILE")
    with closing(TableService(sandbox=not file)) as tables:
        if file:
            with pytest.MonkeyPatch.context() as patch:
                boot = host._BOOT.replace("from reader.main", MEASURED.format(file=file) + "from reader.main")
                patch.setattr(host, "_BOOT", boot)
                with tables._reader(None):
                    pass
        yield tables


@pytest.fixture
def read(service, tmp_path):
    """`read(content or path, name=, **options)`"""

    def read(content, name="data.csv", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return receive(service, path, tmp_path, **options)

    return read
