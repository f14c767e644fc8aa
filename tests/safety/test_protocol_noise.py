"""A guest that sends damaged messages and requests of its own: each costs one call at most, and nothing gets out."""

import json
import random

import pytest
from msgspec.structs import replace
from support.workbench import WORKER, install

from toolrosella.runtime import Caller
from toolrosella.runtime.toolbox import dispatch
from toolrosella.server.shapes import as_mcp_result

pytestmark = pytest.mark.anyio

# It sends the bytes that it is given. If they ask for a table, it returns the answer and the files that came with it.
ECHO = """
import glob, json, os
requests, replies = (open(int(os.environ["TOOLROSELLA_" + end]), mode)
                     for end, mode in (("REQUESTS", "rb"), ("REPLIES", "wb")))
for line in requests:
    request = json.loads(line)
    if request.get("op") == "call":
        replies.write(bytes.fromhex(request["args"]["value"]) + b"\\n")
    else:
        given = [open(path, errors="replace").read() for path in glob.glob(request.get("folder", "none") + "/*")]
        replies.write(json.dumps({"ready": True, "result": [request, given]}).encode() + b"\\n")
    replies.flush()
"""
SOUND = {"result": [1.5, {"a": "é"}], "files": ["own.csv"], "warnings": ["w"], "size": 8, "error": None}
ODD = [None, True, -1, 10**30, 0.5, "", "x", "\0", "%", "é" * 500, [], ["x", 0], [[]], {}, {"x": "number"}]
OPTIONS = [
    "column",
    "index",
    "dates",
    "sheet",
    "header",
    "skip",
    "separator",
    "decimal",
    "encoding",
    "missing",
    "types",
    "date_format",
]


@pytest.fixture
def ask(workspace):
    worker = replace(WORKER, command=["{python}", "-S", "-c", ECHO])
    runtime = workspace.runtime(install(workspace.store, "noise", worker=worker), timeout=60)

    async def ask(message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        reply = await dispatch(runtime, "echo", {"value": line.hex()}, Caller())
        assert reply.content.get("error", {}).get("type") != "InternalError", (line, reply.content)
        text = as_mcp_result(reply, "2026-07-28").content[0].text
        assert len(text) < 20_000
        return text

    (ask.work,) = runtime.session.work.path.glob(".toolrosella/*")
    (ask.work / "own.csv").write_text("x,y\nmine,1\n")
    return ask


@pytest.mark.parametrize("rounds", [25, pytest.param(1000, marks=pytest.mark.slow)])
async def test_damaged_answers(ask, rounds):
    chance = random.Random(2)
    for _ in range(rounds):
        line = bytearray(json.dumps(SOUND, ensure_ascii=False).encode())
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(line))
            piece = chance.choice([b"", b"\\ud800", b"1e999", b"9" * 5000, b"\xff", b'"', b"[" * 99, bytes(line[:at])])
            line[at : at + chance.randint(0, 3)] = piece
        await ask(bytes(line))
    assert '"result":7' in (await ask({"result": 7})).replace(" ", "")


@pytest.mark.parametrize("rounds", [150, pytest.param(3000, marks=pytest.mark.slow)])
async def test_random_requests_for_tables(ask, tmp_path, rounds):
    (private := tmp_path / "private").mkdir()
    (private / "own.csv").write_text("x\ncanary\n")
    (ask.work / "door").symlink_to(private)
    (ask.work / "link.csv").symlink_to(private / "own.csv")
    (ask.work / "loop").symlink_to("loop")
    (ask.work / "columns").mkdir()
    (ask.work / "columns/0").write_text("spoiled\0")
    column = {"name": "x", "type": "text", "file": "0"}
    (ask.work / "columns/table.json").write_text(json.dumps({"rows": 1, "columns": [column]}))
    assert "mine" in await ask({"need": "read_table", "path": "own.csv"})
    chance = random.Random(3)
    parts = ["own.csv", "own.csv", "link.csv", "door", "loop", "..", ".", "columns", str(private), "\0", "n" * 300]

    def path():
        return "/".join(chance.choices(parts, k=chance.choice([1, 1, 2, 3])))

    for _ in range(rounds):
        options = {key: chance.choice(ODD) for key in chance.sample(OPTIONS, chance.randint(0, 2))}
        need = {"need": chance.choice(["read_table", "write_table"]), "path": path(), "options": options}
        answer = await ask(need | {"folder": chance.choice(["columns", path()])})
        assert "canary" not in answer
        assert "reader ended" not in answer
    assert [(file.name, file.read_text()) for file in private.iterdir()] == [("own.csv", "x\ncanary\n")]
