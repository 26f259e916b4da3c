"""Tables, timelines and Prometheus metrics of a monitoring run."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from scorewell.errors import plural
from scorewell.report.charts import COLOURS, GREY, Chart, charts, legend, short
from scorewell.report.evaluation_tables import cell
from scorewell.report.tables import BRIEF_ROWS, FULL_ROWS, Table, facts, tables
from scorewell.results.monitoring import Monitoring, Window
from scorewell.results.values import Estimate
from scorewell.wording import number, percent, title


@facts.register
def _facts(result: Monitoring) -> str:
    return (
        f"{plural(result.rows, 'row')} in {plural(len(result.windows), 'window')}, against a "
        f"reference of {result.reference_rows:,}."
    )


@tables.register
def _tables(result: Monitoring, brief: bool) -> Iterator[Table]:
    most = BRIEF_ROWS if brief else FULL_ROWS
    if shown := result.incidents[:most]:
        rows = [
            [
                i.kind,
                f"{i.first} to now"
                if i.ongoing
                else f"{i.first} to {i.last}"
                if i.first < i.last
                else str(i.last),
                i.message,
            ]
            for i in shown
        ]
        more = len(result.incidents) - most
        yield Table(
            "Incidents",
            ["incident", "windows", "latest alert"],
            rows,
            "<<<",
            f"And {more:,} more." * (more > 0),
            prose=True,
        )
    names = list(result.reference)[: 1 if brief else None]
    guessed = list({name: 0 for window in result.windows for name in window.estimated})
    rows = [
        [
            "reference",
            f"{result.reference_rows:,}",
            "",
            *(cell(result.reference[n]) for n in names),
            *[""] * len(guessed),
        ]
    ]
    for window in result.windows[-most:]:
        values = [cell(window.metrics[n]) if n in window.metrics else "" for n in names]
        values += [
            number(window.estimated[n].value) if n in window.estimated else "" for n in guessed
        ]
        share = percent(window.labelled / window.rows) if window.rows else ""
        rows.append(
            [
                f"{window.index}: {window.name}" + " (unfinished)" * (not window.finished),
                f"{window.rows:,}",
                share,
                *values,
            ]
        )
    header = ["window", "rows", "labelled", *map(title, names), *["estimate"] * len(guessed)]
    yield Table(
        "The latest windows", header, rows, "<>>" + "<" * len(names) + ">" * len(guessed), late=True
    )


@charts.register
def _charts(result: Monitoring) -> dict[str, Chart]:
    caption = "The grey band is the reference's interval. Triangles mark alerts."
    found = {
        name: Chart(title(name), caption, partial(_timeline, result, name))
        for name in result.reference
    }
    if any(window.drift for window in result.windows):
        caption = "The share of each column's distribution that has moved. Dots mark alerts."
        found["drift"] = Chart("Drift", caption, partial(_drift, result))
    return found | {
        "rows": Chart(
            "Rows",
            "How many rows each window has, and how many have labels.",
            partial(_rows, result),
        )
    }


def _along_windows(axes: Any, windows: list[Window]) -> None:
    axes.set(xlabel=f"Window (0 is {short(windows[0].name)})", xlim=(-0.5, len(windows) - 0.5))
    axes.locator_params("x", integer=True, min_n_ticks=1)


def _timeline(result: Monitoring, name: str, axes: Any) -> None:
    reference, entries = result.reference[name], []
    if reference.low is not None:
        axes.axhspan(reference.low, reference.high, color=GREY, alpha=0.2, linewidth=0)
    for part, label, kind, colour, dash in (
        ("metrics", "measured", "performance", COLOURS[0], "-"),
        ("estimated", "estimate", "estimated-performance", COLOURS[2], "--"),
    ):
        found = [getattr(window, part).get(name, Estimate()) for window in result.windows]
        value, low, high = np.array([(e.value, e.low, e.high) for e in found], float).T
        if np.isfinite(value).any():
            marker = "o" if len(value) <= 100 else None
            entries.append(
                (axes.plot(value, dash, color=colour, marker=marker, markersize=3)[0], label)
            )
            if part == "metrics":
                axes.fill_between(
                    range(len(value)), low, high, color=colour, alpha=0.15, linewidth=0
                )
            marked = [a.window for a in result.alerts if (a.kind, a.subject) == (kind, name)][-300:]
            axes.plot(marked, value[marked], "v", color=COLOURS[1], markersize=7)
    if len(entries) > 1:
        legend(axes, entries)
    axes.set(ylabel=short(title(name)))
    _along_windows(axes, result.windows)


def _drift(result: Monitoring, axes: Any) -> None:
    names = list({name: 0 for window in result.windows for name in window.drift})
    sizes = np.array(
        [[window.drift.get(name, np.nan) for window in result.windows] for name in names]
    )
    top = np.argsort(-np.nanmean(sizes, 1), kind="stable")[:12]
    names = [names[place] for place in top]
    image = axes.imshow(
        sizes[top], cmap="Blues", vmin=0, vmax=max(0.3, np.nanmax(sizes)), aspect="auto"
    )
    axes.figure.colorbar(
        image, ax=axes, format=lambda share, _: percent(share)
    ).solids.set_rasterized(False)
    marks = [(a.window, names.index(a.subject)) for a in result.alerts if a.subject in names][-600:]
    axes.plot(*np.reshape(marks, (-1, 2)).T, "o", color=COLOURS[1], markersize=2.5)
    axes.set_yticks(range(len(names)), [short(name, 14) for name in names])
    axes.grid(False)
    _along_windows(axes, result.windows)


def _rows(result: Monitoring, axes: Any) -> None:
    edges = np.arange(len(result.windows) + 1) - 0.5
    parts = (("rows", "all", "#d1d5db"), ("labelled", "labelled", COLOURS[0]))
    entries = [
        (
            axes.stairs([getattr(w, part) for w in result.windows], edges, fill=True, color=colour),
            label,
        )
        for part, label, colour in parts
    ]
    legend(axes, entries, "lower left")
    axes.set(ylabel="Rows")
    _along_windows(axes, result.windows)


def as_prometheus(result: Monitoring) -> str:
    """The present state, in the text format that a textfile collector reads."""
    from prometheus_client import CollectorRegistry, Gauge, generate_latest

    registry = CollectorRegistry()

    def gauge(
        name: str, meaning: str, labels: list[str], samples: dict[tuple[str, ...], Any]
    ) -> None:
        family = Gauge(f"scorewell_{name}", meaning, labels, registry=registry) if samples else None
        for key, value in samples.items():
            if family and value is not None:
                (family.labels(*key) if labels else family).set(value)

    finished = [window for window in result.windows if window.finished and window.rows]
    ongoing = {(i.kind, i.subject): 1 for i in result.incidents if i.ongoing}
    gauge("alerts", "How many alerts stand.", [], {(): len(ongoing)})
    gauge("alert", "An alert that stands.", ["kind", "subject"], dict(ongoing.items()))
    sources = {"reference": result.reference}
    for source, part in (("measured", "metrics"), ("estimate", "estimated")):
        sources[source] = next(
            (getattr(w, part) for w in reversed(finished) if getattr(w, part)), {}
        )
    values: dict[tuple[str, ...], Any] = {
        (name, source, end): getattr(each, end)
        for source, found in sources.items()
        for name, each in found.items()
        for end in ("value", "low", "high")
    }
    gauge(
        "metric",
        "A metric, from the newest window that has it.",
        ["metric", "source", "part"],
        values,
    )
    for window in finished[-1:]:
        gauge("window", "The newest finished window.", [], {(): window.index})
        gauge("rows", "Its rows.", [], {(): window.rows})
        gauge(
            "labelled_ratio",
            "Its share of rows with labels.",
            [],
            {(): window.labelled / window.rows},
        )
        gauge(
            "drift_ratio",
            "The share of a column that moved.",
            ["column"],
            {(k,): v for k, v in window.drift.items()},
        )
    return generate_latest(registry).decode()
