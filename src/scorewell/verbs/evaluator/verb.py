"""What a training loop calls."""

from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, Self

from scorewell.aliases import ArrayLike, Data
from scorewell.columns.roles import ROLES
from scorewell.errors import InputError, listing, option
from scorewell.io.names import FileOptions
from scorewell.results.evaluation import Evaluation
from scorewell.schema.options import Options, parse_memory
from scorewell.schema.request import Request
from scorewell.verbs.assess import assess
from scorewell.verbs.evaluator.intake import Intake

_COLUMNS = (
    *("y_true", "y_pred", "y_score", "grade", "sample_weight", "cluster"),
    *("by", "features", "time", "series", "baseline"),
)
"""The arguments of `update`, in the order in which it lists them."""
_OPTIONS = tuple(each.name for each in fields(Options) if each.name != "metric")


class Evaluator:
    """Takes batches as they come, and gives what `evaluate` would give for them all.

    Give each batch to `update`, and then ask for the `result`. If every metric is made of counts
    and sums, as accuracy and RMSE are, its memory stops growing. Otherwise it keeps the rows.

    Args:
        task: The kind of prediction, as in `evaluate`.
        memory: Rows that would need more memory than this move to a temporary file.
        options: Those of `evaluate`, such as `metrics`, `logits` and `require`.

    >>> evaluator = Evaluator(task="binary")
    >>> evaluator.update([0, 0], y_score=[0.1, 0.4])
    >>> evaluator.update([1, 1], y_score=[0.35, 0.8])
    >>> evaluator.result()["roc_auc"].value
    0.75
    """

    def __init__(
        self, task: str | None = None, *, memory: int | str = "1GiB", **options: Any
    ) -> None:
        _refuse_unknown(options)
        self._options = Options.among(options | {"task": task})
        self._reading = {name: value for name, value in options.items() if name not in _OPTIONS}
        self._memory = parse_memory(memory)
        self.reset()

    def reset(self) -> None:
        """Forget the batches, as at the start of an epoch."""
        self._intake = Intake(self._options, self._memory)

    def update(
        self,
        y_true: ArrayLike = None,
        y_pred: ArrayLike = None,
        y_score: ArrayLike = None,
        *,
        data: Data = None,
        grade: ArrayLike = None,
        sample_weight: ArrayLike = None,
        cluster: ArrayLike = None,
        by: ArrayLike = None,
        features: ArrayLike = None,
        time: ArrayLike = None,
        series: ArrayLike = None,
        baseline: ArrayLike = None,
    ) -> None:
        """Add a batch, whose columns are as in `evaluate`. One that is refused changes nothing."""
        columns = (
            y_true, y_pred, y_score, grade, sample_weight, cluster,
            by, features, time, series, baseline,
        )  # fmt: skip
        if data is None and self._intake.add_quickly(columns):
            return
        given = dict(zip(_COLUMNS, columns, strict=True))
        named = {role: value for role, value in given.items() if value is not None}
        request = Request.among({"task": self._options.task, **self._reading, **named})
        self._intake.add(request, data, given)

    def merge(self, other: "Evaluator") -> Self:
        """Add another evaluator's batches after this one's. The other is left as it is."""
        if not isinstance(other, Evaluator):
            raise InputError(f"merge takes another Evaluator, not a {type(other).__name__}")
        ours, theirs = self._options.recorded(), other._options.recorded()
        if differing := [name for name in ours | theirs if ours.get(name) != theirs.get(name)]:
            raise InputError(f"the evaluators differ in {listing(differing)}; make them alike")
        self._intake.merge(other._intake)
        return self

    def result(self) -> Evaluation:
        """The evaluation of the batches so far. More may be added afterwards."""
        return assess(self._intake.predictions(), self._options)


def _refuse_unknown(options: Mapping[str, Any]) -> None:
    """Columns may be named once for all the batches, but their values go to `update`."""
    for name, value in options.items():
        if name in (*_OPTIONS, *FileOptions._fields):
            continue
        if name not in (*ROLES, "data", "scheduler"):
            close = get_close_matches(name, [*_OPTIONS, *_COLUMNS, "memory"], 1)
            cure = f"did you mean {option(close[0])}?" if close else "it takes those of evaluate"
            raise InputError(f"Evaluator has no option {option(name)}; {cure}")
        if value is None or value is False:
            continue
        if name == "scheduler":
            raise InputError(
                f"an Evaluator works in its own process, so leave out {option(name)}; give each "
                "worker an Evaluator, and merge them"
            )
        if name == "data" or not Request({name: value}).all_named():
            raise InputError(f"{option(name)} differs from batch to batch; pass it to update")
