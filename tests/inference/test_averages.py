"""Averages over many small classes, against populations whose values are known exactly."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as reference

import scorewell as sw
from benchmarks.classes import AVERAGES, Population, label_intervals, score_intervals, winners
from scorewell.inference.methods import Jackknife
from scorewell.metrics.catalogue import PRECISION_MACRO


def labels(classes, rows, seed, skill=0.7, power=0.0):
    rng = np.random.default_rng(seed)
    shares = np.arange(1, classes + 1) ** -power
    truth = rng.choice(classes, rows, p=shares / shares.sum())
    return truth, np.where(rng.random(rows) < skill, truth, rng.integers(classes, size=rows))


def evaluated(truth, pred, **options):
    return sw.evaluate(truth, pred, task="multiclass", metrics=AVERAGES, **options)


@pytest.mark.parametrize(
    "population",
    [Population(300, 5, "even", 0.7), Population(600, 5, "Zipf 1.1", 0.5, "popular")],
    ids=["even", "long tail"],
)
def test_intervals_cover_where_the_plain_jackknife_does_not(population):
    found = label_intervals(population, runs=30, seed=1000)
    assert found["plain"][:, 0].mean() < 0.75
    for name in AVERAGES:
        assert found[name][:, 0].sum() >= 27, name


def test_average_precision_of_small_classes_is_covered():
    found = score_intervals(Population(60, 5, "even"), lead=3, runs=20, seed=1000)
    assert found["average_precision"][:, 0].sum() >= 18 > found["plain"][:, 0].sum()


def test_a_difference_in_bias_is_no_winner():
    population = Population(400, 5, "Zipf 1.1", 0.7)
    ours, plain = winners(population, "f1_macro", gap=0, runs=30, seed=1000)
    assert ours <= 0.05
    assert plain > 0.5


def test_large_classes_keep_the_width_of_the_sampling_error():
    truth, pred = labels(20, 20_000, seed=0)
    f1 = evaluated(truth, pred)["f1_macro"]
    assert f1.high - f1.low == pytest.approx(2 * 1.96 * (0.715 * 0.285 / 20_000) ** 0.5, rel=0.1)


def test_values_are_plain_and_over_the_true_classes():
    truth, pred = labels(200, 600, seed=1, power=1.0)
    result = evaluated(truth, pred, labels=range(200))
    for name in AVERAGES:
        score, average = name.split("_")
        function = getattr(reference, f"{score}_score")
        plain = function(truth, pred, labels=np.unique(truth), average=average, zero_division=0)
        assert result[name].value == pytest.approx(plain)
        assert result[name].low <= plain <= result[name].high


@pytest.mark.parametrize("skill", [0.3, 0.6, 0.68, 0.72, 0.8, 0.99])
def test_a_p_value_agrees_with_its_interval(skill):
    truth, ours = labels(100, 600, seed=2)
    models = {"ours": ours, "theirs": labels(100, 600, seed=2, skill=skill)[1]}
    for gap in sw.compare(truth, models, task="multiclass", metrics=AVERAGES).differences:
        assert gap.low <= gap.value <= gap.high
        assert (gap.p_value < 0.05) == (gap.low > 0 or gap.high < 0)
        if abs(skill - 0.7) > 0.25:
            assert gap.p_value < 0.05


def test_a_tail_that_is_mostly_unseen_gets_no_macro_interval():
    truth, pred = labels(3000, 400, seed=3, power=0.8)
    result = evaluated(truth, pred)
    assert result["f1_macro"].low is None
    assert "not have been seen" in result["f1_macro"].method
    assert result["f1_weighted"].low is not None
    assert "beats the baseline" in result.verdict
    both = sw.compare(truth, {"a": pred, "b": truth}, task="multiclass", metric="f1_macro")
    assert both.winner is None
    assert both.difference("a", "b").method.startswith("no test")


def test_classes_that_are_hardly_ever_predicted_get_no_macro_precision():
    truth, pred = labels(1000, 6000, seed=7)
    result = evaluated(truth, np.where(np.arange(6000) < 50, pred, 0))
    assert result["precision_macro"].low is None
    assert "predicted too seldom" in result["precision_macro"].method


def test_classes_that_a_model_ignores_do_not_widen_its_precision():
    truth, pred = labels(20, 10_000, seed=4)
    plain = replace(PRECISION_MACRO, name="plain", method=Jackknife())
    result = sw.evaluate(truth, np.minimum(pred, 14), metrics=["precision_macro", plain])
    assert result["precision_macro"].high == pytest.approx(result["plain"].high)


def test_each_group_is_judged_as_it_would_be_alone():
    many, few = labels(40, 200, seed=5), labels(4, 200, seed=6)
    truth, pred = np.hstack([many, few])
    result = evaluated(truth, pred, by=np.repeat([0, 1], 200))
    for group, alone in zip(result.slices, (evaluated(*many), evaluated(*few)), strict=True):
        for name in AVERAGES:
            ours, theirs = group[name], alone[name]
            assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high))
            assert ("small classes" in ours.method) == (group.value == 0)
