"""The entry that starts a server, and the proof that it does."""

import asyncio
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import TextIO

from toolrosella.errors import ToolRosellaError
from toolrosella.runtime import Policy
from toolrosella.server.options import TOKEN_VARIABLE
from toolrosella.sharing.clients.clients import Client
from toolrosella.sharing.clients.variables import Variables, store_variables
from toolrosella.toolkit.model import Json, JsonObject
from toolrosella.toolkit.store import Store

START_SECONDS = 120
# Without -P, a folder named `mcp` where the client happens to start would be imported in place of the SDK.
_SERVE = ["-P", "-m", "toolrosella", "serve"]


def server_name(toolkit: str | None) -> str:
    """Codex refuses a dot, and an underscore breaks Gemini's policy rules."""
    return re.sub(r"[^a-z0-9]+", "-", (toolkit or "toolrosella").lower()).strip("-")


def entry_for(client: Client, toolkit: str | None, policy: Policy, variables: Variables) -> JsonObject:
    entry: JsonObject = {"command": sys.executable, "args": [*_SERVE, *filter(None, [toolkit]), *_flags(policy)]}
    if client.passed_on and variables.secrets:
        entry[client.passed_on] = variables.secrets
    env = variables.settings | {name: client.reference % name for name in variables.secrets if client.reference}
    return client.extras | entry | ({"env": env} if env else {})


def entry_at(client: Client, url: str) -> JsonObject:
    """For a server elsewhere. A client that cannot send it a token from a variable starts our bridge."""
    if client.remote is None:
        return {"command": sys.executable, "args": [*_SERVE, "--url", url]}
    headers = {"Authorization": f"Bearer {client.reference % TOKEN_VARIABLE}"} if client.reference else {}
    return client.remote | {"url": url} | ({"headers": headers} if headers else {})


def is_at(entry: Json, url: str) -> bool:
    return isinstance(entry, dict) and (entry.get("url") == url or url in (entry.get("args") or ()))


def serves(entry: Json, toolkit: str | None) -> bool:
    """Whether an existing entry is ours, for this same toolkit."""
    if not isinstance(entry, dict) or not isinstance(entry.get("args"), list):
        return False
    words = [os.path.basename(str(entry.get("command"))), *map(str, entry["args"]), "-"]
    for program, verb, name in zip(words, words[1:], words[2:], strict=False):
        if (program, verb) == ("toolrosella", "serve"):
            return name.lower() == toolkit.lower() if toolkit else name.startswith("-") and name != "--url"
    return False


def uses_store(entry: JsonObject, store: Store) -> bool:
    """Toolkits of one name may be in several stores."""
    env = entry.get("env")
    named = env.get("TOOLROSELLA_HOME") if isinstance(env, dict) else None
    return named in (str(store.root.absolute()), store_variables(store).get("TOOLROSELLA_HOME"))


def tools_offered(entry: JsonObject) -> int:
    """Start the server as a client would, from elsewhere and with few variables, and count the tools that it lists."""
    from mcp import MCPError

    with tempfile.TemporaryFile("w+") as log, ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, _count_tools(entry, log)).result()
        except (OSError, MCPError, ExceptionGroup) as error:
            log.seek(0)
            said = log.read()[-1500:].strip() or repr(error)
    raise ToolRosellaError(
        f"The server did not start from its entry, so nothing was changed.\n{said}", "Try `toolrosella doctor`."
    )


async def _count_tools(entry: JsonObject, log: TextIO) -> int:
    import mcp

    server = mcp.StdioServerParameters(command=entry["command"], args=entry["args"], env=entry.get("env"), cwd="/")
    async with asyncio.timeout(START_SECONDS), mcp.Client(mcp.stdio_client(server, errlog=log)) as client:
        return len((await client.list_tools()).tools)


def _flags(policy: Policy) -> list[str]:
    usual = Policy()
    repeated = {"read": policy.read, "write": policy.write, "allow": sorted(policy.allow), "secret": policy.secrets}
    repeated["host"] = policy.hosts
    pairs: list[tuple[str, object]] = [(flag, value) for flag, values in repeated.items() for value in values]
    for name in ("timeout", "cpu", "memory", "processes", "file_size", "work"):
        if (value := getattr(policy, name)) != getattr(usual, name):
            pairs.append((name.replace("_", "-"), value))
    switches = {"--network": policy.network, "--no-journal": not policy.journal, "--no-sandbox": not policy.sandbox}
    return [word for flag, value in pairs for word in (f"--{flag}", str(value))] + list(filter(switches.get, switches))
