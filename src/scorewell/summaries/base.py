"""What a reduction and a summary are, and the collection that builds each of them once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.kernels.threads import parallel_map
from scorewell.summaries.runs import Landmark, Series, Sides
from scorewell.summaries.sampling import Sampling
from scorewell.summaries.segments import Layout, Sums

if TYPE_CHECKING:
    from scorewell.summaries.batch import Batch
    from scorewell.tasks.base import Task

Value = TypeVar("Value")
Additive = TypeVar("Additive", bound=Sums)

BAD_ERROR = 5.0
"""Where errors have no limit, a failed row's is this many times the usual one. It is a judgement:
normal errors reach five standard deviations in under one row in a million."""


class Widening(NamedTuple):
    """How summaries change when a stream turns out to have more classes."""

    places: Array
    """Where the earlier classes are among them."""
    classes: int
    units: int
    """There may now be fewer, each of which is some adjacent ones."""

    def of_classes(self, values: Array) -> Array:
        """For an array whose last axis is of classes."""
        widened = np.zeros((*values.shape[:-1], self.classes), values.dtype)
        widened[..., self.places] = values
        return widened

    def of_units(self, values: Array) -> Array:
        """For an array with the leading axes (group, unit)."""
        return np.asarray(values.reshape(len(values), self.units, -1, *values.shape[2:]).sum(2))


class Reduction(ABC, Generic[Value]):
    """Something that is built from a batch of rows, and merges with that of another batch."""

    needs: ClassVar[Sequence["Reduction[Any]"]] = ()
    """What must be known of all the rows first. A large input then takes a second pass."""

    def builder(self, whole: "Summaries") -> Callable[["Batch"], Value]:
        """What builds a batch's part. It may use the `needs` of the `whole` input."""
        return self.build

    def build(self, batch: "Batch") -> Value:
        raise NotImplementedError

    def merge(self, ours: Value, theirs: Value) -> Value:
        return ours + theirs  # type: ignore[operator, no-any-return]

    @property
    def widens(self) -> bool:
        """Whether it has `widened`. If not, a stream needs all its classes before it is reduced."""
        return False

    def widened(self, value: Value, widening: Widening) -> Value:
        raise NotImplementedError

    def of_constant(self, model: Value, sampled: Value, constant: Array) -> Value:
        """For predicting a constant, given the model's own value and the constant's on a sample."""
        return sampled

    def __hash__(self) -> int:
        return hash(type(self))

    def __eq__(self, other: object) -> bool:
        """Equal after pickling too, so that a worker finds what it has already built."""
        return type(self) is type(other) and vars(self) == vars(other)


@dataclass(frozen=True)
class Summed(Reduction[Array]):
    """An array that adds up over batches."""

    function: Callable[["Batch"], Array]
    widen: Callable[[Widening, Array], Array] | None = None

    def build(self, batch: "Batch") -> Array:
        return self.function(batch)

    @property
    def widens(self) -> bool:
        return self.widen is not None

    def widened(self, value: Array, widening: Widening) -> Array:
        assert self.widen is not None
        return self.widen(widening, value)


def _unit_rows(batch: "Batch") -> Array:
    return batch.layout.sizes


UNIT_ROWS = Summed(_unit_rows, Widening.of_units)


@dataclass(frozen=True)
class Sorted(Reduction[list[list[Series]]]):
    """For each group, some series of values in order. The engine merges their sorted runs."""

    function: Callable[[Rows], list[Sides]]

    def build(self, batch: "Batch") -> list[list[Series]]:
        return parallel_map(lambda rows: list(map(Series, self.function(rows))), batch.groups)


class Summary(ABC):
    """What a metric's formula is given, and how that changes with a unit less or a row more."""

    reads: ClassVar[Literal["predictions", "scores", "losses"]] = "predictions"
    """What it needs of the model. `"losses"` are of whatever the task computes losses from."""
    unseen_row: ClassVar[float] = 0.0
    """The part of a row that was not seen which a limit allows for; see `benchmarks.coverage`."""
    every_row_differs: ClassVar[bool] = False
    """Whether two models differ on every row, so that no kind of disagreement goes unseen."""
    pairs_with_baseline: ClassVar[bool] = True
    """Whether a trivial model has influences of its own, for a paired test."""
    relative: ClassVar[bool] = False
    """Whether it holds the baseline's errors as well as the model's."""
    smooth: ClassVar[bool] = True
    """Whether leaving out units shows how a formula over it varies."""
    trivial: ClassVar[str] = ""
    """What its trivial model does, in words, if that is not what the task's does."""

    @property
    def landmarks(self) -> Sequence[Landmark]:
        """What the outline of a large input's ranking must keep for it."""
        return ()

    @property
    @abstractmethod
    def reductions(self) -> Sequence[Reduction[Any]]:
        """All that it is made from, so that the engine can gather them in few passes."""

    @abstractmethod
    def total(self, summaries: "Summaries") -> Any:
        """The summary of each group."""

    def leave_one_out(self, summaries: "Summaries") -> Any:
        """The summary of each group with each unit left out in turn."""
        raise NotImplementedError

    def leverage(self, summaries: "Summaries") -> Array | None:
        """Each unit's share of the information, if units do not all count the same."""
        return None

    def with_unseen_rows(self, summaries: "Summaries", flawless: Array) -> Any:
        """The summary of each group with one more row, of each kind that could move it most.

        It is None if there is no limit to how far one row could. `flawless` marks the groups in
        which no unit moves the metric.
        """
        return None

    def with_extreme_rows(self, summaries: "Summaries") -> Any:
        """The same for gates and paired tests, which need a worst row even if there is no limit."""
        return self.with_unseen_rows(summaries, np.zeros(summaries.layout.groups, bool))

    def of_base_rates(self, model: "Summaries") -> Any:
        """`total` for a model that knows only each class's share of a group."""
        raise NotImplementedError

    def base_rate_units(self, model: "Summaries") -> Any:
        """The same by unit, if it `pairs_with_baseline`."""
        raise NotImplementedError


class SumsByUnit(Reduction[Additive], Summary):
    """A summary whose fields are sums, with the leading axes (group, unit)."""

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return (self,)

    def merge(self, ours: Additive, theirs: Additive) -> Additive:
        both = type(ours)(*map(np.stack, zip(ours, theirs, strict=True)))
        return both.pooled(0)

    def total(self, summaries: "Summaries") -> Additive:
        return summaries[self].pooled(1)

    def leave_one_out(self, summaries: "Summaries") -> Additive:
        return without_each(summaries.total(self), summaries[self])

    def of_base_rates(self, model: "Summaries") -> Any:
        return self.base_rate_units(model).pooled(1)


def without_each(total: Additive, units: Additive) -> Additive:
    """Each group's sums less each unit's."""
    pairs = zip(total, units, strict=True)
    return type(total)(*(whole[:, None] - part for whole, part in pairs))


def mean_over_folds(values: Sequence[Array] | Array) -> Array:
    """Folds in which a value is undefined are left out."""
    defined = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(defined, values, 0).sum(0) / defined.sum(0))


_UNKNOWN = object()


class Summaries(ABC):
    """The reductions of one model's rows in some groups, each built when it is first needed."""

    def __init__(self, task: "Task", sampling: Sampling) -> None:
        self.task = task
        self.sampling = sampling
        self._known: dict[Hashable, Any] = {}

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    def __len__(self) -> int:
        return int(self.layout.edges[-1])

    @property
    def in_memory(self) -> "Batch | None":
        """All its rows, unless they come in batches."""
        return None

    @cached_property
    def filled(self) -> Array:
        """Which (group, unit)s have rows."""
        return self.layout.sizes > 0

    @cached_property
    def filled_units(self) -> Array:
        return self.sampling.count(self.filled)

    def __getitem__(self, reduction: Reduction[Value]) -> Value:
        return self.once(reduction, lambda: self._reduce(reduction))

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The value of `compute`, which is remembered under `key`."""
        value: Value = self._known.get(key, _UNKNOWN)
        if value is _UNKNOWN:
            value = self._known.setdefault(key, compute())  # Two threads both use the first.
        return value

    def total(self, summary: Summary) -> Any:
        return self.once(("total", summary), lambda: summary.total(self))

    def leave_one_out(self, summary: Summary) -> Any:
        return self.once(("leave one out", summary), lambda: summary.leave_one_out(self))

    @abstractmethod
    def _reduce(self, reduction: Reduction[Value]) -> Value: ...

    def folds(self, summary: Summary) -> Sequence["Summaries"]:
        """Each fold's rows in the same units, if the summary must not mix them; otherwise none.

        Each fold's model has a scale of its own, so scores are ranked within a fold.
        """
        return ()

    @property
    def ranked(self) -> "Summaries":
        """Those of the rows whose order is known: all, or the sample of a reduced stream."""
        return self

    def ranked_within_folds(self) -> "Summaries":
        """The same rows, each scored by the share of its fold's weight that it outranks."""
        raise NotImplementedError

    def predicting(self, values: Array) -> "Summaries":
        """The summaries of giving every row of a group that group's own value."""
        raise NotImplementedError

    def of_reference(self) -> "Summaries":
        """The summaries of `task.reference`, in the same units, on the rows that it predicts."""
        raise NotImplementedError

    def both_right(self, other: "Summaries") -> int:
        """In how many rows this model's label and another's are both right."""
        raise NotImplementedError
