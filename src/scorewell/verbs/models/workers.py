"""Run fits side by side, each with its share of the cores.

`joblib.Parallel` looks for results only every 10 ms, which is as long as a small fit takes. So it
is left to do the waiting only on a backend that the caller has named.
"""

import operator
import os
import warnings
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from math import prod
from multiprocessing import active_children
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from time import monotonic
from typing import Any, ClassVar, TypeVar

import joblib
from joblib.parallel import LokyBackend, ThreadingBackend, get_active_backend
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController

from scorewell.kernels.threads import thread_count
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.data import TrainingData

Output = TypeVar("Output")
Job = Callable[[int], Output]
"""It is given the number of threads that it may use."""

START_UP = 1.0
"""About the seconds that processes take to start. They then stay for later calls."""
MANY_ROWS, MANY_VALUES = 20_000, 2_000_000
"""With fewer of both, any fit spends much of its time in Python, and the data is quick to copy."""
_MOSTLY_PYTHON = {"ensemble", "compose", "feature_extraction", "neural_network", "model_selection"}
"""The parts of scikit-learn that hold the GIL for much of a fit, however many the rows."""


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@dataclass(frozen=True)
class _Caller:
    """The settings that hold where it is made, to take to another thread or process."""

    process: int = field(default_factory=os.getpid)
    configuration: dict[str, Any] = field(default_factory=get_config)
    filters: list[Any] = field(default_factory=lambda: list(warnings.filters))

    def run(self, job: Job[Output], threads: int) -> Output:
        with ExitStack() as settings:
            settings.enter_context(_libraries().limit(limits=threads, user_api="openmp"))
            settings.enter_context(config_context(**self.configuration))
            settings.enter_context(joblib.parallel_config("threading"))
            if os.getpid() != self.process:  # Threads share their filters already.
                settings.enter_context(warnings.catch_warnings())
                warnings.filters = list(self.filters)
            return job(threads)


class _PromptProcesses(LokyBackend):  # type: ignore[misc]
    """joblib's usual processes, with a way to wake as soon as they finish."""

    def __init__(self) -> None:
        super().__init__()
        self._finished: SimpleQueue[Future[Any]] = SimpleQueue()

    def submit(self, func: Callable[[], Any], callback: object = None) -> Future[Any]:
        future: Future[Any] = super().submit(func, callback)
        future.add_done_callback(self._finished.put)
        return future

    def wait_for(self, jobs: int) -> None:
        """Or until one fails, which joblib then reports."""
        for _ in range(jobs):
            if self._finished.get().exception():
                return


def is_large(data: TrainingData) -> bool:
    values = prod(getattr(data.features, "shape", ()))
    return len(data) >= MANY_ROWS or values >= MANY_VALUES


def suit_processes(estimators: Collection[Estimator], large: bool) -> bool:
    """Whether threads would wait for each other, and all the parts are scikit-learn's own.

    The caller's own classes and functions may not survive pickling, or may note what they see.
    """
    homes = [
        (getattr(part, "__module__", None) or "").split(".")
        for estimator in estimators
        for part in (estimator, *estimator.get_params().values())
        if hasattr(part, "fit") or callable(part)
    ]
    own = all(home[0] in ("sklearn", "numpy") for home in homes)
    return own and (not large or any(_MOSTLY_PYTHON.intersection(home) for home in homes))


class Workers:
    """Runs jobs on threads or processes, or on the backend that `joblib.parallel_config` names."""

    _seconds_on_threads: ClassVar[float] = 0.0
    """In the calls that suited processes, since they were last used."""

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
        at_once, calls = min(at_once, len(jobs)), self._calls(jobs)
        backend, _ = get_active_backend(prefer="threads")
        with _libraries().limit(limits=self.threads_each(len(jobs)), user_api="blas"):
            if at_once == 1 or not isinstance(backend, ThreadingBackend):
                parallel = joblib.Parallel(at_once, batch_size=1)
                return list(parallel(joblib.delayed(call)() for call in calls))
            with ThreadPool(at_once) as pool:
                return list(pool.imap(operator.call, calls))

    def run_apart(self, jobs: Sequence[Job[Output]], large: bool) -> list[Output]:
        """In joblib's processes, if they are running or the work repays starting them."""
        if len(jobs) == 1 or not (self._may_use_processes() and self._repays_processes(large)):
            started, outputs = monotonic(), self.run(jobs, crowded=True)
            Workers._seconds_on_threads += monotonic() - started
            return outputs
        Workers._seconds_on_threads = 0.0
        # This process takes a share too, so that no core is idle in the last round.
        calls, kept = self._calls(jobs), self.spare * -(-len(jobs) // (self.count + 1))
        backend, sent = _PromptProcesses(), calls[kept:]
        if not large:  # Wrapped, arrays are copied. joblib takes 0.1 s to tidy any that it shares.
            sent = [joblib.wrap_non_picklable_objects(call, keep_wrapper=False) for call in sent]
        parallel = joblib.Parallel(
            self.count, backend, return_as="generator", pre_dispatch="all", batch_size=1
        )
        others = parallel(joblib.delayed(call)() for call in sent)
        try:
            with _libraries().limit(limits=self.threads_each(len(jobs)), user_api="blas"):
                own = [call() for call in calls[:kept]]
            backend.wait_for(len(sent))
        except BaseException as error:
            if isinstance(error, Exception):
                backend.wait_for(1)  # Stopped while it hands out jobs, joblib's own thread fails.
            others.throw(error)  # joblib stops the other jobs, and raises it again.
        return [*own, *others]

    def _may_use_processes(self) -> bool:
        """Not if the caller has named a backend, which would overrule any preference."""
        (usual, _), (preferred, _) = get_active_backend(), get_active_backend(prefer="threads")
        unnamed = isinstance(usual, LokyBackend) and isinstance(preferred, ThreadingBackend)
        return unnamed and bool(usual.effective_n_jobs(self.count) > 1)

    def _repays_processes(self, large: bool) -> bool:
        running = any(child.name.startswith("Loky") for child in active_children())
        return running or large or self._seconds_on_threads > START_UP

    def _calls(self, jobs: Sequence[Job[Output]]) -> list[Callable[[], Output]]:
        caller, threads = _Caller(), self.threads_each(len(jobs))
        return [partial(caller.run, job, threads) for job in jobs]
