"""Give a toolkit, or the gateway, to an MCP client."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import tomlkit
from msgspec import field
from msgspec.structs import replace

from toolrosella.errors import UsageError
from toolrosella.runtime import Policy
from toolrosella.server.options import TOKEN_VARIABLE
from toolrosella.sharing.clients import bridge, wsl
from toolrosella.sharing.clients.clients import Client, client_named
from toolrosella.sharing.clients.config_file import ConfigFile
from toolrosella.sharing.clients.entries import entry_at, entry_for, is_at, server_name, serves, tools_offered
from toolrosella.sharing.clients.variables import is_secret_name, variables_for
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
    url: str | None = None,
    action: Action = "add",
    policy: Policy | None = None,
    server: str | None = None,
    project: bool = False,
    config: Path | str | None = None,
    store: Store | None = None,
) -> Connection:
    """Add, print or remove a client's entry for the toolkit `name`, for the gateway, or for the server at `url`.

    A file that cannot be edited without loss stays as it is, and `failure` says why.
    """
    known, store, policy = client_named(client), store or Store.default(), policy or Policy()
    if action not in ("add", "print", "remove"):
        raise UsageError(f"There is no action {action!r}.", "Choose add, print or remove.")
    if server is not None and not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", server):
        raise UsageError(f"{server!r} cannot name a server.", "Use up to 64 letters, digits, hyphens and underscores.")
    file = Path(config).expanduser().absolute() if config else known.config_file(project)
    done = Connection(client=known.title, server=server or server_name("lab" if url else name), file=str(file))
    if url is not None and (name or policy != Policy()):
        raise UsageError("With --url, that server sets the toolkits and the grants.", "Leave out NAME and the grants.")
    url = None if url is None else bridge.checked_url(url)
    if url and action != "remove":
        done = _to_a_url(known, done, url, is_tried=action == "add" and bool(os.environ.get(TOKEN_VARIABLE)))
    elif action != "remove":
        manifest = store.open(name).manifest if name else None
        variables = variables_for(manifest, policy, store)
        entry = entry_for(known, manifest.name if manifest else None, policy, variables)
        tools = tools_offered(entry) if action == "add" else 0
        entry = wsl.from_windows(entry) if known.is_on_windows else entry
        notes = list(_notes(known, done.server, name, policy, variables.secrets))
        done = replace(done, entry=entry, text=_as_text(known, done.server, entry), tools=tools, notes=notes)
    if action == "print":
        return done
    try:
        return replace(done, changed=_edit(known, done, name, url))
    except (ValueError, TypeError, OSError, RecursionError) as error:
        return replace(done, failure=f"{file} was left untouched: {getattr(error, 'strerror', None) or error}.")


def _to_a_url(client: Client, done: Connection, url: str, is_tried: bool) -> Connection:
    entry, tools = entry_at(client, url), bridge.tools_at(url) if is_tried else 0
    entry = wsl.from_windows(entry) if client.is_on_windows and "command" in entry else entry
    notes = [_on_secrets(client, [TOKEN_VARIABLE])]
    return replace(done, entry=entry, text=_as_text(client, done.server, entry), tools=tools, notes=notes)


def _edit(client: Client, wanted: Connection, toolkit: str | None, url: str | None) -> bool:
    config, keys = ConfigFile(Path(wanted.file), client.syntax), [*client.keys, wanted.server]
    present = config.get(keys)
    if present is not None and not (is_at(present, url) if url else serves(present, toolkit)):
        raise ValueError(f"its entry {wanted.server!r} is another server's; --as gives this one a different name")
    if not wanted.entry:
        if present is None:
            return False
        config.delete(keys)
    elif present is None:
        config.put(keys, wanted.entry)
    else:
        _update(config, keys, present, wanted.entry, client)
    return config.save()


def _update(config: ConfigFile, keys: list[str], present: JsonObject, entry: JsonObject, client: Client) -> None:
    """What the user has added to the entry stays, and so do their own limits and secrets."""
    for key, value in entry.items():
        if key == client.passed_on:
            earlier = present.get(key, [])
            config.put([*keys, key], [*earlier, *(name for name in value if name not in earlier)])
        elif key in ("command", "args") or (key != "env" and key not in present):
            config.put([*keys, key], value)
    env = present.get("env") or {}
    for name, value in entry.get("env", {}).items():
        if name == wsl.SHARED:
            value = wsl.shared({**env, **entry["env"]})
        if not (name in env and is_secret_name(name)):
            config.put([*keys, "env", name], value)


def _as_text(client: Client, server: str, entry: JsonObject) -> str:
    for key in reversed((*client.keys, server)):
        entry = {key: entry}
    return tomlkit.dumps(entry) if client.syntax == "toml" else json.dumps(entry, indent=2) + "\n"


def _on_secrets(client: Client, secrets: list[str]) -> str:
    names = ", ".join(secrets)
    if not (client.reference or client.passed_on):
        listed = f", and add that to its {wsl.SHARED}" if client.is_on_windows else ""
        return f"Secrets are never written. Set {names} in the entry's `env` yourself{listed}."
    place = "in Windows" if client.is_on_windows else f"where {client.title} is started"
    return f"Secrets are never written. The entry refers to {names}, which must be set {place}."


def _notes(client: Client, server: str, toolkit: str | None, policy: Policy, secrets: list[str]) -> Iterator[str]:
    """What the client still needs."""
    if secrets:
        yield _on_secrets(client, secrets)
    if not (policy.read or policy.write):
        yield "The entry grants no folder. To let tools read your files, connect again with --read DIR."
    if not client.can_ask and not (toolkit is None and policy.allows("convert")):
        needed = "the flag that a refusal names" if toolkit else "--allow convert, to let it add toolkits"
        yield f"{client.title} cannot ask for your consent to a call. Connect again with {needed}."
    if client.needs:
        yield f"{client.title}: {client.needs % server}"
