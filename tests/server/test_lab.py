"""A lab server, as its users and its administrator meet it."""

import json
import os
import ssl
import subprocess
import tomllib

import mcp
import mcp_types
import psutil
import pytest
from support.clients import COMMAND, REVISIONS, Workspace
from support.lab import Lab
from support.workbench import eventually, guests_of, install

from toolrosella.api import Policy, Store, UsageError, add_user, connect, grant, history, remove_user, users
from toolrosella.server.shapes import reply_in
from toolrosella.sharing.clients.clients import CLIENTS

pytestmark = pytest.mark.anyio
SELF_SIGNED = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=lab"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Over TLS. Only Ana may read the shared data, and the administrator's own grants are nobody's."""
    folder = tmp_path_factory.mktemp("lab")
    lab, certificate, key = Lab(Workspace(folder)), folder / "cert.pem", folder / "key.pem"
    made = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *SELF_SIGNED.split(), *made], check=True, capture_output=True)
    lab.verify, lab.certificate = ssl.create_default_context(cafile=certificate), certificate
    (lab.workspace.data / "shared.txt").write_text("for ana")
    grant("workbench", Policy(read=[lab.workspace.data]), store=lab.workspace.store)
    lab.add("ana", read=[lab.workspace.data])
    lab.add("ben", upload="1M", disk="2.9M", memory="300M")
    with lab.serving("--tls-cert", certificate, "--tls-key", key, "--job-after", 2):
        yield lab
    assert "Traceback" not in lab.said


async def ask(client, tool, /, **args):
    name = tool if tool in ("files", "job", "inspect", "teach") else f"workbench:{tool}"
    return reply_in(await client.call_tool("call_tool", {"tool": name, "args": args}))


async def settled(client, tool, /, **args):
    reply = await ask(client, tool, **args)
    while "job" in reply:
        reply = await ask(client, "job", id=reply["job"])
    return reply


def kind(reply):
    return reply.get("error", {}).get("type")


async def test_nothing_crosses_between_users(lab):
    async def yes(context, params):
        return mcp_types.ElicitResult(action="accept", content={"allow": True})

    async with lab.client("ana") as ana, lab.client("ben", mode="legacy", elicitation_callback=yes) as ben:
        assert not {"teach", "convert_repository"} & {tool.name for tool in (await ben.list_tools()).tools}
        tally = (await settled(ana, "tally"))["handle"]
        await settled(ana, "set_digits", digits=0)
        assert (await settled(ben, "rounded", x=1.26))["result"] != (await settled(ana, "rounded", x=1.26))["result"]
        assert kind(await settled(ben, "inspect", handle=tally)) == "HandleLost"
        (hers,) = (await settled(ana, "write", path="fits.csv", text="hers"))["files"]
        (his,) = (await settled(ben, "write", path="fits.csv", text="his"))["files"]
        assert (await ana.read_resource(hers)).contents[0].text == "hers"
        assert [each.uri for each in (await ben.list_resources()).resources] == [f"file://{his}"]
        await ask(ana, "files", name="mine.txt", text="uploaded")
        assert (await settled(ana, "read", path="mine.txt"))["result"] == "uploaded"
        assert (await settled(ana, "read", path="shared.txt"))["result"] == "for ana"
        home = (await settled(ana, "run_code", code="import os; open(p := os.environ['HOME'] + '/a', 'w'); p"))[
            "result"
        ]
        for path in (hers, home, "mine.txt", lab.workspace.data / "shared.txt", lab.file):
            assert "error" in await settled(ben, "read", path=str(path))
            code = f"open(bytes.fromhex('{os.fsencode(path).hex()}')).read()"  # past the host's own look at names
            assert kind(await settled(ben, "run_code", code=code)) in ("FileNotFoundError", "PermissionError")
        assert kind(await ask(ben, "calculate", formula="1+1")) == "NotAllowed", "no yes of his widens a grant"
        assert kind(await ask(ben, "teach", toolkit="workbench", code="1")) == "UnknownTool"
        job = (await ask(ana, "nap", seconds=200))["job"]
        assert kind(await ask(ben, "job", id=job, cancel=True)) == "UnknownJob"
        assert (await settled(ben, "add", a=1))["result"] == 1
        await ask(ana, "job", id=job, cancel=True)
    async with lab.http("ana") as ana, lab.http("ben") as ben:
        answers = [await each.get(f"/files{hers}") for each in (ana, ben)]
        assert [(each.status_code, each.text == "hers") for each in answers] == [(200, True), (404, False)]
        assert (await ben.delete(f"/files{hers}")).status_code == 404
    own = Store(lab.workspace.store.root, f"ben-{users(lab.file)['ben'].id}")
    assert "workbench.Tally" not in {entry.step.tool for entry in history(store=own)} > {"workbench.add"}
    assert history(store=lab.workspace.store) == []


async def test_uploads_and_memory_have_their_limits(lab):
    async def in_chunks():
        for _ in range(40):
            yield bytes(1 << 16)

    async with lab.http("ben") as ben, lab.client("ben") as client:
        data = os.urandom(1 << 20)
        assert (await ben.put("/files/runs/é.bin", content=data)).status_code == 200
        answer = await ben.get("/files/runs/é.bin")
        assert (answer.content, answer.headers["content-type"]) == (data, "application/octet-stream")
        assert (await ben.put("/files/runs/é.bin", content=b"other")).status_code == 409
        assert (await ben.get("/files/runs/é.bin")).content == data
        assert (await ben.put("/files/runs/é.bin?replace", content=data)).status_code == 200
        for content in (data + b"!", in_chunks()):
            refused = await ben.put("/files/large", content=content)
            assert (refused.status_code, "limit of 1 MiB" in refused.text) == (413, True)
        assert [(await ben.put(f"/files/{name}", content=data)).status_code for name in "ab"] == [200, 413]
        for name in ("%2E%2E/out", ".env", "a/b", "runs", "a%00"):
            assert (await ben.put(f"/files/{name}", content=b"x")).status_code == 400
        assert (await ben.get("/files/%2E%2E/%2E%2E/%2E%2E/store.lock")).status_code == 404
        assert (await ben.delete("/files/a")).status_code == 200
        assert [each["name"] for each in (await ask(client, "files"))["result"]["uploads"]] == ["runs/é.bin"]
        assert not kind(await settled(client, "add", a=1))
        filling = "import time\nfor name in 'abc': open(name, 'wb').write(bytes(2_000_000))\ntime.sleep(40)"
        assert "all your files" in (await settled(client, "run_code", code=filling))["error"]["message"]
        assert kind(await settled(client, "add", a=1)) == "LimitExceeded"
        for result in (await ask(client, "files"))["result"]["results"]:
            await ask(client, "files", name=result["name"], delete=True)
        assert kind(await settled(client, "add", a=1)) == "StateLost"
        assert kind(await settled(client, "hog", megabytes=600)) == "MemoryError"


@pytest.mark.skipif(len(getattr(os, "sched_getaffinity", lambda _: ())(0)) < 2, reason="needs two cores")
async def test_long_work_is_kept_off_the_first_core(lab):
    cores = sorted(os.sched_getaffinity(0))
    spinning = f"import os\nwhile {cores[0]} in os.sched_getaffinity(0): pass\nTrue"
    async with lab.client("ana") as ana:
        assert (await settled(ana, "run_code", code=spinning))["result"] is True
        eventually(lambda: all(each.cpu_affinity() == cores for each in guests_of(lab.server.pid)))


@pytest.mark.parametrize("mode", REVISIONS)
async def test_a_client_that_cannot_send_a_token_is_bridged(lab, mode):
    env = {"TOOLROSELLA_TOKEN": lab.tokens["ana"], "SSL_CERT_FILE": str(lab.certificate), "NO_PROXY": "127.0.0.1"}
    done = connect("claude-desktop", url=lab.url, action="print")
    assert done.entry["args"][-2:] == ["--url", f"{lab.url}/mcp"]
    async with mcp.Client(mcp.StdioServerParameters(**done.entry, env=env), mode=mode) as client:
        assert (await settled(client, "add", a=2, b=3))["result"] == 5


def test_connect_tries_the_token_and_writes_only_its_name(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(lab.certificate))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("TOOLROSELLA_TOKEN", "mistyped")
    done = lab.workspace.cli("connect", "codex", "--url", lab.url, "--config", tmp_path / "x", env=dict(os.environ))
    assert (done.returncode, "refuses the token" in done.stderr, (tmp_path / "x").exists()) == (1, True, False)
    monkeypatch.setenv("TOOLROSELLA_TOKEN", lab.tokens["ana"])
    for client in ("claude-code", "codex"):
        done = connect(client, url=lab.url, config=tmp_path / client)
        assert (done.changed, done.tools > 5, lab.tokens["ana"] in (tmp_path / client).read_text()) == (
            True,
            True,
            False,
        )
    assert all(f"{lab.url}/mcp" in connect(client, url=lab.url, action="print").text for client in CLIENTS)
    assert json.loads((tmp_path / "claude-code").read_text())["mcpServers"]["lab"] == {
        "type": "http",
        "url": f"{lab.url}/mcp",
        "headers": {"Authorization": "Bearer ${TOOLROSELLA_TOKEN:-}"},
    }
    codex = tomllib.loads((tmp_path / "codex").read_text())["mcp_servers"]["lab"]
    assert codex["bearer_token_env_var"] == "TOOLROSELLA_TOKEN"
    assert connect("codex", url=lab.url, config=tmp_path / "codex", action="remove").changed
    with pytest.raises(UsageError, match="plain address"):
        connect("codex", url="https://ana:secret@127.0.0.1/mcp", action="print")


async def test_new_versions_and_users_need_no_restart(lab):
    install(lab.workspace.store, preamble="def add(a, b=0): return 60 * (a + b)")
    async with lab.client("ana") as ana:
        assert kind(await settled(ana, "add", a=1)) == "StateLost"
        assert (await settled(ana, "add", a=1))["result"] == 60
    before = psutil.Process(lab.server.pid).children()
    remove_user(lab.file, "ana")
    async with lab.http("ana") as ana, lab.http("ben") as ben:
        assert (await ana.get("/files")).status_code == 401
        eventually(lambda: len(psutil.Process(lab.server.pid).children()) == len(before) - 1)
        assert (await ana.get("/health")).json() == {"status": "ok"}
        text = lab.file.read_text()
        lab.file.write_text(text + "[broken")
        assert [(await ben.get(path)).status_code for path in ("/files", "/health")] == [503, 503]
        lab.file.write_text(text)
        assert (await ben.get("/files")).status_code == 200
    logged = {(each["user"], each["request"], each["status"]) for each in lab.requests()}
    assert logged >= {("", "GET /files", 401), ("ana", "POST /mcp", 200)}
    assert not any(token in lab.log.read_text() + text for token in lab.tokens.values())


def test_the_file_of_users_keeps_hashes_comments_and_limits(workspace):
    file = workspace.data.with_name("users.toml")
    token = workspace.cli("users", file, "add", "ana", "--read", ".", "--memory", "2G").stdout.strip()
    first = users(file)["ana"]
    assert (len(token) > 40, token in file.read_text(), file.stat().st_mode & 0o777) == (True, False, 0o600)
    file.write_text("# Ours.\n" + file.read_text())
    assert add_user(file, "ana", renew=True) not in ("", token)
    renewed = users(file)["ana"]
    assert (renewed.id, renewed.read, renewed.memory) == (first.id, [str(workspace.data)], "2G")
    assert (add_user(file, "ana", cores=1), users(file)["ana"].read) == ("", [])
    assert file.read_text().startswith("# Ours.")
    remove_user(file, "ana")
    add_user(file, "ana")
    assert users(file)["ana"].id != first.id, "a newcomer gets no leaver's files"
    wrong = [("../a", {}), ("b", {"disk": "lots"}), ("b", {"allow": ["all"]}), ("b", {"write": [file.parent]})]
    for name, terms in wrong:
        with pytest.raises(UsageError):
            add_user(file, name, **terms)
    serving = [*COMMAND, "serve", "--http", "0", "--users", str(file), "--no-sandbox"]
    assert subprocess.run(serving, env=workspace.env, capture_output=True, timeout=60).returncode == 2
