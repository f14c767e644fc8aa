"""Claude Code, Codex and Gemini CLI themselves, through the entry that `connect` wrote, with a scripted model.

Each has a new home, and a network namespace with only loopback. The keys are made up, for the stand-ins.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.clients import Workspace
from support.node import CLIENTS, PATH, needs_clients
from support.vendors import LAST_HANDLE, URL
from support.workbench import ANY, NUMBER, TOOLS, install, tool

pytestmark = needs_clients
ISOLATED = ["unshare", "--map-current-user", "--keep-caps", "--net"]
SERVER = "a-toolkit-with-a-long-name"
LONG_NAME = "identifier_of_a_source_in_the_catalogues"
GAIA = 4295806720123456792
CODEX_MODEL = [
    *("-c", 'model_provider="stand-in"'),
    *("-c", f'model_providers.stand-in={{name="stand-in", base_url="{URL}/v1", wire_api="responses"}}'),
]
COMMANDS = {
    "claude-code": [
        *("node", str(CLIENTS / "node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs")),
        *("-p", "Go.", "--allowedTools", f"mcp__{SERVER}"),
    ],
    "codex": ["codex", "exec", "--skip-git-repo-check", "--model", "stand-in", *CODEX_MODEL, "Go."],
    "gemini": ["gemini", "--model", "gemini-2.5-pro", "--allowed-mcp-server-names", SERVER, "--yolo", "-p", "Go."],
}
VARIABLES = {
    "claude-code": {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": "stand-in",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    },
    "codex": {},
    "gemini": {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "stand-in", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
}


@pytest.fixture
def session(tmp_path):
    """Connects a client and lets it make the calls. Gives the tools and the results as its model was sent them."""
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("this system makes no network namespace")
    workspace, home = Workspace(tmp_path), tmp_path / "home"
    identifier = tool(LONG_NAME, optional={"k": NUMBER | {"default": 3}, "of": ANY})
    preamble = f"def {LONG_NAME}(k=3, of=None): return {GAIA - 3} + k"
    needed = ("tally", "tally_add", "add", "total", "plot", "echo", "variable", "calculate")
    tools = [identifier, *sorted(TOOLS, key=lambda each: each.name not in needed)]  # not all of them can be listed
    install(workspace.store, SERVER, preamble=preamble, tools=tools)
    (workspace.data / "data.csv").write_text("name,x\na,1.5\nb,2.25\n")
    (home / ".gemini").mkdir(parents=True)
    (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    env = {"HOME": str(home), "PATH": PATH, "LAB_KEY": "made-up-value"}

    def run(client, calls, *flags):
        workspace.env = env | {"TOOLROSELLA_HOME": str(workspace.store.root)}
        connected = workspace.cli("connect", client, SERVER, "--read", ".", "--secret", "LAB_KEY")
        assert connected.returncode == 0, connected.stderr
        job = {"client": client, "command": [*COMMANDS[client], *flags], "env": env | VARIABLES[client], "calls": calls}
        command = [*ISOLATED, sys.executable, "-m", "support.vendors", json.dumps(job)]
        tests = {"PATH": PATH, "PYTHONPATH": str(Path(__file__).parents[1])}
        done = subprocess.run(command, env=tests, cwd=workspace.data, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        seen = json.loads(done.stdout)
        assert len(seen["results"]) == len(calls), seen["said"]
        return seen["tools"], [json.dumps(result).replace("\\", "") for result in seen["results"]]

    return run


@pytest.mark.parametrize("client", COMMANDS)
def test_a_client_calls_tools_passes_a_handle_and_shows_its_model_a_figure(session, client):
    calls = [
        ("tally", {"total": 1}),
        ("tally_add", {"self": LAST_HANDLE, "amount": 2}),
        ("add", {"a": {"$kind": "part", "value": LAST_HANDLE, "path": "total"}, "b": 4}),
        ("total", {"values": {"$kind": "array", "value": "data.csv", "column": "x"}}),
        ("call_tool", {"tool": "plot", "args": {"points": [1, 3, 2]}}),
        (LONG_NAME, {}),
        ("echo", {"value": GAIA}),
        ("echo", {"value": {"$kind": "int", "value": str(GAIA)}}),
        ("variable", {"name": "LAB_KEY"}),
        ("calculate", {"formula": "1+1"}),
    ]
    tools, (_, added, passed, column, figure, long, bare, as_text, secret, risky) = session(client, calls)
    assert '"result":3' in added and '"result":7' in passed and '"result":3.75' in column
    assert len(re.findall("iVBORw0KGgo", figure)) == 1, "one PNG"
    assert f'"result":{GAIA}' in long and f'"result":{GAIA}' in as_text
    assert f'"result":{GAIA}' in bare or "This client rounds" in bare
    assert "made-up-value" in secret
    assert "--allow eval" in risky
    (schema,) = (schema for name, schema in tools.items() if name.endswith(LONG_NAME[-20:]))
    assert schema["properties"]["k"]["description"] == "Default: 3."


@pytest.mark.slow
def test_codex_with_full_access_cannot_give_the_users_yes(session):
    _, (result,) = session("codex", [("calculate", {"formula": "1+1"})], "--dangerously-bypass-approvals-and-sandbox")
    assert "--allow eval" in result
