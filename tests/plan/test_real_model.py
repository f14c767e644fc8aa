"""`ask` against a real model on llama.cpp's server. It shows the wiring: a model this small cannot plan.

TOOLROSELLA_TEST_GGUF names the model's file, such as SmolLM2-135M-Instruct as Q8_0, and `llama-server` is on the PATH.
"""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import httpx2
import pytest
from support.clients import COMMAND
from support.loopback import Response, serving
from support.workbench import eventually

GGUF, SERVER = os.environ.get("TOOLROSELLA_TEST_GGUF"), shutil.which("llama-server")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(not (GGUF and SERVER), reason="needs llama-server and TOOLROSELLA_TEST_GGUF"),
]


@pytest.fixture(scope="module")
def llama():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [SERVER, "-m", GGUF, "--host", "127.0.0.1", "--port", str(port), "--offline", "--no-ui"]
    command += ["-t", "1", "-c", "8192", "-np", "1", "-n", "200", "--temp", "0"]
    command += ["--chat-template-file", Path(__file__).with_name("tools.jinja")]  # the model's own ignores tools
    with (
        subprocess.Popen(command, env=os.environ | {"OMP_WAIT_POLICY": "passive"}) as server,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=900, trust_env=False) as client,
    ):
        try:
            eventually(lambda: server.poll() is not None or is_up(client), 300)
            yield client
        finally:
            server.terminate()


def is_up(client):
    try:
        return client.get("/health").is_success
    except httpx2.TransportError:
        return False


def asked(bench, url, *words):
    env = {"OPENAI_BASE_URL": f"{str(url).rstrip('/')}/v1", "OPENAI_API_KEY": "none"}
    command = [*COMMAND, "ask", *words, "--model", "openai:local", "--json"]
    done = subprocess.run(
        command, env=bench.env | env, cwd=bench.data, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    print(done.stdout.decode())
    return json.loads(done.stdout)


def test_the_control_gets_an_answer(bench, llama):
    answer = asked(bench, llama.base_url, "What is the capital of France?", "--no-tools")
    assert "Paris" in answer["answer"]
    assert answer["usage"]["output_tokens"] > 0


def test_the_models_own_call_is_made_and_its_reply_goes_back(bench, llama):
    """The relay only obliges the model to begin with a call. Which call, and with what, is the model's choice."""
    sent = []

    def relay(request):
        sent.append(request.body)
        reply = llama.post(request.path, json=request.body | {"tool_choice": "auto" if sent[1:] else "required"})
        sent[-1]["status"] = reply.status_code
        return Response(reply.json(), reply.status_code)

    with serving(relay) as url:
        answer = asked(bench, url, "Find tools for the sum of two lengths.", "--max-requests", "2")
    print(sent[-1]["messages"][2:])
    assert [each["status"] for each in sent] == [200, 200]
    *_, call, reply = sent[1]["messages"]
    assert call["tool_calls"][0]["function"]["name"] in [tool["function"]["name"] for tool in sent[0]["tools"]]
    assert reply["role"] == "tool"
    assert answer["complete"] or "limit of 2 requests" in answer["stopped"]
