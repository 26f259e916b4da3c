"""The summaries of many batches, which answer as those of all their rows would."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.summaries.bundle import Centre, Sizes, Summaries
from scorewell.summaries.errors import Errors
from scorewell.summaries.losses import Loss, Losses
from scorewell.summaries.ordered import Ordered, order_values
from scorewell.summaries.ranking import Ranking, Ranks
from scorewell.summaries.runs import Outline, Sides
from scorewell.summaries.segments import Layout, merge

Sums = dict[Hashable, Any]
"""Parts of summaries that add up across batches."""


def add(first: Sums, second: Sums) -> Sums:
    """Lists are joined, and everything else is summed."""

    def both(a: Any, b: Any) -> Any:
        if isinstance(a, dict):
            return add(a, b)
        with np.errstate(all="ignore"):
            return merge([a, b]) if hasattr(a, "pooled") else a + b

    return (
        first
        | second
        | {key: both(first[key], second[key]) for key in first.keys() & second.keys()}
    )


def reduced(
    batch: Summaries, losses: Sequence[Loss], ordered: bool
) -> tuple[Sums, dict[Hashable, Sides]]:
    """A batch's sums; and if `ordered`, its sorted runs by (name, group, ranking)."""
    sums: Sums = {
        "sizes": batch.layout.sizes,
        **{place: batch.losses(loss) for place, loss in enumerate(losses)},
    }
    runs: dict[Hashable, Sides] = {}
    if batch.rows.classes:
        sums |= {name: getattr(batch, name) for name in ("counts", "class_rows", "weight_squares")}
        sums |= (
            {"matrix": batch.matrix}
            if batch.rows.pred is not None and batch.layout.groups == 1
            else {}
        )
        for group, rankings in enumerate(batch.rankings if ordered else ()):
            runs |= {("ranks", group, place): ranking for place, ranking in enumerate(rankings)}
    else:
        sums["errors"] = batch.errors
        runs |= {
            ("sizes", group, 0): [each]
            for group, each in enumerate(batch.sizes.groups if ordered else ())
        }
    return sums, runs


def amounts(batch: Summaries) -> dict[Hashable, Sides]:
    """The further runs of a regression: for the trivial model's median, and the residuals."""
    runs: dict[Hashable, Sides] = {
        ("truth", group, 0): [order_values(rows.truth.copy(), rows.weight)]
        for group, rows in enumerate(batch.groups)
    }
    return runs | ({("residuals", 0, 0): [batch.residuals]} if batch.layout.groups == 1 else {})


class Merged(Summaries):
    """`sample` stands in wherever single rows are needed. `later` is filled by a second sweep."""

    def __init__(
        self,
        sample: Summaries,
        sums: Sums,
        outlines: Mapping[Hashable, Outline],
        losses: Sequence[Loss],
    ) -> None:
        sizes = sums["sizes"]
        layout = Layout(np.append(0, sizes.cumsum()), len(sizes), sample.layout.clustered)
        super().__init__(sample.rows, layout, sample.scale)
        self.sample, self.outlines, self.later = sample, outlines, Sums()
        self._losses = {loss: sums[place] for place, loss in enumerate(losses)}
        if "errors" in sums:
            self.errors = Errors(*sums["errors"]).aligned(1)
        for name in sums.keys() & {"counts", "class_rows", "weight_squares", "matrix"}:
            setattr(self, str(name), sums[name])

    def _each(self, name: str) -> list[list[Outline]]:
        width = len(self.rows.scores()) if name == "ranks" else 1
        return [
            [self.outlines[name, g, place] for place in range(width)]
            for g in range(self.layout.groups)
        ]

    def losses(self, loss: Loss) -> Losses:
        return Losses(*self._losses[loss])

    @cached_property
    def rankings(self) -> list[list[Ranking]]:
        return [[Ranking(*each.sides) for each in group] for group in self._each("ranks")]

    @cached_property
    def ranks(self) -> Ranks:
        return Ranks(
            *np.moveaxis(
                np.array([[e.ranks() for e in group] for group in self._each("ranks")]), -1, 0
            )
        )

    def contributed(self, tables: Any) -> Array:
        return np.asarray(self.later["ranks"])

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes([each.sides[0] for (each,) in self._each("sizes")])

    @cached_property
    def residuals(self) -> Ordered:
        return self.outlines["residuals", 0, 0].sides[0]

    def errors_below(self, limits: Array) -> Losses:
        return Losses(*self.later["below"])

    def medians(self) -> Array:
        return np.array([each.sides[0].quantile(0.5) for (each,) in self._each("truth")])

    def constant(self, centre: Centre, values: Array) -> Summaries:
        trivial: Summaries = self.later[centre]
        return trivial
