"""Run fits side by side, each with its share of the cores."""

import operator
from collections.abc import Callable, Sequence
from functools import cache, partial
from time import monotonic
from typing import Any, TypeVar

import joblib
from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from scorewell.kernels.threads import thread_count
from scorewell.tasks.base import Estimator

Output = TypeVar("Output")
Job = Callable[[int], Output]
"""It is given the number of threads that it may use."""

START_UP = 1.0
"""About the seconds that processes take to start. They then stay for later calls."""
ROWS_WORTH_STARTING = 20_000
_MOSTLY_PYTHON = ("ensemble", "compose", "feature_extraction", "neural_network", "model_selection")
"""The parts of scikit-learn that hold the GIL for much of a fit."""


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _limited(job: Job[Output], threads: int, configuration: dict[str, Any]) -> Output:
    """Both the OpenMP limit and scikit-learn's configuration hold for one thread."""
    with _libraries().limit(limits=threads, user_api="openmp"), config_context(**configuration):
        return job(threads)


def suits_processes(estimator: Estimator) -> bool:
    """Whether threads would wait for each other, and all its parts are scikit-learn's own.

    The caller's own classes and functions may not survive pickling, or may note what they see.
    """
    parts = [estimator, *estimator.get_params().values()]
    homes = [
        (getattr(part, "__module__", None) or "").split(".")
        for part in parts
        if hasattr(part, "fit") or callable(part)
    ]
    own = all(home[0] in ("sklearn", "numpy") for home in homes)
    return own and any(name in home for home in homes for name in _MOSTLY_PYTHON)


class Workers:
    """Runs jobs on threads, or on the backend that `joblib.parallel_config` names."""

    _seconds_without_processes = 0.0
    """That this program has spent on threads, for jobs which suit processes."""

    def __init__(self, n_jobs: int | None, most_threads: int | None = None) -> None:
        """`most_threads` is as many as one job can use well."""
        self.count = thread_count() if n_jobs is None else joblib.effective_n_jobs(n_jobs)
        self.most_threads = most_threads or thread_count()
        self.spare = int(self.count > 1 and (n_jobs is None or n_jobs < 0))
        """A further job may run, unless the caller has said how many."""

    def rounds(self, jobs: int) -> int:
        """How many of them a worker runs, one after another."""
        return -(-jobs // self.count)

    def threads_each(self, jobs: int) -> int:
        return max(1, min(thread_count() // min(self.count, jobs), self.most_threads))

    def run(self, jobs: Sequence[Job[Output]], crowded: bool = False) -> list[Output]:
        """If `crowded`, a job that would be left to run alone shares the cores with the others."""
        at_once = self.count + (self.spare if crowded and len(jobs) % self.count == 1 else 0)
        parallel = joblib.Parallel(min(at_once, len(jobs)), prefer="threads", batch_size=1)
        with _libraries().limit(limits=self.threads_each(len(jobs)), user_api="blas"):
            return list(parallel(joblib.delayed(call)() for call in self._calls(jobs)))

    def run_apart(self, jobs: Sequence[Job[Output]], rows: int) -> list[Output]:
        """In processes, if the work is large enough or frequent enough to repay starting them."""
        repays = rows >= ROWS_WORTH_STARTING or Workers._seconds_without_processes > START_UP
        if min(self.count, len(jobs)) == 1 or not repays:
            started, outputs = monotonic(), self.run(jobs)
            Workers._seconds_without_processes += monotonic() - started
            return outputs
        # This process takes a share too, so that no core is idle in the last round.
        calls, kept = self._calls(jobs), self.spare * -(-len(jobs) // (self.count + 1))
        parallel = Parallel(self.count, return_as="generator", batch_size=1)
        others = parallel(delayed(operator.call)(call) for call in calls[kept:])
        with _libraries().limit(limits=self.threads_each(len(jobs)), user_api="blas"):
            return [*map(operator.call, calls[:kept]), *others]

    def _calls(self, jobs: Sequence[Job[Output]]) -> list[Callable[[], Output]]:
        return [partial(_limited, job, self.threads_each(len(jobs)), get_config()) for job in jobs]
