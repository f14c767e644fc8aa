"""The store's contents as plain values."""

from typing import TYPE_CHECKING

import msgspec

from toolrosella.errors import ToolRosellaError
from toolrosella.progress import Progress, quiet
from toolrosella.toolkit.model import JsonObject, Tool
from toolrosella.toolkit.store import Store

if TYPE_CHECKING:
    from toolrosella.search import Hit

_SHOWN = ("name", "target", "status", "description", "input_schema", "example")
_ALSO_SHOWN = (
    "kind",
    "aliases",
    "listed",
    "does_work",
    "held",
    "tried",
    "reason",
    "example_result",
    "notes",
    "effects",
)


def tools(name: str, *, all: bool = False, store: Store | None = None) -> list[JsonObject]:
    """The listed tools of the toolkit `name`, best first; with `all`, the rest after them."""
    every = (store or Store.default()).open(name).manifest.tools
    shown = [tool for tool in every if tool.listed] + [tool for tool in every if all and not tool.listed]
    return [_as_json(tool) for tool in shown]


def _as_json(tool: Tool) -> JsonObject:
    plain = {key: msgspec.to_builtins(getattr(tool, key)) for key in (*_SHOWN, *_ALSO_SHOWN)}
    for step in plain["example"] or ():
        step.setdefault("args", {})
    return plain


def list_toolkits(*, store: Store | None = None) -> list[JsonObject]:
    """Each toolkit's name, source and counts. One that cannot be read has `error` instead."""
    store = store or Store.default()
    return [_summary(store, name) for name in store.names()]


def find(
    query: str, limit: int = 10, *, toolkit: str | None = None, store: Store | None = None, progress: Progress = quiet
) -> "list[Hit]":
    """The tools in the store that match, best first. `progress` is told if they only share some of its words."""
    from toolrosella.search import matching_tools

    matches = matching_tools(query, limit, toolkit, store or Store.default(), progress)
    if matches.hits and not matches.fits:
        progress("find", "No tool clearly fits this query. These have only some of its words.")
    return matches.hits


def remove(name: str, *, store: Store | None = None) -> list[str]:
    """Delete the toolkit `name`; its work folders stay. Gives the commands that take it out of MCP clients."""
    from toolrosella.sharing.clients.leftovers import disconnecting_commands

    store = store or Store.default()
    store.remove(name)
    return list(disconnecting_commands(name, store))


def _summary(store: Store, name: str) -> JsonObject:
    try:
        toolkit = store.open(name)
        manifest = toolkit.manifest
    except ToolRosellaError as error:
        return {"name": name, "error": str(error)}
    return {
        "name": name,
        "source": manifest.source.spec,
        "version": manifest.source.version or manifest.source.commit[:10],
        "summary": manifest.summary,
        "converted": manifest.converted,
        "verified": sum(tool.verified for tool in manifest.tools),
        "tools": manifest.counts(),
        "folder": str(toolkit.folder),
    }
