"""Merge a unit's equal rows into one, where few kinds of row are possible.

A million ratings then take one pass, in the order that they came, however many sums are wanted.
"""

from math import prod

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.labels import small_codes
from scorewell.columns.rows import Rows
from scorewell.kernels.threads import CHUNK, chunks, parallel_map
from scorewell.kernels.units import tally
from scorewell.summaries.segments import Layout
from scorewell.summaries.units import Arrangement

ROWS_FOR_A_CELL = 4
"""With fewer, merging saves too little. A judgement that affects only speed."""
MOST_CODES = np.iinfo(np.int8).max
_FEWEST_IN_A_CHUNK, _CHUNK_ROWS_FOR_A_CELL = 2 * CHUNK, 8
"""Each chunk fills a table of its own, which must cost little beside reading its rows."""


def tally_rows(rows: Rows, arrangement: Arrangement) -> tuple[Rows, Layout] | None:
    """Every possible row in every unit, with the weight of those like it; or None if too many."""
    codes, layout = rows.task.possible_codes, arrangement.layout
    answers = 1 if rows.pred is None else codes + (rows.task.strays is not None)
    shape = (len(layout.edges) - 1, codes, answers)
    cells = prod(shape)
    if rows.score is not None or codes > MOST_CODES or not 0 < ROWS_FOR_A_CELL * cells <= len(rows):
        return None
    if (truth := small_codes(rows.truth, codes - 1)) is None:
        return None

    def count(part: slice) -> Array:
        some, out = rows.take(part), np.zeros(shape, np.int64 if rows.weight is None else float)
        tally(arrangement.segments[part], truth[part], some.pred, some.weight, out)
        return out

    parts = chunks(len(rows), max(_FEWEST_IN_A_CHUNK, _CHUNK_ROWS_FOR_A_CELL * cells))
    first, *others = parallel_map(count, parts)
    kinds = np.indices(shape[1:], rows.truth.dtype).reshape(2, -1)
    actual, predicted = np.tile(kinds, shape[0])
    weight = sum(others, first).ravel()
    merged = Rows(rows.task, actual, None if rows.pred is None else predicted, weight=weight)
    return merged, Layout(np.arange(0, cells + 1, codes * answers), layout.groups)
