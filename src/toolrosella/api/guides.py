"""`guide` as a plain function."""

from toolrosella import search
from toolrosella.errors import UsageError
from toolrosella.progress import Progress, quiet
from toolrosella.runtime.builtins import SECTIONS
from toolrosella.runtime.lookups import found_guides
from toolrosella.toolkit.model import JsonObject
from toolrosella.toolkit.store import Store


def guide(
    name: str, query: str = "", *, limit: int = SECTIONS, store: Store | None = None, progress: Progress = quiet
) -> JsonObject:
    """The sections of the toolkit `name`'s tutorials that fit best, as the reply of the built-in tool.

    A guide's name reads that guide, and no query lists them.
    """
    if limit < 1:
        raise UsageError("The limit must be at least 1.")
    store = store or Store.default()
    name = store.open(name).folder.parent.name
    query = query.strip().removeprefix(f"{name}:")
    return search.consult(store, lambda table: found_guides(table, query, limit, name), progress).content
