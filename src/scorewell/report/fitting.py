"""Tables and charts of a tuning run."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from scorewell.errors import plural
from scorewell.report.charts import COLOURS, GREY, Chart, charts, legend, short
from scorewell.report.tables import Table, facts, tables
from scorewell.results.tuning import Tuning
from scorewell.wording import number, percent, title


def _shown(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else " ".join(repr(value).split())


@facts.register
def _facts(result: Tuning) -> str:
    how = (result.score.method or "").partition(";")[0] if result.score else ""
    stopped = sum(trial.state == "stopped" for trial in result.trials)
    text = (
        f"{plural(result.rows, 'row')}; {result.method} search of "
        f"{plural(len(result.trials), 'trial')}"
    )
    return (
        text
        + f", {stopped} stopped early" * (stopped > 0)
        + (f"; scored by {how}." if how else ".")
    )


@tables.register
def _tables(result: Tuning, brief: bool) -> Iterator[Table]:
    shares = {name: percent(share) for name, share in result.importances.items()}
    if rows := [
        [name, _shown(value), shares.get(name, "")] for name, value in result.params.items()
    ]:
        yield Table(
            "Best settings", ["parameter", "value", "importance" * bool(shares)], rows, "<<>"
        )
    if result.remedies:
        rows = [
            [r.name, *map(number, (r.recall, r.precision, r.calibration_error))]
            for r in result.remedies
        ]
        header = ["against imbalance", "recall", "precision", "calibration error"]
        yield Table(
            "Ways to treat the imbalance",
            header,
            rows,
            "<>>>",
            "With the estimator's own settings.",
        )
    if result.evaluation and not brief:
        yield from tables(result.evaluation, False)


@charts.register
def _charts(result: Tuning) -> dict[str, Chart]:
    caption = "These values steered the search, so the best of them is optimistic."
    found = {"history": Chart("Search history", caption, partial(_history, result))}
    if result.importances:
        caption = "How much each parameter sets the best trials apart from the rest."
        found["importance"] = Chart("What mattered", caption, partial(_importance, result))
    return found | (charts(result.evaluation) if result.evaluation else {})


def _history(result: Tuning, axes: Any) -> None:
    entries = []
    for state, marker, colour in (("complete", "o", COLOURS[0]), ("stopped", "x", GREY)):
        if points := [(t.number, t.value) for t in result.trials if t.state == state]:
            line = axes.plot(*zip(*points, strict=True), marker, color=colour, markersize=4)[0]
            entries.append((line, "all folds" if state == "complete" else "stopped early"))
    values = np.array([t.value if t.state == "complete" else np.nan for t in result.trials])
    best = (
        np.fmax.accumulate(values) if result.better == "higher" else np.fmin.accumulate(abs(values))
    )
    entries.append(
        (axes.step(range(len(best)), best, where="post", color=COLOURS[1])[0], "best so far")
    )
    legend(axes, entries)
    axes.set(xlabel="Trial", ylabel=short(title(result.metric)))


def _importance(result: Tuning, axes: Any) -> None:
    names = [short(name.rpartition("__")[2]) for name in result.importances]
    axes.barh(range(len(names)), list(result.importances.values()), color=COLOURS[0], height=0.6)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Share of the importance", ylim=(len(names) - 0.4, -0.6))
