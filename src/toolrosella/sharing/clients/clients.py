"""Where each MCP client keeps its servers, and what it wants in an entry."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from toolrosella.errors import UsageError
from toolrosella.server.options import TOKEN_VARIABLE
from toolrosella.sharing.clients import wsl
from toolrosella.toolkit.model import JsonObject


@dataclass(frozen=True)
class Client:
    title: str
    folder: str  # "{apps}" is where desktop programs keep their settings
    file: str  # the user's, under that folder
    project_file: str = ""
    folder_variable: str = ""  # moves that folder
    syntax: Literal["json", "json5", "toml"] = "json"  # json5 stands for any JSON that may have comments
    keys: tuple[str, ...] = ("mcpServers",)
    extras: JsonObject = field(default_factory=dict)
    reference: str = ""  # how `env` passes on a variable of the client's own environment
    passed_on: str = ""  # or the key under which an entry lists such variables
    remote: JsonObject | None = None  # what an entry for a URL has beside it, if the client can refer to a token
    is_desktop: bool = False
    can_ask: bool = True  # whether it puts the server's questions to the user
    needs: str = ""  # what is left for the user to do in it; "%s" is the server's name

    @property
    def is_on_windows(self) -> bool:
        return self.is_desktop and bool(wsl.distribution())

    def config_file(self, project: bool) -> Path:
        if project and not self.project_file:
            raise UsageError(f"{self.title} has no configuration for one project.", "Leave out --project.")
        if project:
            return Path.cwd() / self.project_file
        if self.is_on_windows:
            _, apps, program = self.folder.partition("{apps}/")
            return (wsl.settings_folder(program) if apps else wsl.windows_folder("USERPROFILE")) / self.file
        folder = os.environ.get(self.folder_variable) or self.folder.replace("{apps}", _settings_folder())
        return Path(folder).expanduser().absolute() / self.file


CLIENTS = {
    "claude-code": Client(
        "Claude Code",
        "~",
        ".claude.json",
        ".mcp.json",
        "CLAUDE_CONFIG_DIR",
        extras={"type": "stdio"},
        reference="${%s:-}",
        remote={"type": "http"},
        needs="Start it in a trusted folder. It asks before each tool until you allow `mcp__%s` in /permissions.",
    ),
    "claude-desktop": Client("Claude Desktop", "{apps}/Claude", "claude_desktop_config.json", is_desktop=True),
    "cursor": Client(
        "Cursor", "~", ".cursor/mcp.json", ".cursor/mcp.json", reference="${env:%s}", remote={}, is_desktop=True
    ),
    "vscode": Client(
        "VS Code",
        "{apps}/Code",
        "User/mcp.json",
        ".vscode/mcp.json",
        syntax="json5",
        keys=("servers",),
        extras={"type": "stdio"},
        reference="${env:%s}",
        remote={"type": "http"},
        is_desktop=True,
        needs="Say that you trust %s when it first starts.",
    ),
    "codex": Client(
        "Codex",
        "~/.codex",
        "config.toml",
        ".codex/config.toml",
        "CODEX_HOME",
        syntax="toml",
        keys=("mcp_servers",),
        extras={
            "required": True,  # or else it begins without the tools of a server that takes over a second to start
            "startup_timeout_sec": 60,
            "tool_timeout_sec": 120,
            "tool_input_schema_max_bytes": 100_000,  # past this it drops every parameter's description
        },
        passed_on="env_vars",
        remote={
            "bearer_token_env_var": TOKEN_VARIABLE,
            "tool_timeout_sec": 120,
            "tool_input_schema_max_bytes": 100_000,
        },
        needs="It does not start without %s, so take the entry out with --remove before you remove the toolkit.",
    ),
    "gemini": Client(
        "Gemini CLI",
        "~",
        ".gemini/settings.json",
        ".gemini/settings.json",
        "GEMINI_CLI_HOME",
        syntax="json5",
        reference="$%s",
        remote={"type": "http"},
        can_ask=False,
        needs='Start it in a trusted folder. It asks before each tool until the entry %s has "trust": true.',
    ),
    "openclaw": Client("OpenClaw", "~/.openclaw", "openclaw.json", syntax="json5", keys=("mcp", "servers")),
}


def client_named(name: str) -> Client:
    """By its key or its title, however that is punctuated."""
    for key, client in CLIENTS.items():
        if _letters(name).removesuffix("cli") in (_letters(key), _letters(client.title)):
            return client
    raise UsageError(f"There is no client named {name!r}.", f"Choose from: {', '.join(CLIENTS)}.")


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _settings_folder() -> str:
    if sys.platform == "darwin":
        return "~/Library/Application Support"
    return os.environ.get("XDG_CONFIG_HOME") or "~/.config"
