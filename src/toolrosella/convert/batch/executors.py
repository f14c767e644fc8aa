"""Where the jobs of a batch run. Each executor gives their outcomes as they come."""

import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Any

from toolrosella.convert.batch.job import Job, perform
from toolrosella.convert.conversion import failed
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.toolkit.batches import Outcome
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.site import Progress

CONNECT_SECONDS = 10


def locally(jobs: list[Job], parallel: int, progress: Progress) -> Generator[Outcome, None, None]:
    cancelled = threading.Event()

    def work(job: Job) -> Outcome:
        conversion = perform(job, lambda stage, message: progress(job.row.source, f"{stage}: {message}"), cancelled)
        return Outcome(row=job.row, conversion=conversion)

    pool = ThreadPoolExecutor(parallel)
    try:
        for future in as_completed([pool.submit(work, job) for job in jobs]):
            yield future.result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def on_dask(jobs: list[Job], parallel: int, scheduler: str) -> Generator[Outcome, None, None]:
    """Dask gives the job of a lost worker to another. Workers need toolrosella, and the store on a shared disk."""
    try:
        import distributed
    except ImportError:
        raise UsageError("--scheduler needs Dask.", "Install toolrosella with its `cluster` extra.") from None
    dask: Any = distributed
    with ExitStack() as stack:
        client = stack.enter_context(_connect(dask, scheduler, parallel, stack))
        futures = {client.submit(perform, job, pure=False): job for job in jobs}
        for future in dask.as_completed(futures):
            row, error = futures[future].row, None if future.cancelled() else future.exception()
            if future.cancelled():
                raise ToolRosellaError(f"The scheduler {scheduler} was lost.", "Run the batch again to resume it.")
            problem = Problem(stage="download", kind="resources", message=f"The cluster could not run it: {error}")
            yield Outcome(row=row, conversion=failed(row.source, row.name, problem) if error else future.result())


def _connect(dask: Any, scheduler: str, parallel: int, stack: ExitStack) -> Any:
    if scheduler == "local":
        cluster = dask.LocalCluster(n_workers=parallel, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
        return dask.Client(stack.enter_context(cluster))
    try:
        where = {"scheduler_file": scheduler} if scheduler.endswith(".json") else {"address": scheduler}
        return dask.Client(**where, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        hint = "Give its address as tcp://HOST:PORT, or `local` to start one here."
        raise ToolRosellaError(f"Cannot reach the scheduler {scheduler}: {error}.", hint) from None
