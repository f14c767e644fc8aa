"""Converting and teaching through the gateway."""

import asyncio

import mcp
import mcp_types
import psutil
import pytest
from support.clients import error_of
from support.index import write_files
from support.repositories import kinetics

from toolrosella.gateway import Gateway
from toolrosella.runtime import Caller, Policy, Session
from toolrosella.runtime.toolbox import dispatch
from toolrosella.server import build_server

pytestmark = pytest.mark.anyio
LESSON = "import kinetics\nrate = kinetics.arrhenius(1e13, 8e4, 300)\n"


@pytest.fixture
def opened(workspace):
    def gateway(**terms):
        session = workspace.cleanup.enter_context(Session("gateway", Policy(**terms), workspace.store))
        return workspace.cleanup.enter_context(Gateway(session))

    return gateway


async def finished(client, tool, /, **args):
    reply = (await client.call_tool(tool, args)).structured_content
    while "job" in reply:
        reply = (await client.call_tool("job", {"id": reply["job"]})).structured_content
    return reply


async def test_an_agent_converts_teaches_and_calls_with_the_users_yes(workspace, opened):
    source, questions = str(kinetics(workspace.data / "kinetics")), []

    async def user(context, params):
        questions.append(params.message)
        return mcp_types.ElicitResult(action="accept", content={"allow": True})

    async with mcp.Client(build_server(opened(), job_after=0.5), elicitation_callback=user) as client:
        hints = {"descriptions": [{"target": "kinetics.arrhenius", "text": "Rate constant.", "by": "user"}]}
        job = (await client.call_tool("convert_repository", {"source": source, "hints": hints})).structured_content
        made = (await finished(client, "job", id=job["job"]))["result"]
        assert (made["name"], made["converted"], made["tools"]["confirmed"]) == ("kinetics", True, 3)
        assert "kinetics:lifetime" in [each["name"] for each in made["best_tools"]]
        assert await finished(client, "call_tool", tool="kinetics:lifetime", args={"rate": 0.5}) == {"result": 2.0}
        lesson = await finished(client, "teach", toolkit="kinetics", code=LESSON)
        assert lesson["result"]["tools"] == {"kinetics:arrhenius": "ran"}
        taught = (await finished(client, "describe_tool", tool="kinetics:arrhenius"))["result"]
        assert taught["example"][0]["args"]["temperature"] == 300
    assert source in questions[0]
    assert LESSON in questions[1]
    kept = workspace.store.open("kinetics").hints()
    assert [each.by for each in (*kept.descriptions, *kept.examples)] == ["model", "model"]


async def test_nothing_changes_without_consent(workspace, opened):
    async def decline(question):
        return False

    gateway, source = opened(), str(kinetics(workspace.data / "kinetics"))
    assert "--allow convert" in await error_of(gateway, "convert_repository", source=source)
    assert "--allow teach" in await error_of(gateway, "teach", toolkit="workbench", code=LESSON)
    assert "no parameter 'approved'" in await error_of(gateway, "convert_repository", source=source, approved=True)
    reply = await dispatch(gateway, "convert_repository", {"source": source}, Caller(decline))
    assert reply.content["error"]["type"] == "Declined"
    assert workspace.store.names() == ["workbench"]


@pytest.mark.parametrize(
    "form", ["{}", "{}@main", "file://{}", "file://{}@main", "{granted}/../private", "{granted}/link", "./private"]
)
async def test_a_standing_grant_does_not_reach_folders_that_may_not_be_read(workspace, opened, form, monkeypatch):
    private, granted = workspace.data / "private", workspace.data / "granted"
    private.mkdir()
    granted.mkdir()
    (granted / "link").symlink_to(private)
    monkeypatch.chdir(workspace.data)
    gateway, source = opened(allow="convert", read=granted), form.format(private, granted=granted)
    for args in ({"source": source}, {"source": str(granted), "alternatives": [source]}):
        assert f"--read {private}" in await error_of(gateway, "convert_repository", **args)


async def test_a_failure_gives_its_cause_and_a_wrong_hint_the_right_ones(workspace, opened):
    gateway, source = opened(allow="convert", read=workspace.data), str(workspace.data / "absent")
    failure = await error_of(gateway, "convert_repository", source=source)
    assert failure.startswith(f"ConversionFailed: {source} did not convert. {source} does not exist.")
    assert "The environment: python" in await error_of(gateway, "convert_repository", source=source, hints={"pin": []})


async def test_cancelling_the_job_ends_the_conversion(workspace, opened):
    def converting():
        return [each for each in psutil.Process().children() if "toolrosella.convert.batch.child" in each.cmdline()]

    gateway, source = opened(allow="convert", read=workspace.data), str(kinetics(workspace.data / "kinetics"))
    async with mcp.Client(build_server(gateway, job_after=0.01)) as client, asyncio.timeout(60):
        job = (await client.call_tool("convert_repository", {"source": source})).structured_content["job"]
        while not (children := converting()):
            await asyncio.sleep(0.05)
        assert await finished(client, "job", id=job, cancel=True) == {"result": "cancelled"}
        while children[0].is_running():
            await asyncio.sleep(0.05)
    assert workspace.store.names() == ["workbench"]


async def test_no_word_goes_to_github_unasked(opened):
    assert "--allow search" in await error_of(opened(), "search_repositories", query="patient 17")


async def test_exposing_a_function_needs_what_code_needs(opened):
    gateway = opened(allow=("teach",), network=True)
    refusal = await error_of(gateway, "teach", toolkit="workbench", code="def f(): ...\nf()", expose="f")
    assert "--allow code" in refusal


async def test_an_agent_looks_into_a_failed_conversion_and_patches_it_with_the_users_yes(workspace, opened):
    code = 'ONE = flaot(1)\ndef twice(x):\n    """\n    >>> twice(2)\n    4\n    """\n    return 2 * x\n'
    source = str(write_files(workspace.data / "sums", {"sums/__init__.py": code}))
    gateway, questions = opened(allow={"convert"}, read=[workspace.data]), []

    async def user(question):
        questions.append(question.text)
        return True

    async def reply(tool, **args):
        return (await dispatch(gateway, tool, args, Caller(user))).content

    assert "python==3." in (await reply("convert_repository", source=source, keep=True))["error"]["message"]
    assert (await reply("read_source", toolkit="sums", path="sums/__init__.py"))["result"]["text"] == code.strip()
    probed = await reply("probe", toolkit="sums", command=f"ls {source}/sums; python -c 'import sums'")
    assert "NameError" in probed["result"]["output"] and not probed["result"]["output"].startswith("__init__")
    patch = {"file": "sums/__init__.py", "old": "flaot", "new": "float", "by": "user"}
    made = await reply("convert_repository", source=source, hints={"patches": [patch]})
    assert [each["status"] for each in made["result"]["best_tools"]] == ["ran"]
    assert ['patched by a model: "flaot" became "float"' in each for each in questions] == [True]
