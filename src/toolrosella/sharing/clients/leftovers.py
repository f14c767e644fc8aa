"""The entries that clients still have for a toolkit that is gone."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from toolrosella.errors import ToolRosellaError
from toolrosella.sharing.clients.clients import CLIENTS, Client
from toolrosella.sharing.clients.config_file import ConfigFile
from toolrosella.sharing.clients.entries import server_name, serves, uses_store
from toolrosella.toolkit.model import JsonObject
from toolrosella.toolkit.store import Store


def disconnecting_commands(toolkit: str, store: Store) -> Iterator[str]:
    """The command that removes each such entry, of the user's files and those of the project in this folder."""
    for key, client in CLIENTS.items():
        for file, project in _files(client).items():
            for server, entry in _entries(client, file).items():
                if serves(entry, toolkit) and uses_store(entry, store):
                    renamed = ["--as", server] if server != server_name(toolkit) else []
                    flags = ["--remove", *renamed, *(["--project"] if project else [])]
                    yield shlex.join(["toolrosella", "connect", key, toolkit, *flags])


def _files(client: Client) -> dict[Path, bool]:
    """Each with whether it is a project's. In the home folder, that may be the user's own."""
    files: dict[Path, bool] = {}
    for project in (False, True):
        with suppress(ToolRosellaError):
            files.setdefault(client.config_file(project), project)
    return files


def _entries(client: Client, file: Path) -> JsonObject:
    try:
        entries = ConfigFile(file, client.syntax).get(client.keys)
    except (ValueError, OSError, RecursionError):
        return {}  # another program's damaged file is no reason for `remove` to fail
    return entries if isinstance(entries, dict) else {}
