"""Residuals that stand alone."""

from collections.abc import Iterator
from math import exp, log

import numpy as np
from scipy.special import pdtrc

from scorewell.aliases import Array
from scorewell.checks.base import Check, Evidence
from scorewell.columns.rows import ROUNDING, Rows
from scorewell.errors import plural
from scorewell.kernels.threads import SMALL_CHUNK, chunks, parallel_map
from scorewell.summaries.errors import total_errors
from scorewell.summaries.of_amounts import SORTED_RESIDUALS, Quantiles
from scorewell.wording import number, percent

FAR = 4.5
"""How many robust standard deviations from the median make an outlier."""
NORMAL_SPANS = 6.48
"""The standard deviations that the middle 95% and the middle 80% of a normal span together."""
LEAST_SHARE = 0.08
"""Of the squared error, that outliers must make up."""


def _outliers(evidence: Evidence) -> Iterator[str]:
    """Outliers are more far rows than even an exponential tail explains."""
    rows = evidence.held.rows
    (ordered,) = Quantiles.of(evidence.summaries, SORTED_RESIDUALS).groups
    lowest, low, median, high, highest = ordered.quantile(np.array([0.025, 0.1, 0.5, 0.9, 0.975]))
    if len(rows) < 30 or high - low <= ROUNDING * np.abs(rows.truth[:1000]).max():
        return
    limit = FAR * (highest - lowest + high - low) / NORMAL_SPANS

    def far_in(part: slice) -> Array:
        sizes = np.abs(rows.take(part).residuals() - median)
        return np.asarray(np.flatnonzero(sizes > limit) + part.start)

    far = np.concatenate(parallel_map(far_in, chunks(len(rows), SMALL_CHUNK)))
    if not len(far):
        return
    sizes = np.abs(rows.take(far).residuals() - median)
    far, sizes = far[np.argsort(-sizes, kind="stable")], np.sort(sizes)[::-1]
    # The tail holds 5% of the rows beyond `edge`, and has thinned four times since the 80% span.
    edge = max(highest - median, median - lowest)
    decay = (1 + 4 / len(rows) ** 0.5) * max(highest - high, low - lowest, 1e-9 * edge) / log(4)

    def chance(count: int) -> float:
        """Of having that many rows as far out as they are."""
        expected = 0.05 * len(rows) * exp(-(sizes[count - 1] - edge) / decay)
        return float(pdtrc(count - 1, expected))

    counts = {1, len(far), (len(far) + 1) // 2}
    share = _squares(rows.take(far)) / _squares(rows)
    clear = min(map(chance, counts)) < evidence.level(OUTLIERS.code) / len(counts)
    if clear and share >= LEAST_SHARE:
        worst = ", ".join(evidence.held.place(int(row)) for row in far[:5])
        yield (
            f"{plural(len(far), 'row')} with an error beyond {number(limit)} "
            f"{'makes' if len(far) == 1 else 'make'} up {percent(share)} of the squared error "
            f"(worst: {worst}). Check them for mistakes in the data; MAE is less swayed by them."
        )


def _squares(rows: Rows) -> float:
    assert rows.pred is not None
    return float(total_errors(rows.truth, rows.pred, rows.weight).squares)


OUTLIERS = Check("outliers", "warning", "A few errors are very large", _outliers, 10, "qq")
