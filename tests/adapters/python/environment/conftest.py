import pytest
from support.index import Builder, Index, use_only


@pytest.fixture
def index(tmp_path, monkeypatch):
    made_up = Index(tmp_path / "index")
    use_only(made_up, monkeypatch)
    return made_up


@pytest.fixture
def builder(tmp_path, index):
    """Builds against the made-up index, with a cache of its own."""
    return Builder(tmp_path, tmp_path / "cache")


@pytest.fixture
def real_builder(tmp_path, store):
    """Builds against the machine's own index."""
    return Builder(tmp_path, store.cache)
