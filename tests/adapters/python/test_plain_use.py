"""A main tool works as it does after a plain install."""

import json

import pytest

from toolrosella.api import Policy, call, run


@pytest.fixture(scope="module")
def tools(converted):
    return {tool.target: tool for tool in converted("harbour").manifest.tools}


def test_a_method_can_be_called_on_its_class_as_well_as_on_an_object(tools):
    tool = tools["harbour.Gauge.in_feet"]
    assert tool.verified and tool.held == tool.tried and tool.input_schema["required"] == ["metres"]
    assert call("harbour", tool.target, {"metres": 0.6096}) == {"result": 2}
    assert call("harbour", tool.target, {"self": {"levels": [], "datum": 0.3048}, "metres": 0.6096})["result"] == 1
    assert "'self' is missing" in call("harbour", "harbour.Gauge.span")["error"]["message"]


def test_an_accessor_that_objects_get_when_they_are_made_can_be_called(tools):
    assert call("harbour", "harbour.Gauge.statistics", {"self": {"levels": [1, 3]}, "scale": 10})["result"] == 20
    assert call("harbour", "harbour.Gauge.absent", {"self": {"levels": []}})["error"]["type"] == "UnknownTool"


def test_a_packages_tutorial_that_reads_a_file_takes_the_users(tools, tmp_path):
    assert [target for target, tool in tools.items() if tool.kind == "script"] == ["examples/tidal_range.py"]
    assert tools["examples/tidal_range.py"].verified
    (mine := tmp_path / "mine.txt").write_text("0.5\n4.0\n")
    reply = call("harbour", "examples/tidal_range.py", {"levels_file": str(mine)}, policy=Policy(read=[tmp_path]))
    assert reply["stdout"].strip() == "3.5"


def test_a_reply_says_if_its_tool_is_not_verified(tools):
    gauge = {"self": {"levels": [1, 3]}}
    assert call("harbour", "harbour.Gauge.middle", gauge)["unverified"].startswith("Not verified")
    assert "unverified" not in call("harbour", "harbour.Gauge.span", gauge)


def test_a_large_object_is_a_few_lines_until_it_is_inspected(tools):
    steps = [{"tool": "harbour.Port", "as": "port"}, {"tool": "inspect", "args": {"handle": {"$step": "port"}}}]
    replies = run("harbour", steps)
    brief, more = (reply["result"] for reply in replies)
    assert brief["value"]["serial"] == str(2**64) and "digits" not in replies[0]
    assert brief["truncated"] and brief["value"]["depth"] == 12.5
    assert len(json.dumps(brief)) < 1200 < len(json.dumps(more))
