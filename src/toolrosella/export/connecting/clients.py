"""Where each MCP client keeps its servers, and what it wants in an entry."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from toolrosella.errors import UsageError
from toolrosella.toolkit.model import JsonObject


@dataclass(frozen=True)
class Client:
    title: str
    folder: str  # of the user's file; "{apps}" is where desktop programs keep their settings
    file: str
    project_file: str = ""
    folder_variable: str = ""  # moves that folder
    syntax: Literal["json", "json5", "toml"] = "json"  # json5 stands for any JSON that may have comments
    keys: tuple[str, ...] = ("mcpServers",)
    extras: JsonObject = field(default_factory=dict)
    reference: str = ""  # how `env` passes on a variable of the client's own environment

    def config_file(self, project: bool) -> Path:
        if project and not self.project_file:
            raise UsageError(f"{self.title} has no configuration for one project.", "Leave out --project.")
        if project:
            return Path.cwd() / self.project_file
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
        reference="${%s}",
    ),
    "claude-desktop": Client("Claude Desktop", "{apps}/Claude", "claude_desktop_config.json"),
    "cursor": Client("Cursor", "~/.cursor", "mcp.json", ".cursor/mcp.json", reference="${env:%s}"),
    "vscode": Client(
        "VS Code",
        "{apps}/Code/User",
        "mcp.json",
        ".vscode/mcp.json",
        syntax="json5",
        keys=("servers",),
        extras={"type": "stdio"},
        reference="${env:%s}",
    ),
    "codex": Client(
        "Codex",
        "~/.codex",
        "config.toml",
        ".codex/config.toml",
        "CODEX_HOME",
        syntax="toml",
        keys=("mcp_servers",),
        extras={"startup_timeout_sec": 60, "tool_timeout_sec": 120},
    ),
    "gemini": Client(
        "Gemini CLI", "~/.gemini", "settings.json", ".gemini/settings.json", syntax="json5", reference="$%s"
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
