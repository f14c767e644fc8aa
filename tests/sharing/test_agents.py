"""The examples under examples/agents, with the real frameworks and a scripted model."""

import json
import re
from pathlib import Path

import pytest
from support.models import Use, scripted_model
from support.outside import needs_agents, outside

EXAMPLES = Path(__file__).parents[2] / "examples" / "agents"


def handle_in(reply):
    return re.search(r"obj_[0-9a-f]{32}", reply)[0]


@needs_agents
@pytest.mark.parametrize(
    ("example", "own"), [("with_autogen.py", "self_"), ("with_dispatcher.py", "self"), ("with_agents_sdk.py", "self")]
)
def test_an_agent_mends_a_call_and_passes_an_object_on(converted, monkeypatch, tmp_path, example, own):
    converted("optics")
    with scripted_model(monkeypatch) as model:
        model.turns = [
            Use("image_distance", {"focal_length": 10, "distance": 10}),
            Use("call_tool", {"tool": "optics.Lens", "args": {"focal_length": 12}}),
            lambda seen: Use("lens_call", {own: handle_in(seen.replies[-1]), "distance": 36}),
            lambda seen: f"The model was given {json.dumps(seen.replies[-1])}",
        ]
        said = outside("python", EXAMPLES / example, "optics", "Where is the image?", "stand-in", cwd=tmp_path)
    first, failed, *_ = model.seen
    assert {"image_distance", "find_tools", "inspect"} <= set(first.tools)
    assert "ZeroDivisionError" in failed.replies[-1]
    assert re.search(r"The model was given .*result\W+18\.0", said), said
