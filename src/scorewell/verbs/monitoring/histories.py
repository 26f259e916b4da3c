"""The figure that an incident is about, window by window, for a report to draw."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

import numpy as np

from scorewell.aliases import Array
from scorewell.results.monitoring import COLUMN_KINDS, History, Topic, Window
from scorewell.verbs.monitoring import drift, label_free
from scorewell.verbs.monitoring.measuring import Measures


def history(topic: Topic, measures: Measures) -> History | None:
    """None if the windows themselves have the figure."""
    kind, subject, segment = topic
    if kind == "performance":
        return _of_metric(topic, measures)
    if kind == "estimated-performance":
        norm = measures.norms.metrics[subject]
        changes, confidence = measures.timeline("estimated"), measures.options.confidence
        return History.of(topic, label_free.as_estimates(changes, norm, confidence), norm.estimate)
    if kind == "calibration":
        return _of_outcomes(topic, measures)
    if kind not in COLUMN_KINDS:
        return None
    column = next(each for each in measures.norms.columns if each.name == subject)
    seen = measures.seen(column)
    if kind == "data-quality":
        return of_shares(topic, drift.faulty(seen, measures["repeats", subject]))
    if segment is None:
        return None
    return of_shares(topic, np.where(measures.exposure.rows, drift.moved(column, seen), np.nan))


def of_shares(topic: Topic, shares: Array) -> History:
    return History(*topic, _listed(shares), shares=True)


def of_rows(windows: Sequence[Window], usual: Array) -> History:
    rows = _listed([window.rows for window in windows])
    return History("volume", "rows", None, rows, usual=_listed(np.where(usual, usual, np.nan)))


def _of_metric(topic: Topic, measures: Measures) -> History:
    _, name, _ = topic
    norm = measures.norms.metrics[name]
    _, spread = norm.unrest(measures.labelled_exposure())
    estimates = [
        None if unfair else found.get(name)
        for found, unfair in zip(measures.estimates, measures["selective"], strict=True)
    ]
    usual = _listed(norm.estimate.value + spread.expected)
    return replace(History.of(topic, estimates, norm.estimate), usual=usual)


def _of_outcomes(topic: Topic, measures: Measures) -> History:
    usual, exposure = measures.norms.outcomes, measures.labelled_exposure()
    assert usual is not None
    rows = np.where(measures["selective"], np.nan, exposure.rows)
    gap, _, observed = measures["outcomes"].T / rows
    expected = observed - gap + usual.spread(exposure).of(0).expected
    shares = measures.norms.rate is not None
    return History(*topic, _listed(observed), usual=_listed(expected), shares=shares)


def _listed(values: Array | Sequence[float]) -> list[float | None]:
    return [float(each) if isfinite(each) else None for each in values]
