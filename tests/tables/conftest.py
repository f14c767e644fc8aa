import pytest
from support.tables import receive

from toolrosella.tables import TableService


@pytest.fixture(scope="session")
def service():
    tables = TableService()
    yield tables
    tables.close()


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
