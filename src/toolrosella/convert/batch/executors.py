"""Where the jobs of a batch run. Each executor gives their outcomes as they come."""

import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from itertools import islice

from toolrosella.cluster import client_of, dask
from toolrosella.convert.batch.job import BatchJob, perform
from toolrosella.convert.conversion import failed
from toolrosella.cores import allotted_cores
from toolrosella.errors import ToolRosellaError
from toolrosella.progress import Progress
from toolrosella.sandbox.confinement import MEMORY_SHARE, available_memory
from toolrosella.toolkit.batches import RowResult
from toolrosella.toolkit.findings import Conversion, Problem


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
    """Dask gives the job of a lost worker to another."""
    with client_of(scheduler, parallel) as client:
        waiting, running, finished = iter(jobs), {}, dask().as_completed()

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
    worker, cores, memory = dask().get_worker(), allotted_cores(), available_memory()
    limit, threads = worker.memory_manager.memory_limit, worker.state.nthreads
    share = min(limit / memory, 1) / threads if limit else 1 / max(cores, threads)
    terms = job.terms | {"memory": job.terms.get("memory") or int(memory * share * MEMORY_SHARE)}
    return perform(replace(job, terms=terms, cores=max(1, round(cores * share))))
