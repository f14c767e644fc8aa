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
    command += ["-t", "1", "-c", "8192", "-np", "1", "-n", "16", "--temp", "0"]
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


def asked(workspace, url, *words):
    env = {"OPENAI_BASE_URL": f"{str(url).rstrip('/')}/v1", "OPENAI_API_KEY": "none"}
    command = [*COMMAND, "ask", *words, "--model", "openai:local", "--json"]
    done = subprocess.run(
        command, env=workspace.env | env, cwd=workspace.data, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    print(done.stdout.decode())
    return json.loads(done.stdout)


def test_the_control_gets_an_answer(workspace, llama):
    answer = asked(workspace, llama.base_url, "What is the capital of France?", "--no-tools")
    assert "Paris" in answer["answer"]
    assert answer["usage"]["output_tokens"] > 0


def test_the_server_takes_our_tools_and_the_loop_ends_within_its_limit(workspace, llama):
    answer = asked(workspace, llama.base_url, "Find tools for the sum of two lengths.", "--max-requests", "2")
    assert answer["usage"]["input_tokens"] > 1500 * answer["usage"]["requests"] > 0  # the tools are most of the prompt
    assert answer["complete"] or "limit of 2 requests" in answer["stopped"]
