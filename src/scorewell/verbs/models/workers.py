"""Run fits side by side, each with its share of the cores."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController

from scorewell.kernels.threads import thread_count

Output = TypeVar("Output")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _run(job: Callable[[int], Output], threads: int, configuration: dict[str, Any]) -> Output:
    """Both the OpenMP limit and scikit-learn's configuration hold for one thread."""
    with _libraries().limit(limits=threads, user_api="openmp"), config_context(**configuration):
        return job(threads)


class Workers:
    """Runs jobs on threads, or on the backend that `joblib.parallel_config` names."""

    def __init__(self, n_jobs: int | None, most_threads: int | None = None) -> None:
        """`most_threads` is as many as one job can use well."""
        self.most_threads = most_threads or thread_count()
        self.count = thread_count() if n_jobs is None else effective_n_jobs(n_jobs)

    def rounds(self, jobs: int) -> int:
        """How many of them a worker runs, one after another."""
        return -(-jobs // self.count)

    def threads_each(self, jobs: int) -> int:
        return max(1, min(thread_count() // min(self.count, jobs), self.most_threads))

    def run(self, jobs: Sequence[Callable[[int], Output]]) -> list[Output]:
        """Each job is given the number of threads that it may use."""
        threads, configuration = self.threads_each(len(jobs)), get_config()
        parallel = Parallel(min(self.count, len(jobs)), prefer="threads", batch_size=1)
        with _libraries().limit(limits=threads, user_api="blas"):
            return list(parallel(delayed(_run)(job, threads, configuration) for job in jobs))
