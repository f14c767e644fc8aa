"""How much of the processor we may use."""

import os

# For evidence and its replays, which have a core each, and whose sums must be taken in the same order.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"  # macOS's BLAS, whose threads do not survive a fork


def allotted_cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the node has."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = (os.environ.get(name, "") for name in ("TOOLROSELLA_CORES", "SLURM_CPUS_PER_TASK"))
    return min([cores, *(int(limit) for limit in limits if limit.isdecimal() and int(limit) > 0)])
