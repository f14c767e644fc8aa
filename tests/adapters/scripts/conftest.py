from functools import partial

import pytest
from support.scripts import studied


@pytest.fixture
def study(tmp_path):
    return partial(studied, tmp_path)
