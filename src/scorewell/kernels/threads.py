"""A thread pool that survives `fork` and may be used from its own tasks."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

# These sizes are judgements. benchmarks/metrics.py measures the speed that results.
CHUNK = 1 << 18
"""Rows in one task of a kernel. Fixed, so that results do not depend on the number of threads."""

SMALL_CHUNK = 1 << 16
"""Values in one task of NumPy code, whose temporary arrays should stay in the cache."""

SHORT_COLUMN = 10_000


@cache
def thread_count() -> int:
    """The cores that this process may use, within its affinity and its container's CPU quota.

    The last two variables count because joblib and Dask set them to limit their workers.
    """
    for name in ("SCOREWELL_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if os.environ.get(name, "").isdigit():
            return max(1, int(os.environ[name]))
    from joblib import cpu_count  # A small input never asks, and so is spared the import.

    return int(cpu_count())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process id, since a forked child inherits none of the threads."""
    return ThreadPoolExecutor(max(1, thread_count() - 1), thread_name_prefix="scorewell")


def parallel_map(function: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    """Apply `function` to each item on the pool's threads and the caller's, keeping the order."""
    if len(items) <= 1 or thread_count() == 1:
        return [function(item) for item in items]
    helpers = min(thread_count(), len(items)) - 1
    results: list[Any] = [None] * len(items)
    unclaimed = iter(range(len(items)))  # The threads share it, so each index goes to one.

    def work() -> None:
        try:
            for index in unclaimed:
                results[index] = function(items[index])
        finally:
            list(unclaimed)  # After a failure, leave nothing for the other threads.

    futures = [_pool(os.getpid()).submit(work) for _ in range(helpers)]
    work()
    for future in futures:
        if not future.cancel():  # Waiting for a helper that never started could deadlock.
            future.result()
    return results


def map_columns(
    function: Callable[[Item], Output], columns: Sequence[Item], rows: int
) -> list[Output]:
    """`parallel_map`, unless the columns are so short that threads would only wait for the GIL."""
    if rows < SHORT_COLUMN:
        return [function(column) for column in columns]
    return parallel_map(function, columns)


def chunks(rows: int, size: int = CHUNK) -> list[slice]:
    """Cut `rows` rows into runs of `size`."""
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]
