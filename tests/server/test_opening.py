"""What is answered before the SDK loads is what the SDK would have answered."""

import json

import anyio
import mcp_types
import pytest
from mcp.shared.message import SessionMessage

from toolrosella.server import build_server
from toolrosella.server.opening import HANDSHAKES, STATELESS, Opening

pytestmark = pytest.mark.anyio
CLIENT = {"name": "test", "version": "1"}
ENVELOPE = {"protocolVersion": STATELESS, "clientCapabilities": {}, "clientInfo": CLIENT}
LISTS = ["resources/list", "resources/templates/list", "tools/list"]


def messages(revision):
    if revision == STATELESS:
        params = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in ENVELOPE.items()}}
        return [{"id": name, "method": name, "params": params} for name in ("server/discover", *LISTS)]
    hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": CLIENT}
    opening = [{"id": 0, "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    return opening + [{"id": name, "method": name} for name in LISTS]


@pytest.mark.parametrize("revision", [*HANDSHAKES, STATELESS])
async def test_each_answer_is_the_sdks(workspace, revision):
    runtime = workspace.runtime()
    server, opening = build_server(runtime), Opening(runtime)
    (requests, incoming), (outgoing, answers) = (anyio.create_memory_object_stream(9) for _ in range(2))
    async with anyio.create_task_group() as tasks, requests:
        tasks.start_soon(server.run, incoming, outgoing, server.create_initialization_options())
        for message in messages(revision):
            line = json.dumps({"jsonrpc": "2.0"} | message)
            await requests.send(SessionMessage(mcp_types.jsonrpc_message_adapter.validate_json(line)))
            early = opening.answer(line.encode())
            if "id" in message:
                answer = (await answers.receive()).message.model_dump(by_alias=True, exclude_unset=True)
                assert json.loads(early) == answer
    assert opening.has_listed


@pytest.mark.parametrize(
    "message",
    [
        {"id": 1, "method": "tools/list"},
        {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}},
        messages("2031-01-01")[0],
        messages(STATELESS)[-1] | {"method": "tools/call"},
        messages(STATELESS)[-1] | {"params": messages(STATELESS)[-1]["params"] | {"cursor": "2"}},
    ],
)
def test_any_other_form_is_left_to_the_sdk(workspace, message):
    assert Opening(workspace.runtime()).answer(json.dumps({"jsonrpc": "2.0"} | message).encode()) is None
