"""Ranking by meaning, with the real model from the Hugging Face hub."""

import pytest
from support.manifests import publish_tools, tool

from toolrosella import api
from toolrosella.errors import ToolRosellaError
from toolrosella.search import find_tools
from toolrosella.search.model import SHA256
from toolrosella.toolkit.store import Store

QUESTION = "When does daylight begin tomorrow?"


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "home")
    publish_tools(store, "chem", [tool("chem.balance", "Balance a chemical equation.")])
    publish_tools(store, "sky", [tool("sky.sunrise", "The time at which the Sun rises."), tool("sky.mass", "A mass.")])
    return store


def found(query, store, **more):
    return [hit.tool for hit in find_tools(query, store=store, **more)]


def test_a_question_finds_a_tool_that_has_none_of_its_words(store, tmp_path):
    assert found(QUESTION, store) == []
    try:
        assert api.index(meaning=True, store=store)
    except ToolRosellaError as error:
        if "cannot be had" not in str(error):
            raise
        pytest.skip("The hub cannot be reached.")
    assert found(QUESTION, store)[0] == "sky:sunrise"
    assert found(QUESTION, store, toolkit="chem") == []
    assert found("sky.mass", store)[0] == "sky:mass"
    assert found("mortgage interest", store) == []
    publish_tools(store, "sky", [tool("sky.dawn", "The time of morning twilight.")])
    assert found(QUESTION, store) == ["sky:dawn"]
    assert api.index(model_folder=store.root / "search-model", store=Store(tmp_path / "other"))
    assert not api.index(meaning=False, store=store)
    assert found(QUESTION, store) == []


def test_another_model_is_refused_and_leaves_nothing(store, tmp_path):
    for name in SHA256:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("other")
    with pytest.raises(ToolRosellaError, match="not the expected file"):
        api.index(model_folder=tmp_path, store=store)
    assert not api.index(store=store)
