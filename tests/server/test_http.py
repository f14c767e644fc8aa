"""Streamable HTTP: a real server on loopback, and the gate alone for other addresses."""

import asyncio
import json
import os
import socket

import httpx2
import mcp
import mcp_types
import pytest
from starlette.responses import Response
from support.clients import REVISIONS
from support.machine import NOBODY

from toolrosella.errors import UsageError
from toolrosella.server import Http
from toolrosella.server.gate import Gate, Screen

pytestmark = pytest.mark.anyio
TOKEN = {"Authorization": "Bearer sesame"}


def behind_gate(http):
    """A client that calls the gate in this process, with no socket."""
    transport = httpx2.ASGITransport(Gate(Screen(Response("passed")), http))
    return httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1:8000", trust_env=False)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
@pytest.mark.parametrize(("token", "status"), [("", b"403"), ("sesame", b"200")])
def test_another_user_needs_the_token(workspace, token, status):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAuthorization: Bearer sesame\r\n"
    head += f"Accept: application/json, text/event-stream\r\nContent-Length: {len(body)}\r\n\r\n"
    with workspace.http(env={"TOOLROSELLA_TOKEN": token}) as url:
        os.seteuid(NOBODY)
        try:
            theirs = socket.socket()
        finally:
            os.seteuid(0)
        with theirs:
            theirs.connect(("127.0.0.1", httpx2.URL(url).port))
            theirs.sendall((head + body).encode())
            assert theirs.recv(1000).split()[1] == status


async def test_both_revisions_share_one_server(workspace):
    async def user(context, params):
        return mcp_types.ElicitResult(action="accept", content={"allow": True})

    async def note(progress, total, message):
        if message == "napping":
            napping.set()

    with workspace.http() as url:
        async with mcp.Client(url) as client:
            tally = (await client.call_tool("tally", {})).structured_content["handle"]
        for count, mode in enumerate(REVISIONS, 1):
            napping = asyncio.Event()
            async with mcp.Client(url, mode=mode, elicitation_callback=user) as client:
                assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
                added = await client.call_tool("tally_add", {"self": tally, "amount": 1})
                assert added.structured_content["result"] == count
                assert (await client.call_tool("calculate", {"formula": "1+1"})).structured_content == {"result": 2}
                slow = asyncio.create_task(client.call_tool("nap", {"seconds": 200}, progress_callback=note))
                await napping.wait()
                slow.cancel()
                assert (await client.call_tool("add", {"a": 1}, 30)).structured_content == {"result": 1}


async def test_a_token_in_the_environment_is_required_of_clients(workspace):
    with workspace.http(env={"TOOLROSELLA_TOKEN": "sesame"}) as url:
        async with httpx2.AsyncClient(trust_env=False) as plain:
            assert (await plain.post(url, json={})).status_code == 401
        async with (
            httpx2.AsyncClient(headers=TOKEN, trust_env=False, timeout=60) as http,
            mcp.Client(mcp.client.streamable_http.streamable_http_client(url, http_client=http)) as client,
        ):
            assert (await client.call_tool("variable", {"name": "TOOLROSELLA_TOKEN"})).structured_content == {
                "result": "unset"
            }


@pytest.mark.parametrize(
    ("bound", "headers", "status"),
    [
        ("127.0.0.1", {}, 200),
        ("127.0.0.1", {"Host": "[::1]:8000", "Origin": "http://localhost:6274"}, 200),
        ("127.0.0.1", {"Host": "rebound.example:8000"}, 421),
        ("127.0.0.1", {"Host": "localhost.rebound.example"}, 421),
        ("127.0.0.1", {"Host": "192.0.2.7:8000"}, 421),
        ("127.0.0.1", {"Origin": "http://page.example"}, 403),
        ("127.0.0.1", {"Origin": "null"}, 403),
        ("0.0.0.0", {"Host": "192.0.2.7:8000"}, 200),
        ("0.0.0.0", {"Host": "LAB.example", "Origin": "https://lab.example"}, 200),
        ("0.0.0.0", {"Host": "rebound.example"}, 421),
        ("0.0.0.0", {"Origin": "http://192.0.2.99"}, 403),
        ("0.0.0.0", {"Authorization": "Bearer sesam"}, 401),
        ("0.0.0.0", {"Authorization": "Basic sesame"}, 401),
        ("0.0.0.0", {"Authorization": ""}, 401),
    ],
)
async def test_host_origin_and_token(bound, headers, status):
    async with behind_gate(Http(8000, bound, token="sesame", names=("lab.example",))) as client:
        assert (await client.post("/mcp", json={}, headers=TOKEN | headers)).status_code == status
        assert (await client.get("/mcp", headers=TOKEN | headers)).status_code == status


async def test_size_nesting_and_rate_are_refused_with_their_limits():
    async def endless():
        while True:
            yield b" " * (1 << 20)

    async with behind_gate(Http(8000, token="")) as client:
        for body, status, said in (
            (b" " * (17 << 20), 413, "16 MiB"),
            (endless(), 413, "16 MiB"),
            (b"[" * 100_000, 400, "64 levels"),
            (b"{", 400, "not valid JSON"),
        ):
            response = await client.post("/mcp", content=body)
            assert response.status_code == status
            assert said in json.loads(response.text)["error"]["message"]
    async with behind_gate(Http(8000, token="", rate=0.01)) as client:
        assert (await client.post("/mcp", json={})).status_code == 200
        refused = await client.post("/mcp", json={})
        assert (refused.status_code, "--rate" in refused.text) == (429, True)
        assert 0 < int(refused.headers["Retry-After"]) <= 100


def test_an_address_that_cannot_be_served_is_explained(workspace):
    with pytest.raises(UsageError, match="needs a bearer token"):
        Http(8000, "0.0.0.0", token="")
    for address in ("eighty", "99999", "http://localhost:80"):
        assert workspace.cli("serve", "workbench", "--http", address).returncode == 2
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = workspace.cli("serve", "workbench", "--http", taken.getsockname()[1])
    assert (done.returncode, "Cannot listen" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
