"""A small segment whose predictions break is heard at once, and a sound one is not."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax
from scipy.stats import fisher_exact

import scorewell as sw
from scorewell.verbs.monitoring.selection import Grid, Selection, Traffic
from scorewell.verbs.monitoring.surprises import SurpriseNorm, counted
from scorewell.verbs.monitoring.usual import Usual

WINDOW, WINDOWS = 1000, 10
SMALL = pl.col("region") == "north"


def two_classes(rng, rows):
    odds = 3.5 * rng.normal(size=rows) - 1
    return {"actual": rng.random(rows) < expit(odds), "score": expit(odds)}


def margins(rng, rows):
    actual = rng.random(rows) < 0.4
    return {"actual": actual, "score": rng.normal(2.5 * actual)}


def three_classes(rng, rows):
    odds = 4 * rng.normal(size=(rows, 3))
    return {"actual": (odds + rng.gumbel(size=odds.shape)).argmax(1), "score": softmax(odds, 1)}


def labels(rng, rows):
    actual = rng.integers(4, size=rows)
    return {"actual": actual, "predicted": np.where(rng.random(rows) < 0.1, 0, actual)}


def amounts(rng, rows):
    predicted = 4 * rng.normal(size=rows)
    return {"actual": predicted + rng.standard_t(3, rows), "predicted": predicted}


def drawn(draw, seed=0):
    """The reference, and logs in whose windows the north has 30 rows."""
    rng, rows = np.random.default_rng(seed), (30 + WINDOWS) * WINDOW
    region = np.where(np.arange(rows) % 100 < 3, "north", "south")
    both = pl.DataFrame(draw(rng, rows) | {"region": region})
    return both[: 30 * WINDOW], both[30 * WINDOW :]


def shuffled(logs):
    own = pl.col(logs.columns[1])
    return logs.with_columns(pl.when(SMALL).then(own.shuffle(0)).otherwise(own))


def watch(reference, logs, **options):
    return sw.monitor(reference, logs, by="region", every=WINDOW, **options)


@pytest.mark.parametrize("draw", [two_classes, margins, three_classes, labels, amounts])
def test_thirty_shuffled_rows_are_heard_in_their_own_window(draw):
    reference, logs = drawn(draw)
    known = sw.profile(reference, by="region")
    assert watch(known, logs).alerts == []
    results = [watch(known, window) for window in shuffled(logs).iter_slices(WINDOW)]
    heard = [{each.segment for each in result.alerts} for result in results]
    assert heard.count({"region = north"}) >= 0.9 * WINDOWS


def test_surprises_obey_the_metrics_tolerance_and_are_saved(tmp_path):
    reference, logs = drawn(two_classes)
    alerts = watch(reference, shuffled(logs)).alerts
    assert any("fit the outcomes far worse than usual: ROC AUC" in each.message for each in alerts)
    sw.profile(reference, by="region").save(tmp_path / "ref.json")
    assert watch(tmp_path / "ref.json", shuffled(logs)).alerts == alerts
    lax = watch(reference, shuffled(logs), tolerance={"performance": 0.9}).alerts
    assert "performance" not in {alert.kind for alert in lax}


@pytest.mark.parametrize(("rows", "misses"), [(7, 4), (30, 8), (30, 14)])
def test_the_far_tail_is_near_fishers_exact_one(rows, misses):
    """With two values of surprise, the chance is that of a 2 by 2 table, less half its edge."""
    before, after = 3.0 * (np.arange(300) < 9), 3.0 * (np.arange(rows) < misses)
    usual = Usual.of(before[:, None], before.var(keepdims=True), Grid.of(np.ones(300), None))
    norm = SurpriseNorm(None, counted(before, np.array([0, 300]), None)[0] / 300, usual)
    window = Selection(np.array([0, rows]))
    exposure = Traffic(None, None, None).exposure(window, np.ones(1))
    packed = np.hstack([counted(after, window.edges, None), exposure.packed])
    exact = fisher_exact([[misses, rows - misses], [9, 291]], "greater").pvalue
    for level, alerts in ((exact, 1), (exact / 10, 0)):
        assert len(list(norm.rises(packed, np.array([2 * level]), np.ones(1, bool)))) == alerts
