"""A monitoring run as Prometheus metrics."""

from collections.abc import Mapping, Sequence

from scorewell.results.monitoring import Monitoring, Window
from scorewell.results.values import Estimate

Samples = Mapping[tuple[str, ...], float | None]
"""A gauge's values, keyed by the values of its labels. None is left out."""


def as_prometheus(result: Monitoring, model: str) -> str:
    """The present state, in the text format that a textfile collector reads.

    Every sample has the label `model`, as the collector drops files whose samples collide.
    """
    from prometheus_client import CollectorRegistry, Gauge, generate_latest

    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, value: float) -> None:
        labelled_gauge(name, meaning, [], {(): value})

    def labelled_gauge(name: str, meaning: str, labels: list[str], samples: Samples) -> None:
        if not samples:
            return
        family = Gauge(f"scorewell_{name}", meaning, ["model", *labels], registry=registry)
        for label_values, value in samples.items():
            if value is not None:
                family.labels(model, *label_values).set(value)

    ongoing: Samples = {
        (each.kind, each.subject, each.segment or ""): 1
        for each in result.incidents
        if each.ongoing
    }
    gauge("alerts", "How many alerts stand.", len(ongoing))
    labelled_gauge("alert", "An alert that stands.", ["kind", "subject", "segment"], ongoing)

    finished = [window for window in result.windows if window.finished]
    labelled_gauge(
        "metric",
        "A metric, from the newest window that has it.",
        ["metric", "source", "part"],
        _metric_samples(result.reference, finished),
    )
    if finished:
        newest = finished[-1]
        gauge("window", "The newest finished window.", newest.index)
        gauge("rows", "Its rows.", newest.rows)
        gauge(
            "labelled_ratio", "Its share of rows with labels.", newest.labelled / (newest.rows or 1)
        )
        drift: Samples = {(column,): share for column, share in newest.drift.items()}
        labelled_gauge("drift_ratio", "The share of a column that moved.", ["column"], drift)
    return generate_latest(registry).decode()


def _metric_samples(reference: dict[str, Estimate], windows: Sequence[Window]) -> Samples:
    sources = {"reference": reference, "measured": {}, "estimate": {}}
    for window in windows:  # The newest that has any is the one that remains.
        if window.metrics and not window.selective:
            sources["measured"] = window.metrics
        if window.estimated:
            sources["estimate"] = window.estimated
    samples: dict[tuple[str, ...], float | None] = {}
    for source, estimates in sources.items():
        for metric, estimate in estimates.items():
            samples[metric, source, "value"] = estimate.value
            samples[metric, source, "low"] = estimate.low
            samples[metric, source, "high"] = estimate.high
    return samples
