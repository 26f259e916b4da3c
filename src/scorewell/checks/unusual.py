"""Residuals that stand alone, and residuals that follow one another."""

from collections.abc import Callable, Iterator
from math import exp, log

import numpy as np
from scipy.special import ndtr, pdtrc

from scorewell.aliases import Array
from scorewell.checks.budget import level
from scorewell.columns.rows import Rows
from scorewell.errors import plural
from scorewell.results.values import Finding
from scorewell.summaries.ordered import Ordered
from scorewell.wording import number, percent

FAR = 4.5
"""How many robust standard deviations from the median make an outlier."""
SHARE = 0.08
CORRELATION = 0.1


def outlier_findings(
    rows: Rows, ordered: Ordered, place: Callable[[int], str]
) -> Iterator[Finding]:
    """`ordered` holds the residuals. Outliers are beyond what even an exponential tail explains."""
    q = ordered.quantile(np.array([0.025, 0.1, 0.5, 0.9, 0.975]))
    if len(rows) < 30 or q[3] - q[1] <= 1e-11 * np.abs(rows.truth[:1000]).max():
        return
    residuals = rows.residuals()
    sizes = np.abs(residuals - q[2])
    limit = FAR * (q[4] - q[0] + q[3] - q[1]) / 6.48  # These spans add to 6.48 normal deviations.
    far = np.flatnonzero(sizes > limit)
    if not len(far):
        return
    far = far[np.argsort(-sizes[far], kind="stable")]
    edge = max(q[4] - q[2], q[2] - q[0])
    decay = (1 + 4 / len(rows) ** 0.5) * max(q[4] - q[3], q[1] - q[0], 1e-9 * edge) / log(4)

    def chance(count: int) -> float:
        return float(
            pdtrc(count - 1, 0.05 * len(rows) * exp(-(sizes[far[count - 1]] - edge) / decay))
        )

    counts = {1, len(far), (len(far) + 1) // 2}
    squares = residuals**2 * (1 if rows.weight is None else rows.weight)
    share = squares[far].sum() / squares.sum()
    if share >= SHARE and min(map(chance, counts)) < level("outliers", True) / len(counts):
        worst = ", ".join(place(int(row)) for row in far[:5])
        yield Finding(
            "outliers",
            "warning",
            f"{plural(len(far), 'row')} with an error beyond {number(limit)} "
            f"{'makes' if len(far) == 1 else 'make'} up {percent(share)} of the squared error "
            f"(worst: {worst}). Check them for mistakes in the data; MAE is less swayed by them.",
        )


def autocorrelation_findings(rows: Rows, times: Array, seed: int) -> Iterator[Finding]:
    if (times[1:] > times[:-1]).all():
        series = rows.residuals()
    else:  # Rows at one time are shuffled, since their order in the file means nothing.
        shuffled = np.random.default_rng(seed).permutation(len(rows))
        series = rows.residuals()[shuffled[times[shuffled].argsort()]]
    series = series.clip(*np.quantile(series[:: 1 + len(series) // 100_000], [0.005, 0.995]))
    series -= series.mean()
    products = series[1:] * series[:-1]
    if len(rows) < 20 or not products.any():
        return
    correlation = products.sum() / (series @ series)
    p_value = 2 * ndtr(-abs(products.sum()) / (products @ products) ** 0.5)
    if abs(correlation) >= CORRELATION and p_value < level("autocorrelated", True):
        yield Finding(
            "autocorrelated",
            "warning",
            f"Each residual has a correlation of {correlation:.2f} with the one before it in time. "
            "Add lagged or seasonal features. The intervals assume independent rows, so pass a "
            "period, such as the week, as the cluster.",
        )
