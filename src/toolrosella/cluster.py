"""A Dask cluster to work on. Its workers need toolrosella, and the store on a shared disk."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from toolrosella.errors import ToolRosellaError, UsageError

CONNECT_SECONDS = 10


def dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise UsageError("--scheduler needs Dask.", "Install toolrosella with its `cluster` extra.") from None
    return distributed


@contextmanager
def client_of(scheduler: str, local_workers: int) -> Iterator[Any]:
    """`scheduler` is an address, a scheduler's file, or `local`."""
    with ExitStack() as stack:
        if scheduler == "local":
            terms = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
            scheduler = stack.enter_context(dask().LocalCluster(n_workers=local_workers, **terms)).scheduler_address
        where = {"scheduler_file": scheduler} if scheduler.endswith(".json") else {"address": scheduler}
        try:
            client = dask().Client(**where, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            hint = "Give its address as tcp://HOST:PORT, or `local` to start one here."
            raise ToolRosellaError(f"Cannot reach the scheduler {scheduler}: {error}.", hint) from None
        yield stack.enter_context(closing(client))  # its own context must end in the thread that began it
