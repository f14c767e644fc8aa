"""A guest may say anything. The host answers the call, and never crashes or reads a file on its word."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from support.clients import error_of, reply_of, result_of
from support.workbench import WORKER, install

from toolrosella.runtime import Caller, protocol
from toolrosella.runtime.toolbox import dispatch
from toolrosella.server.shapes import as_mcp_result

pytestmark = pytest.mark.anyio

# It sends the lines that it is given, and then whatever the host answered to a request of its own.
PARROT = """
import json, os
requests, replies = (open(int(os.environ["TOOLROSELLA_" + end]), mode)
                     for end, mode in (("REQUESTS", "rb"), ("REPLIES", "wb")))
for line in requests:
    request = json.loads(line)
    if request.get("op") == "call":
        replies.write(request["args"]["value"].replace("HANDLE", request["handle"]).encode("latin-1") + b"\\n")
    else:
        replies.write(json.dumps({"ready": True, "result": request}).encode() + b"\\n")
    replies.flush()
"""
KEYS = ["self", *protocol.GuestReply.__struct_fields__]


@pytest.fixture
def parrot(workspace):
    worker = replace(WORKER, command=["{python}", "-S", "-c", PARROT])
    return workspace.runtime(install(workspace.store, "parrot", worker=worker), timeout=20)


@pytest.mark.parametrize(
    "line",
    [
        "not json",
        "[]",
        '{"result": "\xff"}',
        '{"result": NaN}',
        '{"result": 1, "size": -1}',
        '{"result": 1}\n{"result": 2}',
        '{"result": ' + "[" * 5000 + "]" * 5000 + "}",
        "{}",
    ],
    ids=lambda line: ascii(line[:24]),
)
async def test_a_malformed_answer_costs_one_call(parrot, line):
    assert (await error_of(parrot, "echo", value=line)).startswith(("WorkerCrashed", "WorkerError"))
    assert await result_of(parrot, "echo", value='{"result": 7}') == 7


async def test_a_guest_cannot_invent_handles_or_have_other_files_served(parrot, tmp_path):
    canary = tmp_path / "canary.png"
    canary.write_bytes(b"\x89PNG\r\n\x1a\ncanary")
    link = parrot.session.work.path / "link.png"
    link.symlink_to(canary)
    claim = {"result": 1, "handle": "obj_" + "1" * 32, "files": [str(canary), str(link), "../../../../canary.png"]}
    reply = await dispatch(parrot, "echo", {"value": json.dumps(claim)})
    assert (reply.content, reply.images, parrot.session.written) == ({"result": 1}, [], {})
    for need in ({"need": "read_table", "path": str(link)}, {"need": "write_table", "folder": ".", "path": str(link)}):
        assert "outside the folders" in (await result_of(parrot, "echo", value=json.dumps(need)))["error"]["message"]


async def test_an_oversized_result_is_marked_as_cut(parrot):
    reply = await reply_of(parrot, "echo", value=json.dumps({"result": "x" * 100_000, "warnings": ["w" * 900] * 500}))
    assert len(json.dumps(reply)) < 20_000
    assert reply["result"]["truncated"] is True


async def test_random_answers_get_well_formed_replies(parrot):
    chance = random.Random(1)
    texts = ["", "HANDLE", "\0", "/", "..", "é" * 3000, "\ud7ff"]
    fitting = {
        "result": [None, 10**40, 1e308, {"handle": 1}, [[]], *texts],
        "error": [None, None, {}, *({"type": text, "message": text} for text in texts)],
        "size": [0, 1e300],
        "fields": [[], texts * 9],
        "changed": [{}, {"value": texts * 9}],
        "read_as": [{}, {"value": {"$step": 1}}],
        "effects": [None, {"writes": [1], "files": 2}],
        "witness": [None, {"value": 10**40}],
        "handle": texts,
        "self": texts,
        "files": [[], texts],
        "warnings": [[], texts],
    }
    for _ in range(200):
        answer = {key: chance.choice(fitting[key]) for key in fitting if chance.random() < 0.7}
        if chance.random() < 0.1:
            answer[chance.choice(KEYS)] = chance.choice([*fitting["result"], "read_table"])
        reply = await dispatch(parrot, "echo", {"value": json.dumps(answer)}, Caller(witness=True))
        assert reply.content.get("error", {}).get("type") != "InternalError", answer
        result = as_mcp_result(reply, "2026-07-28")
        assert len(result.content[0].text) < 20_000
        assert json.loads(json.loads(result.model_dump_json())["content"][0]["text"]) == reply.content


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.binary(max_size=30) | values.map(lambda value: json.dumps(value).encode()))
def test_any_line_is_an_answer_or_a_value_error(line):
    try:
        answer = protocol.decode(line)
    except ValueError:
        return
    assert isinstance(json.loads(line), dict)
    assert all(isinstance(path, str) for path in answer.files)
