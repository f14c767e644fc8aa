"""Clients that we did not write. `.ci/install-clients` installs them."""

import json
import subprocess

import pytest
from support.clients import COMMAND, Workspace
from support.node import CLIENTS, PATH, needs_clients

pytestmark = needs_clients
SERVE = [*COMMAND, "serve", "workbench"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("served"))
    with workspace.http() as url:
        yield workspace, url


def outside(workspace, *command):
    env = workspace.env | {"PATH": PATH, "HOME": str(workspace.data.parent)}
    return subprocess.run(command, env=env, cwd=workspace.data, capture_output=True, text=True, timeout=200)


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_typescript_sdk(served, transport, mode, revision):
    workspace, url = served
    done = outside(workspace, "node", CLIENTS / "drive.js", mode, *(SERVE if transport == "stdio" else [url]))
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert {"add", "find_tools"} <= set(seen.pop("tools"))
    assert "napping" in seen.pop("progress")
    assert seen == {
        "revision": revision,
        "total": 3,
        "noisy": 5,
        "crashIsError": True,
        "afterCrash": "StateLost",
        "approved": 2,
        "resource": "kept",
    }


def test_the_inspector_finds_no_fault_in_the_schemas(served):
    workspace, url = served
    done = outside(
        workspace, "mcp-inspector", "--cli", url, "--method", "tools/list", "--strict", "--protocol-era", "modern"
    )
    assert done.returncode == 0, done.stderr
    assert "call_tool" in [tool["name"] for tool in json.loads(done.stdout)["tools"]]


def test_the_inspector_calls_over_stdio(served):
    workspace, _ = served
    config = workspace.data / "servers.json"
    entry = {"command": SERVE[0], "args": SERVE[1:], "env": {"TOOLROSELLA_HOME": str(workspace.store.root)}}
    config.write_text(json.dumps({"mcpServers": {"workbench": entry}}))
    call = ["--method", "tools/call", "--tool-name", "add", "--tool-arg", "a=1", "--tool-arg", "b=2"]
    done = outside(workspace, "mcp-inspector", "--cli", "--config", config, "--server", "workbench", *call)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["structuredContent"] == {"result": 3}


SCENARIOS = ["server-stateless", "tools-list", "dns-rebinding-protection", "http-header-validation"]
MORE_SCENARIOS = [
    "server-initialize",
    "server-session-lifecycle",
    "server-sse-multiple-streams",
    "ping",
    "resources-list",
    "sep-2164-resource-not-found",
    "caching",
]
# These look for the suite's own fixture tool, and for prompts, which the server does not offer.
NOT_APPLICABLE = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2549-prompts-list-caching-hints",
}


@pytest.mark.parametrize("scenario", [*SCENARIOS, *(pytest.param(s, marks=pytest.mark.slow) for s in MORE_SCENARIOS)])
def test_the_conformance_suites_generic_scenarios(served, scenario, tmp_path):
    workspace, url = served
    outside(workspace, "conformance", "server", "--url", url, "--scenario", scenario, "--output-dir", tmp_path)
    (report,) = tmp_path.glob("*/checks.json")
    checks = json.loads(report.read_text())
    assert any(check["status"] == "SUCCESS" for check in checks)
    assert {check["id"] for check in checks if check["status"] in ("FAILURE", "WARNING")} <= NOT_APPLICABLE
