"""Search the features for conditions under which the errors are large."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from math import log, prod
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.sample import Feature
from scorewell.kernels.slices import strongest_slice
from scorewell.kernels.threads import parallel_map

MOST_SLICES = 4
PAIRED_FEATURES = 24
"""Only the strongest features are tried in pairs, which keeps the search quick."""
FEWEST_ROWS = 15
LARGEST_SHARE = 0.4
"""It lets one of three equal categories be a slice, but not one of two."""
SECOND_END_PRICE = 4
"""What a range pays, in chi-squared, for having two ends."""
LEAST_MERIT = -8
"""A candidate may fall this far short of its price: it is tested afresh on other rows."""


class Condition(NamedTuple):
    """That a feature's code is from `low` to `high`."""

    feature: Feature
    low: int
    high: int


class Candidate(NamedTuple):
    merit: float
    conditions: list[Condition]

    def rows(self) -> Array:
        inside = [(f.codes >= low) & (f.codes <= high) for f, low, high in self.conditions]
        return np.asarray(np.all(inside, axis=0))

    def describe(self, write: Callable[[float], str]) -> str:
        return " and ".join(
            feature.describe(low, high, write) for feature, low, high in self.conditions
        )


class _Choices(NamedTuple):
    """The conditions that one feature allows."""

    conditions: list[Condition]
    members: Array
    """1 where a (condition, code) belongs."""
    prices: Array
    """A condition pays for the freedom that it uses, so that the plainest good one wins."""


def _choices(feature: Feature) -> _Choices:
    missing, top = feature.size - 1, feature.size - 2
    spans = [(code, code) for code in range(feature.size)]
    if feature.edges is not None:
        ranges = [(low, high) for low in range(top + 1) for high in range(low, top + 1)]
        spans = [*(span for span in ranges if span != (0, top)), (missing, missing)]
    low, high = np.array(spans).T
    codes = np.arange(feature.size)
    members = ((codes >= low[:, None]) & (codes <= high[:, None])).astype(np.float64)
    two_ended = (feature.edges is not None) & (low > 0) & (high < top)
    prices = 2 * log(2 * feature.size) + np.where(two_ended, SECOND_END_PRICE, 0)
    return _Choices([Condition(feature, *span) for span in spans], members, prices)


def search(
    features: Sequence[Feature], active: Array, weight: Array, excess: Array, either_way: bool
) -> Iterator[Candidate]:
    """The best slice of the `active` rows, then the best among those outside it, and so on.

    It has a high `excess`; or with `either_way`, a high or a low one.
    """
    choices = [_choices(feature) for feature in features]
    for _ in range(MOST_SLICES):
        rows = np.flatnonzero(active)
        if len(rows) < 4 * FEWEST_ROWS or not np.ptp(excess[rows]):
            return
        codes = [feature.codes[rows].astype(np.intp) for feature in features]
        best = _best(choices, codes, weight[rows], excess[rows], either_way)
        if best.merit < LEAST_MERIT:
            return
        yield best
        active = active & ~best.rows()


def _best(
    choices: list[_Choices], codes: list[Array], weight: Array, excess: Array, either_way: bool
) -> Candidate:
    total = float(weight.sum())
    size_range = float(FEWEST_ROWS), LARGEST_SHARE * total
    terms = weight * (excess - weight @ excess / total)
    terms /= (terms @ terms / total) ** 0.5

    def by_cell(cells: Array, *shape: int) -> Iterator[Array]:
        return (np.bincount(cells, each, prod(shape)).reshape(shape) for each in (terms, weight))

    def strongest(sums: Array, sizes: Array, prices: Array, *among: _Choices) -> Candidate:
        tables = sums.ravel(), sizes.ravel(), prices.ravel()
        merit, top = strongest_slice(*tables, total, size_range, either_way)
        places = np.unravel_index(top, sums.shape)
        conditions = [each.conditions[place] for each, place in zip(among, places, strict=True)]
        return Candidate(merit, conditions)

    def single(place: int) -> Candidate:
        own = choices[place]
        sums, sizes = (own.members @ each for each in by_cell(codes[place], own.members.shape[1]))
        return strongest(sums, sizes, own.prices, own)

    def pair(places: tuple[int, int]) -> Candidate:
        left, right = (choices[place] for place in places)
        shape = left.members.shape[1], right.members.shape[1]
        cells = codes[places[0]] * shape[1] + codes[places[1]]
        sums, sizes = (left.members @ each @ right.members.T for each in by_cell(cells, *shape))
        prices = (left.prices + 2 * log(len(choices)))[:, None] + right.prices
        return strongest(sums, sizes, prices, left, right)

    singles = [single(place) for place in range(len(choices))]
    paired = sorted(np.argsort([-each.merit for each in singles])[:PAIRED_FEATURES].tolist())
    pairs = parallel_map(pair, list(combinations(paired, 2)))
    return max([*singles, *pairs], key=lambda candidate: candidate.merit)
