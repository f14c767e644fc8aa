"""The entries that clients still have for a toolkit that is gone."""

import shlex
from collections.abc import Iterator

from toolrosella.export.connecting.clients import CLIENTS, Client
from toolrosella.export.connecting.config_file import ConfigFile
from toolrosella.export.connecting.entries import server_name, serves, uses_store
from toolrosella.toolkit.model import JsonObject
from toolrosella.toolkit.store import Store


def disconnecting_commands(toolkit: str, store: Store) -> Iterator[str]:
    """The command that removes each such entry, of the user's files and those of the project in this folder."""
    for key, client in CLIENTS.items():
        for project in _scopes(client):
            for server, entry in _entries(client, project).items():
                if serves(entry, toolkit) and uses_store(entry, store):
                    renamed = ["--as", server] if server != server_name(toolkit) else []
                    flags = ["--remove", *renamed, *(["--project"] if project else [])]
                    yield shlex.join(["toolrosella", "connect", key, toolkit, *flags])


def _scopes(client: Client) -> list[bool]:
    """In the home folder, a project's file may be the user's own."""
    apart = client.project_file and client.config_file(True) != client.config_file(False)
    return [False, True] if apart else [False]


def _entries(client: Client, project: bool) -> JsonObject:
    try:
        entries = ConfigFile(client.config_file(project), client.syntax).get(client.keys)
    except (ValueError, OSError, RecursionError):
        return {}  # another program's damaged file is no reason for `remove` to fail
    return entries if isinstance(entries, dict) else {}
