"""Charts of an evaluation or a comparison."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from scorewell.report.charts import COLOURS, DASHES, GREY, Chart, charts, legend, short
from scorewell.results.comparison import Comparison
from scorewell.results.diagnosis import Calibration, Scatter
from scorewell.results.evaluation import Confusion, Curve, Evaluation
from scorewell.results.fitting import Validation
from scorewell.results.values import Estimate
from scorewell.wording import amount, number, title

Named = Sequence[tuple[object, Any]]


@charts.register
def _of_evaluation(result: Evaluation) -> dict[str, Chart]:
    found = _curves(
        [(curve.label, curve) for curve in sorted(result.curves, key=_area)], "the weakest classes"
    )
    if calibration := result.calibration:
        figures = (
            f"Error {number(calibration.error)}, slope {number(calibration.slope)}, intercept "
            f"{number(calibration.intercept)}."
        )
        what = "Probabilities" if result.task == "binary" else "The predicted class's probabilities"
        caption = f"{what} that mean what they say follow the diagonal. {figures}"
        found["calibration"] = Chart(
            "Calibration", caption, partial(_reliability, [("", calibration)])
        )
    if result.task == "binary" and result.curves:
        caption = "The less the two classes overlap, the better."
        found["scores"] = Chart("Scores by class", caption, partial(_scores, result))
    if result.confusion:
        found["confusion"] = Chart(
            "Confusion matrix", "", partial(_confusion, result.confusion), False
        )
    if scatter := result.scatter:
        some = f" A random {len(scatter.actual):,} rows." * (len(scatter.actual) < result.rows)
        found |= {
            "predicted": Chart(
                "Predicted against actual",
                "Perfect predictions lie on the diagonal." + some,
                partial(_predicted, scatter),
            ),
            "residuals": Chart(
                "Residuals",
                "A level band of even width is healthy. The line is the local mean." + some,
                partial(_residuals, scatter),
            ),
            "qq": Chart(
                "Q-Q plot of the residuals",
                "Normal residuals follow the line. Ends that bend away are heavy tails.",
                partial(_quantiles, scatter),
            ),
        }
    if result.validation and result.validation.learning_curve:
        caption = "If the held-out line is still rising, more rows will help."
        found["learning_curve"] = Chart(
            "Learning curve", caption, partial(_learning, result.validation)
        )
    for column in dict.fromkeys(group.column for group in result.slices):
        groups = sorted((s for s in result.slices if s.column == column), key=lambda s: -s.rows)[
            :15
        ]
        named = [("(missing)" if s.value is None else s.value, s[result.headline]) for s in groups]
        draw = partial(dots, named, result.headline, result[result.headline].value)
        kind = "slices" if "slices" not in found else f"slices_{len(found)}"
        found[kind] = Chart(
            f"By {column}", "The largest groups. The dashed line is all rows.", draw
        )
    return found


@charts.register
def _of_comparison(result: Comparison) -> dict[str, Chart]:
    leader, *others = result.models
    values = [(name, model[result.metric]) for name, model in result.models.items()]
    gaps = [(name, result.difference(name, leader)) for name in others]
    found = {
        "leaderboard": Chart(
            "Each model",
            "These intervals can overlap even when one model is clearly better.",
            partial(dots, values, result.metric, None),
        ),
        "differences": Chart(
            f"Each model minus {leader}",
            "The rows are paired, so these are the intervals to judge by.",
            partial(dots, gaps, result.metric, 0.0),
        ),
    }
    if result.task == "binary":
        found |= _curves(
            [(name, m.curves[0]) for name, m in result.models.items() if m.curves],
            "the best models",
        )
    if named := [(name, m.calibration) for name, m in result.models.items() if m.calibration]:
        caption = "Probabilities that mean what they say follow the diagonal."
        found["calibration"] = Chart(
            "Calibration", caption, partial(_reliability, named[: len(COLOURS)])
        )
    return found


def _area(curve: Curve) -> float:
    return float(np.trapezoid([0, *curve.recall], [0, *curve.false_positive_rate]))


def _curves(named: Named, which: str) -> dict[str, Chart]:
    if not named:
        return {}
    some = f" Only {which} are shown." * (len(named) > len(COLOURS))
    named = named[: len(COLOURS)]
    return {
        "roc": Chart(
            "ROC curve",
            "Nearer the top left is better. The diagonal is chance." + some,
            partial(_roc, named),
        ),
        "precision_recall": Chart(
            "Precision and recall",
            "Nearer the top right is better." + some,
            partial(_precision_recall, named),
        ),
    }


def _lines(axes: Any, lines: Sequence[tuple[object, Any, Any]], place: str, **style: Any) -> None:
    entries = [
        (axes.plot(x, y, color=colour, linestyle=dash, linewidth=1.7, **style)[0], name)
        for (name, x, y), colour, dash in zip(lines, COLOURS, DASHES, strict=False)
    ]
    if len(entries) > 1:
        legend(axes, entries, place)


def _guide(axes: Any, slope: float = 1.0, through: tuple[float, float] = (0, 0)) -> None:
    axes.axline(through, slope=slope, color=GREY, linewidth=0.9, linestyle=(0, (4, 3)))


def _roc(named: Named, axes: Any) -> None:
    _guide(axes)
    _lines(
        axes,
        [(name, [0, *c.false_positive_rate], [0, *c.recall]) for name, c in named],
        "lower right",
    )
    axes.set(xlabel="False positive rate", ylabel="Recall", xlim=(-0.01, 1), ylim=(0, 1.01))


def _precision_recall(named: Named, axes: Any) -> None:
    if len(rates := {round(c.precision[-1], 9) for _, c in named}) == 1:
        _guide(axes, 0, (0, rates.pop()))
    lines = [(name, [0, *c.recall], [c.precision[0], *c.precision]) for name, c in named]
    _lines(axes, lines, "best", drawstyle="steps-pre")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))


def _reliability(named: Sequence[tuple[object, Calibration]], axes: Any) -> None:
    _guide(axes)
    for (_, c), colour in zip(named[:2], COLOURS, strict=False):
        axes.fill_between(c.stated, c.low, c.high, color=colour, alpha=0.15, linewidth=0)
    _lines(
        axes,
        [(name, c.stated, c.observed) for name, c in named],
        "upper left",
        marker="o",
        markersize=3,
    )
    top = min(1.01, 1.1 * max(max(*c.stated, *c.observed, 1e-6) for _, c in named))
    axes.set(xlabel="Stated probability", ylabel="Observed share", xlim=(0, top), ylim=(0, top))


def _scores(result: Evaluation, axes: Any) -> None:
    curve, entries = result.curves[0], []
    scores = np.array(curve.threshold[::-1])
    edges = np.histogram_bin_edges(scores, 30)
    sides = ((curve.false_positive_rate, "other rows"), (curve.recall, f"class {curve.label}"))
    for (rates, name), colour, hatch in zip(sides, COLOURS, (None, "////"), strict=False):
        shares = np.histogram(scores, edges, weights=-np.diff(rates[::-1], append=0))[0]
        bars = axes.stairs(
            shares,
            edges,
            fill=True,
            facecolor=colour + "44",
            edgecolor=colour,
            hatch=hatch,
            linewidth=1,
        )
        entries.append((bars, name))
    if result.threshold is not None:
        entries.append((axes.axvline(result.threshold, color=GREY, linestyle="--"), "threshold"))
    legend(axes, entries)
    axes.set(xlabel="Score", ylabel="Share of the class")


def _confusion(confusion: Confusion, axes: Any) -> None:
    shown = confusion.worst(25)
    matrix, labels = np.array(shown.matrix), [short(label, 14) for label in shown.labels]
    shares = np.array(confusion.shares(shown.labels))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), cell in np.ndenumerate(matrix) if len(matrix) <= 10 else ():
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, amount(cell), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(labels)), labels, rotation=90 * (len(labels) > 4))
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Predicted", ylabel="Actual")
    axes.grid(False)


def _points(axes: Any, x: Any, y: Any) -> None:
    axes.plot(x, y, "o", color=COLOURS[0], markersize=3, markeredgewidth=0, alpha=0.45)


def _predicted(scatter: Scatter, axes: Any) -> None:
    _points(axes, scatter.predicted, scatter.actual)
    _guide(axes, 1, (scatter.actual[0],) * 2)
    axes.set(xlabel="Predicted", ylabel="Actual")


def _residuals(scatter: Scatter, axes: Any) -> None:
    predicted, residuals = (
        np.array(scatter.predicted),
        np.subtract(scatter.actual, scatter.predicted),
    )
    _points(axes, predicted, residuals)
    _guide(axes, 0, (predicted[0], 0))
    parts = np.array_split(predicted.argsort(), max(1, min(12, len(predicted) // 25)))
    axes.plot(
        *([values[part].mean() for part in parts] for values in (predicted, residuals)),
        color=COLOURS[1],
    )
    axes.set(xlabel="Predicted", ylabel="Actual minus predicted")


def _quantiles(scatter: Scatter, axes: Any) -> None:
    count = len(scatter.quantiles)
    _points(axes, ndtri((np.arange(count) + 0.5) / count), scatter.quantiles)
    low, high = np.quantile(scatter.quantiles, [0.25, 0.75])
    _guide(axes, (high - low) / 1.349, (0, (low + high) / 2))
    axes.set(xlabel="Normal quantile", ylabel="Residual")


def _learning(found: Validation, axes: Any) -> None:
    rows, train, test = zip(*map(astuple, found.learning_curve), strict=True)
    _lines(axes, [("held out", rows, test), ("training", rows, train)], "best", marker="o")
    axes.set(xlabel="Training rows", ylabel=title(found.metric))


def dots(
    named: Sequence[tuple[object, Estimate]], metric: str, guide: float | None, axes: Any
) -> None:
    """Estimates with their intervals, one above another."""
    for place, (_, estimate) in enumerate(named):
        if estimate.low is not None:
            axes.plot([estimate.low, estimate.high], [place] * 2, color=COLOURS[0], linewidth=2)
        axes.plot(estimate.value, place, "o", color=COLOURS[0])
    if guide is not None:
        axes.axvline(guide, color=GREY, linewidth=0.9, linestyle=(0, (4, 3)))
    axes.set_yticks(range(len(named)), [short(name, 18) for name, _ in named])
    axes.set(xlabel=short(title(metric), 40), ylim=(len(named) - 0.4, -0.6))
    axes.locator_params("x", nbins=5)
