"""`toolrosella serve` as clients start it."""

import asyncio
import json

import mcp_types
import psutil
import pytest
from support.clients import REVISIONS
from support.workbench import eventually, guests_of, install

pytestmark = pytest.mark.anyio
HELLO = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def exchange(server, message):
    server.stdin.write(message + b"\n")
    server.stdin.flush()
    return json.loads(server.stdout.readline())


def request(method, params, number=1):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode()


def call(tool, **args):
    return request("tools/call", {"name": tool, "arguments": args})


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("mode", REVISIONS)
async def test_calls_questions_and_cancellation(workspace, mode):
    async def user(context, params):
        return mcp_types.ElicitResult(action="accept", content={"allow": True})

    async def note(progress, total, message):
        if message == "napping":
            napping.set()

    napping = asyncio.Event()
    async with workspace.stdio(mode=mode, elicitation_callback=user) as client:
        assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
        assert (await client.call_tool("calculate", {"formula": "1+1"})).structured_content == {"result": 2}
        large = await client.call_tool("operate", {"op": "len", "args": ["é" * 2_000_000]})
        assert large.structured_content == {"result": 2_000_000}
        (worker,) = guests_of()
        slow = asyncio.create_task(client.call_tool("nap", {"seconds": 200}, progress_callback=note))
        await napping.wait()
        slow.cancel()
        assert (await client.call_tool("add", {"a": 1}, 30)).structured_content == {"result": 1}
        assert guests_of() == [worker]


async def test_listing_does_not_wait_for_the_import_and_serve_reads_no_working_directory(workspace):
    install(workspace.store, "stuck", preamble="time.sleep(250)")
    (workspace.data / "in.txt").write_text("mine")
    async with asyncio.timeout(100), workspace.stdio(name="stuck") as client:
        assert len((await client.list_tools()).tools) > 30
        assert eventually(guests_of), "the library is loading meanwhile"
        refused = await client.call_tool("read", {"path": str(workspace.data / "in.txt")})
        assert "--read" in refused.structured_content["error"]["message"]


def test_a_loss_is_told_again_if_the_client_had_cancelled_the_call_that_heard_of_it(workspace):
    def failure(message):
        return exchange(server, message)["result"]["structuredContent"].get("error", {}).get("type")

    with workspace.process() as server:
        exchange(server, request("initialize", HELLO))
        calls = [call("set_digits", digits=4), call("segfault"), call("add", a=1)]
        assert list(map(failure, calls)) == [None, "WorkerCrashed", "StateLost"]
        server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}\n')
        assert [failure(call("rounded", x=1)) for _ in range(2)] == ["StateLost", None]


def test_prints_and_bad_messages_leave_the_stream_whole(workspace):
    with workspace.process() as server:
        assert exchange(server, request("initialize", HELLO))["result"]["protocolVersion"] == "2025-03-26"
        reply = exchange(server, call("noisy"))["result"]["structuredContent"]
        assert reply["result"] == 5
        assert "from C" in reply["stdout"]
        assert len(exchange(server, call("write", path="a", text="a"))["result"]["content"]) == 1, "no links yet"
        assert exchange(server, call("add", a=float("nan")))["result"]["structuredContent"]["result"] == "NaN"
        id_last = b'{"method": "ping", "params": {"id": 3, "x": "' + b"x" * (17 << 20) + b'"}, "id": "last"}'
        for message, number, said in (
            (b"\r\n\xffnonsense", None, "not valid JSON"),
            (call("echo", value="DEEP").replace(b'"DEEP"', b"[" * 50_000 + b"]" * 50_000), 1, "nested too deeply"),
            (id_last, "last", "limit of 16 MiB"),
        ):
            refusal = exchange(server, message)
            assert refusal["id"] == number
            assert said in refusal["error"]["message"]
        assert exchange(server, call("add", a=1))["result"]["structuredContent"] == {"result": 1}
        (worker,) = guests_of(server.pid)
        server.stdin.close()
        assert server.wait(30) == 0
        assert server.stdout.read() + server.stderr.read() == b""
        assert is_gone(worker)


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_a_killed_server_leaves_no_worker_and_its_job_says_that_it_was_interrupted(workspace, how):
    with workspace.process("--job-after", 0.2) as server:
        exchange(server, request("initialize", HELLO))
        job = exchange(server, call("nap", seconds=200))["result"]["structuredContent"]["job"]
        eventually(lambda: guests_of(server.pid))
        assert "another server" in workspace.cli("call", "workbench", "job", f"id={job}").stdout
        tree = psutil.Process(server.pid).children(recursive=True)
        getattr(server, how)()
        server.wait(30)
        assert b"Traceback" not in server.stderr.read()
        eventually(lambda: all(map(is_gone, tree)))
    after = workspace.cli("call", "workbench", "job", f"id={job}", "--json")
    assert (after.returncode, json.loads(after.stdout)["error"]["type"]) == (1, "Interrupted")
