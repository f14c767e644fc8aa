import pytest
from support.index import Bench, Index, use_only


@pytest.fixture
def index(tmp_path, monkeypatch):
    made_up = Index(tmp_path / "index")
    use_only(made_up, monkeypatch)
    return made_up


@pytest.fixture
def bench(tmp_path, index):
    """Builds against the made-up index, with a cache of its own."""
    return Bench(tmp_path, tmp_path / "cache")


@pytest.fixture
def real_bench(tmp_path, store):
    """Builds against the machine's own index."""
    return Bench(tmp_path, store.cache)
