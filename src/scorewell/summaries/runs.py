"""Exact ranks and medians from sorted runs that never meet in memory.

Each batch gives a sorted run of every series. The runs are cut into spans of value, and each span
is sorted alone, knowing the weight above it. What is kept of a series is an outline: some of its
values, each with the exact weight at or above it.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from math import fsum
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.summaries.ordered import Ordered, order_values, spaced
from scorewell.summaries.ranking import Ranking, Ranks

SKETCH_POINTS = 128
"""The values of each run from which the spans are planned."""
OUTLINE_POINTS = 1 << 17
"""The values that outlines keep, over all series; each keeps from 256 to 8,192."""

SeriesKey = tuple[int, int, int]
"""The numbers of a series' job, of its group, and of its class."""
Sides = Sequence[Ordered]
"""One side for a quantile; positives and negatives for a ranking."""
Runs = Mapping[SeriesKey, Sides]
"""A batch's part of each series."""


class Series(NamedTuple):
    """Values in order: all of them, or an outline. The outline of a ranking brings its sums."""

    sides: Sides
    rank_sums: Ranks | None = None

    def ranks(self) -> Ranks:
        return self.rank_sums or Ranking(*self.sides).ranks()


class Piece(NamedTuple):
    """A span of a ranking. The weights are of the positives, and then of the negatives."""

    ranking: Ranking
    above: Array
    totals: Array
    rows: int
    """Of the whole ranking."""


Landmark = Callable[[Piece], Array]
"""Gives values that the outline of a ranking must keep, for some figure to be exact."""


class Sketch(NamedTuple):
    """Evenly spaced values of a run, each standing for `rows / len(values)` rows."""

    values: Array
    rows: int
    weight: float


Sketches = dict[SeriesKey, list[Sketch]]


class Span(NamedTuple):
    """The values of a series from `low` up to `high`. `weight` and `rows` are of it all."""

    series: SeriesKey
    low: float
    high: float
    weight: float
    points: int
    rows: int
    landmarks: Sequence[Landmark]


class Excerpt(NamedTuple):
    """The part of one side of a run that lies in a span."""

    values: Array
    weights: Array | None
    weight_above: float
    run_weight: float


Excerpts = list[list[Excerpt]]
"""For each span of a job, the excerpt from each side."""


def sketches(runs: Runs) -> Sketches:
    return {
        series: [
            Sketch(spaced(side.values, SKETCH_POINTS).astype(float), len(side.values), side.weight)
            for side in sides
            if len(side.values)
        ]
        for series, sides in runs.items()
    }


def merge_sketches(ours: Sketches, theirs: Sketches) -> Sketches:
    return {series: ours.get(series, []) + theirs.get(series, []) for series in ours | theirs}


def plan_jobs(
    sketched: Sketches, most_rows: int, landmarks: Sequence[Landmark] = ()
) -> list[list[Span]]:
    """Lists of spans that hold about `most_rows` rows. A series' spans come in ascending order."""
    points = int(np.clip(OUTLINE_POINTS // max(1, len(sketched)), 256, 8192))
    jobs: list[list[Span]] = []
    load = np.inf
    for series, parts in sketched.items():
        rows = sum(part.rows for part in parts)
        count = int(np.ceil(rows / most_rows))
        weight = fsum(part.weight for part in parts)
        for low, high in pairwise(_cuts(parts, count)):
            if load + rows / count > most_rows:
                jobs.append([])
                load = 0
            jobs[-1].append(
                Span(series, low, high, weight, max(64, points // count), rows, landmarks)
            )
            load += rows / count
    return jobs


def _cuts(parts: Sequence[Sketch], count: int) -> list[float]:
    """The values that cut a series into about `count` spans of equal size."""
    values = np.concatenate([part.values for part in parts])
    rows = np.concatenate([np.full(len(p.values), p.rows / len(p.values)) for p in parts])
    order = values.argsort()
    below = rows[order].cumsum()
    cuts = values[order][below.searchsorted(np.arange(1, count) * below[-1] / count)]
    # A value that fills a whole span gets one to itself, where its rows collapse into one.
    after_repeats = np.nextafter(cuts[1:][cuts[1:] == cuts[:-1]], np.inf)
    return list(np.unique([-np.inf, *cuts, *after_repeats, np.inf]).tolist())


def excerpts(runs: Runs, job: Sequence[Span]) -> Excerpts:
    """One batch's part of a job."""
    return [[_excerpt(side, span) for side in runs[span.series]] for span in job]


def _excerpt(side: Ordered, span: Span) -> Excerpt:
    rest, higher = side.beyond(span.low, "left"), side.beyond(span.high, "left")
    size = len(rest.values) - len(higher.values)
    if size > 1 and rest.values[0] == rest.values[size - 1]:
        weight = np.array([rest.weight - higher.weight])
        return Excerpt(np.array(rest.values[:1]), weight, higher.weight, side.weight)
    weights = None if rest.above is None else -np.diff(rest.above[:size], append=higher.weight)
    return Excerpt(np.array(rest.values[:size]), weights, higher.weight, side.weight)


def outline(job: Sequence[Span], batches: Sequence[Excerpts]) -> list[Series | None]:
    """Sort each span of a job, from every batch's part of it. None stands for an empty span."""
    return [_outline(span, parts) for span, *parts in zip(job, *batches, strict=True)]


def _outline(span: Span, batches: list[list[Excerpt]]) -> Series | None:
    by_side = list(zip(*batches, strict=True))
    sides = [_sorted_together(parts) for parts in by_side]
    above = [fsum(part.weight_above for part in parts) for parts in by_side]
    if not any(len(side.values) for side in sides):
        return None
    kept = [spaced(side.values, span.points // len(sides)) for side in sides]
    if len(sides) == 1:
        kept.append(_round_the_median(sides[0], span.weight / 2 - above[0]))
    else:
        totals = [fsum(part.run_weight for part in parts) for parts in by_side]
        piece = Piece(Ranking(*sides), np.array(above), np.array(totals), span.rows)
        kept += [landmark(piece) for landmark in span.landmarks]
    values = np.unique(np.concatenate(kept))
    thinned = [
        Ordered(values, side.at_least(values) + higher)
        for side, higher in zip(sides, above, strict=True)
    ]
    return Series(thinned, Ranking(*sides).ranks(*above) if len(sides) == 2 else None)


def _sorted_together(parts: Sequence[Excerpt]) -> Ordered:
    values = np.concatenate([part.values for part in parts])
    if all(part.weights is None for part in parts):
        return order_values(values, None)
    weights = [np.ones(len(p.values)) if p.weights is None else p.weights for p in parts]
    return order_values(values, np.concatenate(weights))


def _round_the_median(side: Ordered, weight_above: float) -> Array:
    """The median's neighbours, ever sparser, which make it exact and its interval nearly so."""
    middle = side.holding(np.clip(weight_above, 0, side.weight * (1 - 1e-15)))
    steps = np.append(0, 1.05 ** np.arange(400)).astype(np.int64)
    places = np.clip([middle - steps, middle + steps], 0, len(side.values) - 1)
    return np.asarray(side.values[places.ravel()])


def join_outlines(
    jobs: Sequence[Sequence[Span]], outlined: Sequence[Sequence[Series | None]]
) -> dict[SeriesKey, Series]:
    """Each series' outline, from those of its spans."""
    spans: dict[SeriesKey, list[Series]] = defaultdict(list)
    for job, outlines in zip(jobs, outlined, strict=True):
        for span, each in zip(job, outlines, strict=True):
            if each:
                spans[span.series].append(each)
    return {series: _joined(parts) for series, parts in spans.items()}


def _joined(spans: Sequence[Series]) -> Series:
    sides = [
        Ordered(*map(np.concatenate, zip(*parts, strict=True)))
        for parts in zip(*(span.sides for span in spans), strict=True)
    ]
    sums = [span.rank_sums for span in spans if span.rank_sums]
    return Series(sides, Ranks._make(map(fsum, zip(*sums, strict=True))) if sums else None)
