"""Exact ranks and medians from sorted runs that never meet in memory.

The runs are cut into ranges of value. Each range is sorted alone, knowing the weight above it.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from math import fsum
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.summaries.ordered import Ordered, order_values, spaced
from scorewell.summaries.ranking import Ranking, Ranks

SKETCH = 128

Sides = Sequence[Ordered]
"""One side for a quantile; positives and negatives for a ranking."""
Runs = Mapping[Hashable, Sides]
"""A batch's part of each series."""


class Sketch(NamedTuple):
    """Evenly spaced values of a run, each standing for `rows / len(values)` rows."""

    values: Array
    rows: int
    weight: float


class Span(NamedTuple):
    """The values of a series from `low` up to `high`. `weight` is of the whole series."""

    series: Hashable
    low: float
    high: float
    weight: float
    points: int


class Outline(NamedTuple):
    """Some of a series' values, each with the exact weight at or above it; and a ranking's sums."""

    sides: Sides
    misordered: float = 0.0
    precision: float = 0.0

    def ranks(self) -> Ranks:
        return Ranks(self.sides[0].weight, self.sides[1].weight, self.misordered, self.precision)


def sketches(runs: Runs) -> dict[Hashable, list[Sketch]]:
    return {
        series: [
            Sketch(spaced(s.values, SKETCH).astype(np.float64), len(s.values), s.weight)
            for s in sides
            if len(s.values)
        ]
        for series, sides in runs.items()
    }


def plan(found: Mapping[Hashable, list[Sketch]], most_rows: int, points: int) -> list[list[Span]]:
    """Jobs of about `most_rows` rows. A series' spans come in ascending order."""
    jobs: list[list[Span]] = [[]]
    load = 0.0
    for series, parts in found.items():
        values = np.concatenate([part.values for part in parts])
        order = values.argsort()
        sizes = np.concatenate([np.full(len(p.values), p.rows / len(p.values)) for p in parts])[
            order
        ].cumsum()
        count = int(np.ceil(sizes[-1] / most_rows))
        cuts = values[order][sizes.searchsorted(np.arange(1, count) * sizes[-1] / count)]
        # A value that fills a whole range gets one to itself, where its rows collapse into one.
        cuts = np.unique(
            [-np.inf, *cuts, *np.nextafter(cuts[1:][cuts[1:] == cuts[:-1]], np.inf), np.inf]
        )
        weight = fsum(part.weight for part in parts)
        for low, high in pairwise(cuts.tolist()):
            if load + sizes[-1] / count > most_rows and jobs[-1]:
                jobs, load = [*jobs, []], 0.0
            jobs[-1].append(Span(series, low, high, weight, max(64, points // count)))
            load += sizes[-1] / count
    return jobs


Piece = list[tuple[Array, Array | None, float]]
"""For each side: the values in a span, their weights, and the weight above the span."""


def cut(runs: Runs, job: Sequence[Span]) -> list[Piece | None]:
    """One batch's part of a job."""
    return [
        [_piece(side, span) for side in runs[span.series]] if span.series in runs else None
        for span in job
    ]


def _piece(side: Ordered, span: Span) -> tuple[Array, Array | None, float]:
    rest, higher = side.beyond(span.low, "left"), side.beyond(span.high, "left")
    size = len(rest.values) - len(higher.values)
    if size > 1 and rest.values[0] == rest.values[size - 1]:
        return np.array(rest.values[:1]), np.array([rest.weight - higher.weight]), higher.weight
    weights = None if rest.above is None else -np.diff(rest.above[:size], append=higher.weight)
    return np.array(rest.values[:size]), weights, higher.weight


def outline(job: Sequence[Span], *batches: list[Piece | None]) -> list[Outline | None]:
    """Sort each span of a job, from every batch's part of it."""
    return [
        _outline(span, [p for p in pieces if p])
        for span, *pieces in zip(job, *batches, strict=True)
    ]


def _outline(span: Span, pieces: list[Piece]) -> Outline | None:
    sides, above = [], []
    for parts in zip(*pieces, strict=True):
        weighted = any(weights is not None for _, weights, _ in parts)
        weights = [np.ones(len(v)) if w is None else w for v, w, _ in parts if weighted]
        sides.append(
            order_values(
                np.concatenate([v for v, _, _ in parts]),
                np.concatenate(weights) if weighted else None,
            )
        )
        above.append(fsum(higher for _, _, higher in parts))
    if not any(len(side.values) for side in sides):
        return None
    keys = [spaced(side.values, span.points // len(sides)) for side in sides]
    if len(sides) == 1:  # Keep the median's neighbours, which make it and its interval exact.
        middle = sides[0].holding(
            np.clip(span.weight / 2 - above[0], 0, sides[0].weight * (1 - 1e-15))
        )
        steps = np.append(0, 1.05 ** np.arange(400)).astype(np.int64)
        keys.append(
            sides[0].values[
                np.clip([middle - steps, middle + steps], 0, len(sides[0].values) - 1).ravel()
            ]
        )
    values = np.unique(np.concatenate(keys))
    thinned = [
        Ordered(values, side.at_least(values) + more)
        for side, more in zip(sides, above, strict=True)
    ]
    return Outline(thinned, *(Ranking(*sides).ranks(*above)[2:] if len(sides) == 2 else ()))


def joined(
    jobs: Sequence[Sequence[Span]], found: Sequence[Sequence[Outline | None]]
) -> dict[Hashable, Outline]:
    """Each series' outline, from its spans'."""
    spans: dict[Hashable, list[Outline]] = defaultdict(list)
    for job, outlines in zip(jobs, found, strict=True):
        for span, each in zip(job, outlines, strict=True):
            spans[span.series] += [each] if each else []
    return {
        series: Outline(
            [
                Ordered(*map(np.concatenate, zip(*side, strict=True)))
                for side in zip(*(p.sides for p in parts), strict=True)
            ],
            fsum(part.misordered for part in parts),
            fsum(part.precision for part in parts),
        )
        for series, parts in spans.items()
    }
