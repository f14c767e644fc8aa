import json
import os
import re
import shlex
import sys
import tomllib

import anyio
import mcp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.clients import Workspace

from toolrosella.api import Policy, ToolRosellaError, UsageError, connect
from toolrosella.runtime.grants import grant
from toolrosella.sharing.clients import connection, json_text
from toolrosella.sharing.clients.leftovers import disconnecting_commands

PLACES = {
    "claude-code": (".claude.json", ["mcpServers"]),
    "claude-desktop": (".config/Claude/claude_desktop_config.json", ["mcpServers"]),
    "cursor": (".cursor/mcp.json", ["mcpServers"]),
    "vscode": (".config/Code/User/mcp.json", ["servers"]),
    "codex": (".codex/config.toml", ["mcp_servers"]),
    "gemini": (".gemini/settings.json", ["mcpServers"]),
    "openclaw": (".openclaw/openclaw.json", ["mcp", "servers"]),
}
OTHER = '{\n    "t": "d\\u00e9j\u00e0", "n": 1.10e400,\n    "mcpServers": {\n        "x": {"command": "x"}\n    }\n}\n'
COMMENTED = """// mine
{
\t"inputs": [], /* none yet */
\t"servers": {
\t\t"x": {"url": "http://localhost/*"} // the last
\t},
}"""
TOML = """# mine
model = "m"  # why

[mcp_servers.x]
command = 'x'

# about the profile
[profiles.a]
ratio = 1.10
"""


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "WSL_DISTRO_NAME"):
        monkeypatch.delenv(name, raising=False)
    return Workspace(tmp_path)


@pytest.fixture
def edit(workspace, monkeypatch):
    """`connect` without the second that starting a server takes."""
    monkeypatch.setattr(connection, "tools_offered", lambda entry: 1)
    return lambda client, **terms: connect(client, "workbench", store=workspace.store, **terms)


def servers_in(text, client):
    data = tomllib.loads(text) if client == "codex" else json.loads(text)
    for key in PLACES[client][1]:
        data = data[key]
    return data


def test_the_written_entry_serves_the_granted_folder_from_anywhere(workspace, tmp_path):
    (tmp_path / "project").mkdir()
    done = workspace.cli("connect", "cursor", "workbench", "--read", "../project", "--timeout", "30")
    assert done.returncode == 0 and "starts and lists" in done.stdout, done.stderr
    entry = servers_in((tmp_path / ".cursor/mcp.json").read_text(), "cursor")["workbench"]
    assert entry["env"]["TOOLROSELLA_HOME"] == str(workspace.store.root)
    (workspace.data / "mcp.py").write_text("raise SystemExit('the project folder was imported from')")

    async def use():
        async with mcp.Client(mcp.StdioServerParameters(**entry, cwd=workspace.data)) as client:
            assert str(tmp_path / "project") in client.instructions
            return (await client.call_tool("add", {"a": 1, "b": 2})).structured_content

    assert anyio.run(use)["result"] == 3


def test_a_server_that_does_not_start_is_not_added(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    with pytest.raises(ToolRosellaError, match="did not start"):
        connect("cursor", "workbench", store=workspace.store)
    assert not (tmp_path / ".cursor").exists()


@pytest.mark.parametrize("client", PLACES)
def test_each_client_gets_its_own_format(edit, tmp_path, client):
    file = tmp_path / PLACES[client][0]
    printed = edit(client, action="print").text
    assert not file.exists()
    assert edit(client).changed and not edit(client).changed
    assert servers_in(file.read_text(), client) == servers_in(printed, client)
    assert servers_in(printed, client)["workbench"]["args"][-2:] == ["serve", "workbench"]
    assert file.stat().st_mode & 0o077 == 0
    assert edit(client, action="remove").changed and not edit(client, action="remove").changed
    assert "workbench" not in file.read_text()


@pytest.mark.parametrize(
    ("client", "content"),
    [
        ("cursor", OTHER.encode()),
        ("cursor", OTHER.replace("\n", "\r\n").encode("utf-8-sig")),
        ("cursor", OTHER.encode("utf-16")),
        ("cursor", OTHER.encode("cp1252")),
        ("cursor", b'{"mcpServers":{"x":{}}}'),
        ("vscode", COMMENTED.encode()),
        ("openclaw", b"{mcp: {servers: {\n  x: {args: ['a', +1, .5,],}, // mine\n}}}"),
        ("codex", TOML.encode()),
        ("codex", TOML.replace("\n", "\r\n").encode("utf-8-sig")),
        ("codex", b'model = "m"\n'),
    ],
)
def test_removing_gives_back_the_same_bytes(edit, tmp_path, client, content):
    (file := tmp_path / "real").write_bytes(content)
    file.chmod(0o640)
    (link := tmp_path / "link").symlink_to(file)
    added = edit(client, config=link)
    assert added.changed, added.failure
    assert not edit(client, config=link).changed
    assert edit(client, config=link, action="remove").changed
    assert file.read_bytes() == content and link.is_symlink() and file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "content", ["mcp_servers = { x = { command = 'x' } }\n", "mcp_servers.x.command = 'x'\nmodel = 'm'\n"]
)
def test_other_toml_layouts_are_edited_rightly_or_not_at_all(edit, tmp_path, content):
    (file := tmp_path / "config.toml").write_text(content)
    done = edit("codex", config=file)
    expected = tomllib.loads(content)
    expected["mcp_servers"] |= {} if done.failure else {"workbench": done.entry}
    assert tomllib.loads(file.read_text()) == expected


def test_comments_after_a_toml_entry_outlive_it(edit, tmp_path):
    edit("codex", config=(file := tmp_path / "config.toml"))
    file.write_text(file.read_text() + "\n# about the profile\n[profiles.a]\nratio = 1\n")
    edit("codex", config=file, action="remove")
    assert file.read_text() == "\n# about the profile\n[profiles.a]\nratio = 1\n"


@pytest.mark.parametrize(
    ("client", "content", "reason"),
    [
        ("cursor", '{"mcpServers": {', "line 1"),
        ("cursor", '{"a": 1, // no comments here\n}', "line 1"),
        ("cursor", "[]", "should hold an object"),
        ("cursor", '{"mcpServers": null}', "should hold an object"),
        ("cursor", '{"mcpServers": {},\n"mcpServers": {}}', "second time on line 2"),
        ("cursor", '{"mcpServers": {"workbench": {"command": "theirs", "args": []}}}', "another server's"),
        ("vscode", '{"a": 1 "b": 2}', "unexpected"),
        ("vscode", "[" * 100_000, "recursion"),
        ("codex", "model = ", "Invalid value"),
        ("codex", "mcp_servers = 1", "should be a table"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_edited_is_left_untouched(edit, tmp_path, client, content, reason):
    (file := tmp_path / "config").write_text(content)
    for action in ("add", "remove"):
        assert reason in edit(client, config=file, action=action).failure
    assert file.read_text() == content


def test_the_entry_is_printed_when_the_file_is_left(workspace, tmp_path):
    (tmp_path / ".claude.json").write_text("{broken")
    done = workspace.cli("connect", "claude-code", "workbench")
    assert done.returncode == 1 and "left untouched" in done.stderr
    assert servers_in(done.stdout, "claude-code")["workbench"]["type"] == "stdio"


@pytest.mark.parametrize("client", ["gemini", "codex"])
def test_connecting_again_changes_the_grants_and_keeps_the_users_additions(edit, tmp_path, client):
    edit(client, config=(file := tmp_path / "config"), policy=Policy(network=True))
    mine = 'MINE = "1"\nTOOLROSELLA_HOME' if client == "codex" else '"MINE": "1", "TOOLROSELLA_HOME"'
    file.write_text(file.read_text().replace("TOOLROSELLA_HOME" if client == "codex" else '"TOOLROSELLA_HOME"', mine))
    edit(client, config=file, policy=Policy(write=tmp_path, memory=2 << 30))
    entry = servers_in(file.read_text(), client)["workbench"]
    assert entry["args"][5:] == ["--write", str(tmp_path), "--memory", str(2 << 30)]
    assert entry["env"]["MINE"] == "1"


def test_a_secret_is_referred_to_and_never_written(edit, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "hunter2-value")
    printed = {client: edit(client, action="print", policy=Policy(secrets="LAB_KEY")) for client in PLACES}
    assert not any("hunter2" in each.text for each in printed.values())
    assert printed["cursor"].entry["env"]["LAB_KEY"] == "${env:LAB_KEY}"
    assert "LAB_KEY" in printed["claude-desktop"].notes[0]


def test_names_projects_and_wrong_usage(edit, workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(workspace.data)
    assert edit("VS Code", project=True).file == str(workspace.data / ".vscode/mcp.json")
    gateway = connect("Gemini CLI", store=workspace.store, action="print")
    assert (gateway.server, gateway.entry["args"][-1]) == ("toolrosella", "serve")
    assert os.path.isabs(gateway.entry["command"])
    for client, terms in [("emacs", {}), ("claude-desktop", {"project": True}), ("codex", {"server": "a.b"})]:
        with pytest.raises(UsageError):
            edit(client, **terms)


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a/*",\\é{', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from("abc"), VALUES), st.sampled_from("abc"), VALUES, st.sampled_from([None, 0, 4]))
def test_splicing_agrees_with_parsing(data, key, value, indent):
    changed = json_text.put(json.dumps(data, indent=indent), [key], value)
    assert json.loads(changed) == data | {key: value}
    assert json.loads(json_text.delete(changed, [key])) == {name: data[name] for name in data if name != key}


def test_removing_a_toolkit_gives_the_commands_that_take_out_its_entries(workspace, edit, tmp_path):
    edit("codex")
    edit("vscode", server="mine")
    edit("gemini")
    of_another_store = tmp_path / PLACES["gemini"][0]
    of_another_store.write_text(of_another_store.read_text().replace(str(workspace.store.root), "/elsewhere"))
    (tmp_path / PLACES["claude-code"][0]).write_text("{damaged")
    done = workspace.cli("remove", "workbench")
    commands = [shlex.split(line)[1:] for line in done.stdout.splitlines() if line.startswith("  ")]
    assert (done.returncode, [command[1] for command in commands]) == (0, ["vscode", "codex"])
    for command in commands:
        assert workspace.cli(*command).returncode == 0
        assert "workbench" not in (tmp_path / PLACES[command[1]][0]).read_text()


SETTINGS = {
    "HTTPS_PROXY": "http://proxy.invalid:3128",
    "no_proxy": "localhost",
    "PIP_INDEX_URL": "https://mirror.invalid/simple",
    "SSL_CERT_FILE": "/etc/company.pem",
    "TOOLROSELLA_CONDA_CHANNEL": "https://mirror.invalid/conda-forge",
    "TOOLROSELLA_MODEL": "anthropic:stand-in",
    "TOOLROSELLA_MAX_TOKENS": "1000",
}
SECRETS = {
    "GITHUB_TOKEN": "hunter2",
    "ANTHROPIC_API_KEY": "hunter2",
    "UV_INDEX_LAB_PASSWORD": "hunter2",
    "UV_INDEX": "https://me:hunter2@mirror.invalid/simple",
    "HTTP_PROXY": "me:hunter2@proxy.invalid",
    "CONDA_CHANNEL_ALIAS": "https://mirror.invalid/t/hunter2",
}


@pytest.mark.parametrize("client", PLACES)
def test_the_gateway_gets_settings_by_value_and_secrets_in_the_clients_own_way(workspace, monkeypatch, client):
    for name, value in (SETTINGS | SECRETS | {"OPENAI_API_KEY": "hunter2", "TOOLROSELLA_TOKEN": "hunter2"}).items():
        monkeypatch.setenv(name, value)
    grant("workbench", Policy(secrets="LAB_KEY"), store=workspace.store)
    done = connect(client, store=workspace.store, action="print")
    entry = servers_in(done.text, client)["toolrosella"]
    assert SETTINGS.items() <= entry["env"].items()
    assert not re.search("hunter2|OPENAI_API_KEY|TOOLROSELLA_TOKEN", done.text)
    for name in [*SECRETS, "LAB_KEY"]:
        assert name in done.notes[0]
        assert name in entry.get("env_vars", entry["env"].get(name, "")) or client in ("claude-desktop", "openclaw")
    of_one = connect(client, "workbench", store=workspace.store, action="print")
    assert "HTTPS_PROXY" in of_one.text and "LAB_KEY" in of_one.notes[0] and "GITHUB_TOKEN" not in of_one.text


def test_an_earlier_codex_entry_gains_what_it_lacks_and_keeps_the_users_choices(edit, tmp_path):
    (file := tmp_path / "config.toml").write_text(
        '[mcp_servers.workbench]\ncommand = "toolrosella"\nargs = ["serve", "workbench"]\n'
        'tool_timeout_sec = 5\nenv_vars = ["MINE"]\n'
    )
    assert edit("codex", config=file, policy=Policy(secrets="LAB_KEY")).changed
    entry = servers_in(file.read_text(), "codex")["workbench"]
    assert (entry["tool_timeout_sec"], entry["required"]) == (5, True)
    assert {"MINE", "LAB_KEY"} <= set(entry["env_vars"])


def test_gemini_is_found_where_it_was_moved_and_told_what_it_needs(workspace, monkeypatch, tmp_path):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "moved"))
    done = connect("gemini", store=workspace.store, action="print")
    assert done.file == str(tmp_path / "moved/.gemini/settings.json")
    assert "--allow convert" in str(done.notes) and "trust" in str(done.notes)
    allowed = connect("gemini", store=workspace.store, action="print", policy=Policy(allow="convert"))
    assert "--allow convert" not in str(allowed.notes)


WINDOWS = {
    "cmd.exe": r"""
home = "C:\\Users\\Zoë Q"
known = {"USERPROFILE": home, "APPDATA": home + "\\AppData\\Roaming", "LOCALAPPDATA": home + "\\AppData\\Local"}
line = f"{sys.argv[-1]}={known[sys.argv[-1]]}\r\n"
sys.stdout.buffer.write(line.encode("utf-16-le" if "/u" in sys.argv else "cp437"))
""",
    "wslpath": r"print(os.path.dirname(sys.argv[0]) + sys.argv[-1][2:].replace('\\', '/'))",
    "wsl.exe": """
assert sys.argv[1:3] == ["--distribution", "Ubuntu-24.04"]
command = sys.argv[sys.argv.index("--exec") + 1 :]
os.execve(command[0], command, {name: os.environ[name] for name in os.environ["WSLENV"].split(":")})
""",
}


@pytest.fixture
def windows(tmp_path, monkeypatch):
    """The user's folder on Windows, with stand-ins for the programs that lead there."""
    (drive := tmp_path / "c").mkdir()
    for name, code in WINDOWS.items():
        (drive / name).write_text(f"#!{sys.executable}\nimport os, sys\n{code}", encoding="utf-8")
        (drive / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{drive}:{os.environ['PATH']}")
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu-24.04")
    return drive / "Users" / "Zoë Q"


def test_under_wsl_a_windows_program_gets_an_entry_that_it_can_start(edit, workspace, windows, tmp_path):
    assert edit("cursor").file == str(windows / ".cursor/mcp.json")
    assert edit("vscode").file == str(windows / "AppData/Roaming/Code/User/mcp.json")
    assert edit("claude-desktop").file == str(windows / "AppData/Roaming/Claude/claude_desktop_config.json")
    (packaged := windows / "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude").mkdir(parents=True)
    assert edit("claude-desktop").changed and not edit("claude-desktop").changed
    entry = servers_in((packaged / "claude_desktop_config.json").read_text(), "claude-desktop")["workbench"]

    async def use():
        async with mcp.Client(mcp.StdioServerParameters(**entry)) as client:
            return (await client.call_tool("add", {"a": 1, "b": 2})).structured_content

    assert entry["command"] == "wsl.exe" and anyio.run(use) == {"result": 3}
    assert edit("codex").entry["command"] == sys.executable, "it runs in Linux itself"
    assert len(list(disconnecting_commands("workbench", workspace.store))) == 4
    assert edit("claude-desktop", action="remove").changed


def test_under_wsl_with_no_way_to_windows_nothing_is_written(edit, workspace, windows):
    (windows.parents[1] / "cmd.exe").write_text("#!/bin/sh\nexit 1")
    with pytest.raises(ToolRosellaError, match="--config"):
        edit("cursor")
    assert list(disconnecting_commands("workbench", workspace.store)) == []
