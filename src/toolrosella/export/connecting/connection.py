"""Give a toolkit, or the gateway, to an MCP client."""

import json
import re
from pathlib import Path
from typing import Literal

import tomlkit
from msgspec import field
from msgspec.structs import replace

from toolrosella.errors import UsageError
from toolrosella.export.connecting.clients import Client, client_named
from toolrosella.export.connecting.config_file import ConfigFile
from toolrosella.export.connecting.entries import entry_for, server_name, serves, tools_offered
from toolrosella.runtime import Policy
from toolrosella.toolkit.model import JsonObject, Record
from toolrosella.toolkit.store import Store

Action = Literal["add", "print", "remove"]


class Connection(Record, kw_only=True, omit_defaults=False):
    client: str
    server: str  # the entry's name
    file: str
    entry: JsonObject = field(default_factory=dict)
    text: str = ""  # the entry in the client's own format
    changed: bool = False
    tools: int = 0  # how many the server listed when it was started from the entry
    notes: list[str] = field(default_factory=list)
    failure: str = ""  # why the file was left untouched


def connect(
    client: str,
    name: str | None = None,
    *,
    action: Action = "add",
    policy: Policy | None = None,
    server: str | None = None,
    project: bool = False,
    config: Path | str | None = None,
    store: Store | None = None,
) -> Connection:
    """Add, print or remove a client's entry for the toolkit `name`, or for the gateway.

    A file that cannot be edited without loss stays as it is, and `failure` says why.
    """
    known, store, policy = client_named(client), store or Store.default(), policy or Policy()
    if action not in ("add", "print", "remove"):
        raise UsageError(f"There is no action {action!r}.", "Choose add, print or remove.")
    if server is not None and not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", server):
        raise UsageError(f"{server!r} cannot name a server.", "Use up to 64 letters, digits, hyphens and underscores.")
    file = Path(config).expanduser().absolute() if config else known.config_file(project)
    done = Connection(client=known.title, server=server or server_name(name), file=str(file))
    if action != "remove":
        entry = entry_for(known, name and store.open(name).manifest.name, policy, store)
        done = replace(done, entry=entry, text=_as_text(known, done.server, entry), notes=_notes(known, policy))
    if action == "print":
        return done
    if action == "add":
        done = replace(done, tools=tools_offered(done.entry))
    try:
        return replace(done, changed=_edit(known, done, name))
    except (ValueError, OSError, RecursionError) as error:
        return replace(done, failure=f"{file} was left untouched: {getattr(error, 'strerror', None) or error}.")


def _edit(client: Client, wanted: Connection, toolkit: str | None) -> bool:
    config, keys = ConfigFile(Path(wanted.file), client.syntax), [*client.keys, wanted.server]
    present = config.get(keys)
    if present is not None and not serves(present, toolkit):
        raise ValueError(f"its entry {wanted.server!r} is another server's; --as gives this one a different name")
    if not wanted.entry:
        if present is None:
            return False
        config.delete(keys)
    elif present is None:
        config.put(keys, wanted.entry)
    else:
        # What the user has added to the entry stays, and so do the timeouts that they chose.
        for key in ("command", "args"):
            config.put([*keys, key], wanted.entry[key])
        for variable, value in wanted.entry.get("env", {}).items():
            config.put([*keys, "env", variable], value)
    return config.save()


def _as_text(client: Client, server: str, entry: JsonObject) -> str:
    for key in reversed((*client.keys, server)):
        entry = {key: entry}
    return tomlkit.dumps(entry) if client.syntax == "toml" else json.dumps(entry, indent=2) + "\n"


def _notes(client: Client, policy: Policy) -> list[str]:
    notes = []
    if policy.secrets and not client.reference:
        notes.append(f"Secrets are never written. Set {', '.join(policy.secrets)} in the entry's `env` yourself.")
    if not (policy.read or policy.write):
        notes.append("The entry grants no folder. To let tools read your files, connect again with --read DIR.")
    return notes
