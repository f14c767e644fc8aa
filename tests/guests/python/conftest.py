import tempfile
from pathlib import Path

import pytest
from support.pipes import PipedWorker

from toolrosella.errors import ToolRosellaError
from toolrosella.tables import TableService


@pytest.fixture(scope="package")
def worker(tmp_path_factory):
    """One worker for all tests that leave no state behind, with the real table reader."""
    folder, exchange = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("exchange")
    service = TableService()

    def tables(need):
        try:
            if need["need"] == "write_table":
                service.write(Path(need["folder"]), Path(need["path"]), [folder])
                return {}
            into = Path(tempfile.mkdtemp(dir=exchange))
            service.read(Path(need["path"]), need["options"], [folder], into)
            return {"folder": str(into)}
        except (ToolRosellaError, OSError) as error:
            return {"error": {"type": "TableError", "message": str(error)}}

    with PipedWorker(folder, tables=tables) as started:
        yield started
    service.close()
