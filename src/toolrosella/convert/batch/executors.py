"""Where the jobs of a batch run. Each executor gives their outcomes as they come."""

import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from typing import Any

from toolrosella.convert.batch.job import BatchJob, perform
from toolrosella.convert.conversion import failed
from toolrosella.cores import allotted_cores
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.progress import Progress
from toolrosella.sandbox.confinement import MEMORY_SHARE, available_memory
from toolrosella.toolkit.batches import RowResult
from toolrosella.toolkit.findings import Conversion, Problem

CONNECT_SECONDS = 10


def locally(jobs: list[BatchJob], parallel: int, progress: Progress) -> Generator[RowResult, None, None]:
    cancelled = threading.Event()

    def work(job: BatchJob) -> RowResult:
        conversion = perform(job, lambda stage, message: progress(job.row.source, f"{stage}: {message}"), cancelled)
        return RowResult(row=job.row, conversion=conversion)

    pool = ThreadPoolExecutor(parallel)
    try:
        for future in as_completed([pool.submit(work, job) for job in jobs]):
            yield future.result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def on_dask(jobs: list[BatchJob], parallel: int, scheduler: str) -> Generator[RowResult, None, None]:
    """Dask gives the job of a lost worker to another. Workers need toolrosella, and the store on a shared disk."""
    try:
        import distributed
    except ImportError:
        raise UsageError("--scheduler needs Dask.", "Install toolrosella with its `cluster` extra.") from None
    dask: Any = distributed
    with ExitStack() as stack:
        client = stack.enter_context(_connect(dask, scheduler, parallel, stack))
        waiting, running, finished = iter(jobs), {}, dask.as_completed()

        def submit(count: int) -> None:
            for job in islice(waiting, count):
                running[future := client.submit(_on_worker, job, pure=False)] = job
                finished.add(future)

        submit(parallel)
        for future in finished:
            if future.cancelled():
                raise ToolRosellaError(f"The scheduler {scheduler} was lost.", "Run the batch again to resume it.")
            submit(1)
            row, error = running.pop(future).row, future.exception()
            problem = Problem(stage="download", kind="resources", message=f"The cluster could not run it: {error}")
            yield RowResult(row=row, conversion=failed(row.source, row.name, problem) if error else future.result())


def _on_worker(job: BatchJob) -> Conversion:
    """A cluster's job holds several workers, and each runs a conversion on every thread.

    A worker's part of the job shows in its memory limit. With none, a thread stands for a core.
    """
    if job.cores:
        return perform(job)
    import distributed

    worker, cores, memory = distributed.get_worker(), allotted_cores(), available_memory()
    limit, threads = worker.memory_manager.memory_limit, worker.state.nthreads
    share = min(limit / memory, 1) / threads if limit else 1 / max(cores, threads)
    terms = job.terms | {"memory": job.terms.get("memory") or int(memory * share * MEMORY_SHARE)}
    return perform(replace(job, terms=terms, cores=max(1, round(cores * share))))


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
