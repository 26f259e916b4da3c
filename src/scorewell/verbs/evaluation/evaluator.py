"""Evaluate a stream of batches."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.classes import refuse_unknown
from scorewell.columns.column import Column, check_indexes, check_weights
from scorewell.columns.labels import Labels, from_codes, look_up
from scorewell.columns.rows import Columns, missing_rows, settled
from scorewell.errors import InputError, listing
from scorewell.results.evaluation import Evaluation
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.evaluation.verb import evaluate

Batch = dict[str, Array | Labels]


class Evaluator:
    """Collects batches, and gives what `evaluate` would give for them all.

    It takes the options of `evaluate`. Exact ranks and medians need every value, so it keeps a
    compact copy of each batch.

    >>> evaluator = Evaluator(task="binary")
    >>> evaluator.update([0, 0], y_score=[0.1, 0.4])
    >>> evaluator.update([1, 1], y_score=[0.35, 0.8])
    >>> evaluator.result()["roc_auc"].value
    0.75
    """

    def __init__(self, task: Any = None, **options: Any) -> None:
        self._given = {"task": task, **options}
        self._options = Options(**self._given)
        self._batches: list[Batch] = []
        self._classes: set[Any] = set()

    def update(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike = None,
        y_score: ArrayLike = None,
        *,
        sample_weight: ArrayLike = None,
        cluster: ArrayLike = None,
        by: ArrayLike = None,
    ) -> None:
        """Add a batch. One that is refused changes nothing."""
        given = {
            "y_true": y_true,
            "y_pred": y_pred,
            "y_score": y_score,
            "sample_weight": sample_weight,
            "cluster": cluster,
            "by": by,
        }
        check_indexes(given.items())
        found = {name: Column.of(v, name).settled() for name, v in given.items() if v is not None}
        if not any(column.shape[0] for column in found.values()):
            return
        scores, context = ([found[name]] if name in found else [] for name in ("y_score", "by"))
        weight, clusters = found.get("sample_weight"), found.get("cluster")
        columns = settled(
            Columns(found["y_true"], found.get("y_pred"), scores, weight, clusters, {"by": context})
        )
        complete = missing_rows(columns, self._options.missing, all_may_go=True) is None
        if weight and complete and weight.numbers().any():
            check_weights(weight)
        classes: set[Any] = set()
        if self._options.task in ("binary", "multiclass"):
            for name in found.keys() & {"y_true", "y_pred"}:
                labels = found[name].labels()
                if self._options.labels is not None and complete:
                    refuse_unknown(
                        found[name], labels, list(self._options.labels), "add it to labels="
                    )
                classes |= set(labels.classes)
                found[name] = found[name]._replace(values=labels)
        self._add([{name: _copy(column.values) for name, column in found.items()}], classes)

    def merge(self, other: "Evaluator") -> Self:
        """Add another evaluator's batches to this one."""
        ours, theirs = self._options.recorded(), other._options.recorded()
        if differing := [name for name in ours | theirs if ours.get(name) != theirs.get(name)]:
            raise InputError(f"the evaluators differ in {listing(differing)}; make them alike")
        self._add(list(other._batches), other._classes)
        return self

    def result(self) -> Evaluation:
        if not self._batches:
            raise InputError("the evaluator has no rows; call update first")
        columns: dict[str, Any] = {
            name: _joined([batch[name] for batch in self._batches], name)
            for name in self._batches[0]
        }
        return evaluate(**columns, **self._given)

    def _add(self, batches: list[Batch], classes: set[Any]) -> None:
        forms = {
            tuple((name, Column(name, v).shape[1:]) for name, v in b.items())
            for b in self._batches[:1] + batches[:1]
        }
        if len(forms) > 1:
            raise InputError(
                f"the batches differ in their columns, {listing(map(dict, forms))}; make them alike"
            )
        classes = self._classes | classes
        mixed = len({isinstance(label, str) for label in classes}) > 1
        if mixed or (self._options.task == "binary" and len(classes) > 2):
            raise InputError(
                f"the classes {listing(classes)} are not of one {self._options.task} task; fix them"
            )
        self._batches += batches
        self._classes = classes


def _copy(values: Array | Labels) -> Array | Labels:
    """The caller may reuse its buffers."""
    if isinstance(values, Labels):
        return values._replace(codes=look_up([*range(len(values.classes)), -1], values.codes))
    return values.copy()


def _joined(parts: Sequence[Array | Labels], name: str) -> Array | Labels:
    if len(arrays := [part for part in parts if not isinstance(part, Labels)]) == len(parts):
        return np.concatenate(arrays)
    labels = [Column(name, part).labels() for part in parts]
    classes = list(dict.fromkeys(label for part in labels for label in part.classes))
    return from_codes(np.concatenate([part.recoded(classes) for part in labels]), classes, name)
