import json

import pytest
from support.manifests import tool

from toolrosella.runtime.describing import details_of


@pytest.mark.parametrize("count", [3, 30, 150, 3000])
def test_a_description_is_brief_unless_more_is_asked_for(count):
    choice = {"enum": ["a-choice-whose-name-is-longer-than-any-text-that-is-kept"], "description": "Words." * 30}
    schema = {"type": "object", "properties": {f"p{number}": choice for number in range(count)}}
    wordy = tool("a.fit", "Fit.", input_schema=schema, documentation="Theory. " * 1000)
    brief, full = details_of(wordy, is_full=False), details_of(wordy, is_full=True)
    assert len(json.dumps(brief)) < 4000 and brief["truncated"] and "p2" in json.dumps(brief)
    if count == 3:
        assert brief["input_schema"] == schema and full["documentation"].count("Theory") == 1000
