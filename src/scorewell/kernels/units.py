"""Loops that deal rows out to units of resampling."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel

_CELLS_FOR_A_LEVEL = 16
"""A judgement that affects only speed."""


@kernel
def deal(
    groups: Array | None,
    keys: Array | None,
    hashed: Array,
    units: int,
    seed: int,
    seen: Array,
    sizes: Array,
    out: Array,
) -> None:
    """Give each row its segment, `group * units + unit`, and count each segment's rows.

    The unit is the row's key, or its place in its group; in `hashed` groups, a hash of that.
    `seen` counts each group's earlier rows, and may be overwritten.
    """
    first = seen[0]
    for i in range(len(out)):
        group = np.uint64(0 if groups is None else groups[i])
        if keys is not None:
            unit = np.uint64(keys[i])
        elif groups is None:  # With no count to keep, the loop is vectorised.
            unit = first + np.uint64(i)
        else:
            unit = seen[group]
            seen[group] += np.uint64(1)
        if hashed[group]:
            # The mixing function of SplitMix64 (Steele, Lea and Flood, 2014).
            mixed = unit * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed)
            mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            unit = ((mixed >> np.uint64(32)) * np.uint64(units)) >> np.uint64(32)
        out[i] = group * np.uint64(units) + unit
    for i in range(len(out)):
        sizes[np.uint64(out[i])] += 1


@kernel
def place(segments: Array, cursors: Array, out: Array) -> None:
    """Find each row's place when the rows are in order of segment."""
    for i in range(len(segments)):
        segment = np.uint64(segments[i])
        out[i] = cursors[segment]
        cursors[segment] += 1


@kernel
def tally(
    segments: Array, truth: Array, pred: Array | None, weight: Array | None, out: Array
) -> None:
    """Add each row's weight to `out[segment, true code, predicted code]`."""
    for i in range(len(segments)):
        predicted = np.uint64(0 if pred is None else pred[i])
        row_weight = 1 if weight is None else weight[i]
        out[np.uint64(segments[i]), np.uint64(truth[i]), predicted] += row_weight


@kernel
def find_periods(times: Array, starts: Array, out: Array) -> None:
    """Add to `out` the place of the last of the ascending `starts` that each time has reached."""
    # Every row takes each step of the search together, so that their memory reads overlap.
    span = len(starts)
    while span > 1:
        half = np.uint32(span >> 1)
        for i in range(len(times)):
            out[i] += half * np.uint32(starts[np.uint32(out[i]) + half] <= times[i])
        span -= span >> 1


@kernel
def scatter(values: Array, places: Array, out: Array) -> None:
    """Put each value at its place in `out`."""
    for i in range(len(places)):
        out[np.uint64(places[i])] = values[i]


@kernel
def scatter_rows(values: Array, places: Array, out: Array) -> None:
    """The same for the rows of a matrix."""
    for i in range(len(places)):
        for column in range(np.uint64(values.shape[1])):
            out[np.uint64(places[i]), column] = values[i, column]


@kernel
def _grid_key(score: float, by_size: bool) -> float:
    """It never falls as the score rises. A positive float's bits are like its logarithm."""
    return np.float64(np.float32(abs(score)).view(np.int32)) if by_size else np.float64(score)


@kernel
def _grid_cells(scores: Array, thresholds: Array, cells: int) -> Array:
    """Each score's place on an even grid over the thresholds, less the outermost two."""
    by_size, last = thresholds[0] >= 0, len(thresholds) - 1
    low = _grid_key(thresholds[min(1, last)], by_size)
    span = _grid_key(thresholds[max(0, last - 1)], by_size) - low
    scale = cells / span if 1e-300 < span < np.inf else 0.0
    out = np.empty(len(scores), np.int32)
    for i in range(len(scores)):
        cell = (_grid_key(scores[i], by_size) - low) * scale
        out[i] = np.int32(min(cell, cells - 1.0) if cell > 0 else 0.0)
    return out


@kernel
def _levels(scores: Array, thresholds: Array) -> Array:
    """For each score, the last of the ascending thresholds that it has reached.

    Most cells of a fine grid hold no threshold or one, which leaves nothing to search.
    """
    cells = max(1, min(_CELLS_FOR_A_LEVEL * len(thresholds), len(scores)))
    firsts, filled = np.empty(cells + 1, np.uint32), 0
    for passed, own in enumerate(_grid_cells(thresholds[1:], thresholds, cells)):
        firsts[filled : own + 1], filled = passed, own + 1
    firsts[filled:] = len(thresholds) - 1
    levels = _grid_cells(scores, thresholds, cells)
    for i in range(len(scores)):
        cell = np.uint32(levels[i])
        level, most = firsts[cell], firsts[cell + np.uint32(1)]
        while most - level > 1:
            middle = np.uint32((level + most) >> 1)
            reached = thresholds[middle] <= scores[i]
            level, most = (middle, most) if reached else (level, np.uint32(middle - 1))
        levels[i] = level + ((level < most) & (thresholds[most] <= scores[i]))
    return levels


@kernel
def level_sums(
    edges: Array,
    marks: Array,
    scores: Array,
    weight: Array | None,
    codes: Array,
    starts: Array,
    thresholds: Array,
    table: Array,
    rankings: tuple[int, int],
    segments: tuple[int, int],
    out: Array,
) -> None:
    """By (ranking, sum, segment): the weight in and out of a class, and two sums from `table`.

    It fills a range of `rankings` and of `segments`. `scores` has a row for each ranking, and so
    has `marks` unless they share one. Each ranking's levels begin at its place in `starts`.
    `table[level, outside]` holds a pair for the scores from `thresholds[level]` to the next.
    """
    first, stop = edges[segments[0]], edges[segments[1]]
    for ranking in range(*rankings):
        own = slice(starts[ranking], starts[ranking + 1])
        levels, pairs = _levels(scores[ranking][first:stop], thresholds[own]), table[own]
        marked, code = marks[ranking % len(marks)], codes[ranking]
        for segment in range(*segments):
            inside = outside = misordered = precision = 0.0
            for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
                level = np.uint32(levels[i - np.uint64(first)])
                row_weight = 1.0 if weight is None else weight[i]
                other = np.uint64(marked[i] != code)
                inside += row_weight * (np.uint64(1) - other)
                outside += row_weight * other
                misordered += row_weight * pairs[level, other, 0]
                precision += row_weight * pairs[level, other, 1]
            out[ranking, 0, segment] = inside
            out[ranking, 1, segment] = outside
            out[ranking, 2, segment] = misordered
            out[ranking, 3, segment] = precision
