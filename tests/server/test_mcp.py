"""The server through the SDK's client, in both protocol revisions."""

import asyncio
import base64
import json
import re
from pathlib import Path

import mcp
import mcp_types
import pytest
from msgspec.structs import replace
from support.clients import REVISIONS
from support.workbench import TOOLS, install

from toolrosella.runtime import Policy, Runtime
from toolrosella.server import build_server, calling
from toolrosella.server.shapes import reply_in

pytestmark = pytest.mark.anyio
in_both_revisions = pytest.mark.parametrize("mode", REVISIONS)


def connect(runtime, mode="auto", job_after=40, **options):
    return mcp.Client(build_server(runtime, job_after=job_after), mode=mode, **options)


async def content_of(client, tool, /, **args):
    return (await client.call_tool(tool, args)).structured_content


async def finished(client, job):
    while "job" in (result := await client.call_tool("job", {"id": job})).structured_content:
        assert result.structured_content["progress"]
    return result


async def test_the_list_is_short_says_what_is_unverified_and_reaches_the_rest(workspace):
    many = [*TOOLS, *(replace(TOOLS[0], name=f"add_{number}") for number in range(100))]
    async with connect(workspace.runtime(install(workspace.store, "many", tools=many))) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert await content_of(client, "call_tool", tool="add_99", args={"a": 1}) == {"result": 1}
    assert len(tools) == 40
    assert {"find_tools", "describe_tool", "call_tool", "inspect", "operate", "job"} <= tools.keys()
    assert "missing" not in tools
    assert all(re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) for name in tools)
    assert "Not verified" in tools["warn"].description
    assert "Not verified" not in tools["add"].description + tools["inspect"].description


@in_both_revisions
async def test_replies_are_text_and_structure_and_errors_are_errors(workspace, mode):
    async with connect(workspace.runtime(), mode) as client:
        for value in (None, 2**53 - 1, 0.1, "é\n", [None, {"a": None}]):
            result = await client.call_tool("echo", {"value": value})
            assert result.structured_content["result"] == value
            assert json.loads(result.content[0].text) == result.structured_content
            assert not result.is_error
        for tool, args in (("fail", {"message": "no"}), ("add", {}), ("invented", {}), ("read", {"path": "gone"})):
            result = await client.call_tool(tool, args)
            assert result.is_error
            assert set(result.structured_content["error"]) == {"type", "message"}


@in_both_revisions
async def test_written_files_are_resources_and_no_others_are(workspace, mode):
    (workspace.data / "in.txt").write_text("mine")
    async with connect(workspace.runtime(read=workspace.data), mode) as client:
        result = await client.call_tool("write", {"path": "my é#1.csv", "text": "a,b\n"})
        (listed,) = (await client.list_resources()).resources
        assert listed.uri == result.content[1].uri
        (content,) = (await client.read_resource(listed.uri)).contents
        assert (content.text, content.mime_type) == ("a,b\n", "text/csv")
        written = Path(result.structured_content["files"][0])
        written.unlink()
        written.symlink_to(workspace.toolkit.manifest_file)
        for uri in (listed.uri, (workspace.data / "in.txt").as_uri(), "file://[", "nonsense"):
            with pytest.raises(mcp.MCPError, match="Cannot read"):
                await client.read_resource(uri)


async def test_a_figure_is_an_image_and_a_file(workspace):
    async with connect(workspace.runtime()) as client:
        result = await client.call_tool("plot", {"points": [1, 3, 2]})
        _, image = result.content  # VS Code would attach a linked image again
        (path,) = reply_in(result)["files"]
        (resource,) = (await client.read_resource(Path(path).as_uri())).contents
    assert result.structured_content is None  # Codex would send it in place of the image
    assert (image.mime_type, image.data) == ("image/png", resource.blob)
    assert base64.b64decode(image.data) == Path(path).read_bytes()
    assert len(result.model_dump_json()) < 1 << 20


@in_both_revisions
async def test_progress_tells_what_the_call_prints(workspace, mode):
    seen = []

    async def note(progress, total, message):
        seen.append((progress, message))

    async with connect(workspace.runtime(), mode) as client:
        await client.call_tool("nap", {"seconds": 2.5}, progress_callback=note)
    assert "napping" in dict(seen).values()
    assert len(seen) >= 2
    assert list(dict(seen)) == sorted(progress for progress, _ in seen)


async def test_a_long_call_becomes_a_job_whose_reply_outlasts_the_server(workspace):
    async with connect(workspace.runtime(), job_after=0.1) as client:
        reply = await content_of(client, "nap", seconds=0.5, then="done.txt")
        assert list(reply) == ["job"]
        first = (await finished(client, reply["job"])).structured_content
    assert first["result"] == 0.5
    workspace.cleanup.close()
    async with connect(workspace.runtime()) as client:
        again = await client.call_tool("job", {"id": reply["job"]})
        assert again.structured_content == first
        assert (await client.read_resource(again.content[1].uri)).contents[0].text == "woke"
        assert (await content_of(client, "job", id="../grants"))["error"]["type"] == "UnknownJob"


async def test_cancelling_a_job_stops_its_work(workspace):
    async with connect(workspace.runtime(), job_after=0.1) as client:
        if "job" in (warming := await content_of(client, "add", a=1)):
            await finished(client, warming["job"])
        job = (await content_of(client, "nap", seconds=200))["job"]
        assert await content_of(client, "job", id=job, cancel=True) == {"result": "cancelled"}
        assert await content_of(client, "add", a=1) == {"result": 1}
        assert (await content_of(client, "job", id=job))["error"]["type"] == "Cancelled"


async def test_calls_past_the_limit_are_refused_at_once(workspace, monkeypatch):
    monkeypatch.setattr(calling, "MAX_PENDING_CALLS", 1)
    async with connect(workspace.runtime(), job_after=0.1) as client:
        job = (await content_of(client, "nap", seconds=200))["job"]
        assert "1 calls are in progress" in (await content_of(client, "add", a=1))["error"]["message"]
        assert await content_of(client, "job", id=job, cancel=True) == {"result": "cancelled"}


@in_both_revisions
@pytest.mark.parametrize(
    ("action", "content", "outcome"),
    [
        ("accept", {"allow": True}, 2),
        ("accept", {"allow": False}, "Declined"),
        ("accept", {}, "NotAllowed"),
        ("accept", {"allow": "false"}, "NotAllowed"),
        ("decline", None, "Declined"),
        ("cancel", {"allow": True}, "NotAllowed"),
    ],
)
async def test_the_user_is_asked_through_the_client(workspace, mode, action, content, outcome):
    questions = []

    async def user(context, params):
        questions.append(params.message)
        assert params.requested_schema["required"], "Codex accepts a form with no fields by itself"
        await asyncio.sleep(0.1)
        return mcp_types.ElicitResult(action=action, content=content)

    async with connect(workspace.runtime(), mode, elicitation_callback=user) as client:
        reply = await content_of(client, "call_tool", tool="calculate", args={"formula": "1+1"})
        assert await content_of(client, "add", a=1) == {"result": 1}
    assert (reply.get("result") or reply["error"]["type"]) == outcome
    assert "result" in reply or "--allow eval" in reply["error"]["message"]
    assert len(questions) == 1
    assert "calculate(formula='1+1')" in questions[0]


@in_both_revisions
async def test_with_nobody_to_ask_the_refusal_names_the_flag(workspace, mode):
    async with connect(workspace.runtime(), mode) as client:
        assert "--allow eval" in (await content_of(client, "calculate", formula="1"))["error"]["message"]
        approving = await content_of(client, "call_tool", tool="calculate", args={"formula": "1"}, approved=True)
        assert approving["error"]["type"] == "InvalidArguments"


async def test_a_yes_counts_once_and_only_for_the_call_that_was_asked_about(workspace):
    async def unused(context, params):
        raise AssertionError

    async with connect(workspace.runtime(), elicitation_callback=unused) as client:

        async def retry(formula, state):
            yes = {"consent": mcp_types.ElicitResult(action="accept", content={"allow": True})}
            options = {"input_responses": yes, "request_state": state, "allow_input_required": True}
            return await client.session.call_tool("calculate", {"formula": formula}, **options)

        asked = await retry("1+1", "made up")
        assert isinstance(asked, mcp_types.InputRequiredResult)
        assert isinstance(await retry("2+2", asked.request_state), mcp_types.InputRequiredResult)
        assert (await retry("1+1", asked.request_state)).structured_content == {"result": 2}
        assert isinstance(await retry("1+1", asked.request_state), mcp_types.InputRequiredResult)


async def test_a_witness_comes_back_only_when_asked_for(workspace):
    with Runtime(workspace.toolkit, Policy(), replay=True) as runtime:
        async with connect(runtime) as client:
            plain = await client.call_tool("add", {"a": 1, "b": 2})
            watched = await client.call_tool("add", {"a": 1, "b": 2}, meta={"toolrosella/witness": True})
    assert "toolrosella/witness" not in (plain.meta or {})
    assert watched.meta["toolrosella/witness"]["plain"] == [3]
    assert watched.meta["toolrosella/effects"]["writes"] is False
