"""Freeing what conversions have left behind."""

from toolrosella.packages import cleaning
from toolrosella.toolkit.store import Store


def clean(*, dry_run: bool = False, store: Store | None = None) -> cleaning.Freed:
    """Free the cached packages, interpreters and downloads that no toolkit uses. Work folders are never touched."""
    store = store or Store.default()
    if not dry_run:
        store.sweep()
    return cleaning.clean(store.cache, dry_run=dry_run)
