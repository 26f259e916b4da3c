"""The result of `compare`."""

from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from scorewell.aliases import MetricLike
from scorewell.errors import InputError, listing
from scorewell.metric_names import name_for
from scorewell.results.base import RecordMakers, Result
from scorewell.results.evaluation import Evaluation
from scorewell.results.groups import GroupDifference
from scorewell.results.values import Estimate

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, kw_only=True)
class Difference(Estimate):
    """Model `a`'s value minus model `b`'s, on the same rows. For `bias` it is of their sizes.

    `low`, `high` and `p_adjusted` come from one estimate, which decides winners and gates.
    """

    a: str
    b: str
    metric: str
    p_value: float | None = None
    """Two-sided, by the classical test of this pair alone."""
    p_adjusted: float | None = None
    """Corrected for few rows, and by Holm's method for all the pairs, as the interval is."""
    classical_low: float | None = None
    """With `classical_high`, the uncorrected interval that goes with `p_value`."""
    classical_high: float | None = None

    def reversed(self) -> "Difference":
        """`b` minus `a`."""
        return replace(
            self,
            a=self.b,
            b=self.a,
            value=-self.value,
            low=_negated(self.high),
            high=_negated(self.low),
            classical_low=_negated(self.classical_high),
            classical_high=_negated(self.classical_low),
        )


def _negated(limit: float | None) -> float | None:
    return None if limit is None else -limit


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Result):
    """Which model is best. `models` holds each one's evaluation, from the best down."""

    kind = "comparison"

    task: str
    rows: int
    metric: str
    """The one that decides."""
    models: dict[str, Evaluation]
    contenders: list[str]
    """The models that no other contender clearly beats."""
    winner: str | None = None
    """The name of the best model, or None if the data cannot tell."""
    rows_needed: int | None = None
    """With no winner: about how many more rows would separate the two best, if the gap is real."""
    differences: list[Difference] = field(default_factory=list)
    group_differences: list[GroupDifference] = field(default_factory=list)
    """In each group: each challenger minus the champion, and the leader minus each other model."""

    def best_two(self) -> tuple[str, str]:
        """The winner and the runner-up, or with no winner the best two contenders."""
        leader, rival, *_ = self.models if self.winner else self.contenders
        return leader, rival

    def difference(self, a: str, b: str, metric: MetricLike = None) -> Difference:
        """`a` minus `b`, by the metric of the comparison unless another is named."""
        a, b = str(a), str(b)
        metrics = dict.fromkeys(gap.metric for gap in self.differences)
        name = name_for(metric, metrics) if metric else self.metric
        for gap in self.differences:
            if gap.metric == name and {gap.a, gap.b} == {a, b}:
                return gap if gap.a == a else gap.reversed()
        raise InputError(
            f"there is no such difference; name two of {listing(self.models)}, and one of "
            f"{listing(metrics, 30)}"
        )

    def tables(self) -> RecordMakers:
        of_folds: RecordMakers = {"folds": self._fold_records, "predictions": self._predictions}
        return {
            "metrics": lambda: [
                record
                for name, model in self.models.items()
                for record in model.records(model=name)
            ],
            "differences": lambda: [asdict(gap) for gap in self.differences],
            "groups": self._group_records,
            "slices": partial(self._of_each_model, "slices"),
            "gaps": partial(self._of_each_model, "gaps"),
            **(of_folds if any(model.folds for model in self.models.values()) else {}),
            "importances": lambda: [
                record
                for name, model in self.models.items()
                for record in model.importance_records(model=name)
            ],
        }

    def _group_records(self) -> list[dict[str, object]]:
        first = ("column", "group", "a", "b", "metric")
        return [dict.fromkeys(first) | asdict(gap) for gap in self.group_differences]

    def _of_each_model(self, table: str) -> list[dict[str, object]]:
        models = self.models.items()
        return [{"model": name, **row} for name, each in models for row in each.tables()[table]()]

    def _fold_records(self) -> list[dict[str, object]]:
        return [row for name, each in self.models.items() for row in each.fold_records(model=name)]

    def _predictions(self) -> "pl.DataFrame":
        import polars as pl

        frames = [
            model.to_frame("predictions").select(pl.lit(name).alias("model"), pl.all())
            for name, model in self.models.items()
        ]
        return pl.concat(frames, how="diagonal")
