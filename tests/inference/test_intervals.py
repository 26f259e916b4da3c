import numpy as np
import polars as pl
import pytest
from hypothesis import given

import scorewell as sw
from benchmarks.coverage import Design, simulate
from scorewell.columns.rows import Observations
from scorewell.inference.jackknife import influence_on
from scorewell.inference.proportions import clopper_pearson, mcnemar, wilson
from scorewell.metrics.registry import METRICS
from scorewell.summaries.batch import Batch
from tests.problems import TASKS, problem, problems, rows_of, take


def limits(result):
    return np.array([(e.low, e.high) for e in result.metrics.values()], float)


@pytest.mark.parametrize(
    "design",
    [
        Design("binary", 500, 0.97, 0.02),
        Design("binary", 100, 0.9, 0.1, spread=2),
        Design("binary", 1000, 0.7, 0.3),
        Design("binary", 500, 0.8, 0.3, sampling="weights"),
        Design("binary", 1000, 0.8, 0.3, sampling="clusters"),
        Design("multiclass", 200, 1.5, 0.1),
        Design("regression", 50, "Laplace"),
        Design("regression", 500, "normal", sampling="clusters"),
    ],
    ids=str,
)
def test_intervals_cover(design):
    coverage, large = simulate(design, 1000, huge=2_000_000)
    noise = 2.5 * (0.95 * 0.05 / 1000) ** 0.5
    assert min(coverage.values()) >= 0.93 - noise, coverage
    assert not large or max(coverage.values()) <= 0.975 + noise, coverage


@given(problems())
def test_intervals_hold_the_value_and_stay_in_range(arguments):
    result = sw.evaluate(**arguments)
    for scored in (result, *result.per_class):
        for name, estimate in scored.metrics.items():
            assert estimate.method or estimate.undefined
            if estimate.low is None:
                assert estimate.undefined or arguments["task"] == "regression"
            else:
                least, most = METRICS[name].range
                assert least <= estimate.low <= estimate.value <= estimate.high <= most, name
                assert estimate.low < estimate.high


@pytest.mark.parametrize(
    "extra", [{}, {"sample_weight": np.arange(1, 61)}, {"cluster": np.arange(60) // 6}]
)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_perfect_score_still_has_width(classes, extra):
    truth = np.arange(60) % classes
    result = sw.evaluate(truth, y_score=np.eye(classes)[truth], **extra)
    assert (np.diff(limits(result)) > 0.01).all()


def test_no_interval_where_none_is_honest():
    assert "larger error" in sw.evaluate(**problem("regression", 99, 0))["max_error"].method
    three = sw.evaluate([1.5, 2, 4], [1, 2.5, 3])
    assert np.isnan(limits(three)).all()
    assert "fewer than 5 rows" in three["mae"].method
    assert "too-few-rows" in {finding.code for finding in three.findings}


@given(problems(weighted=True))
def test_scaling_the_weights_changes_no_interval(arguments):
    scaled = arguments | {"sample_weight": 100 * arguments["sample_weight"]}
    np.testing.assert_allclose(
        limits(sw.evaluate(**scaled)), limits(sw.evaluate(**arguments)), 1e-6, 1e-9
    )


@pytest.mark.parametrize("task", TASKS)
def test_copies_of_a_row_in_one_cluster_add_nothing(task):
    arguments, copies = problem(task, 400, 0), np.arange(4000) // 10
    alone, clustered = (
        sw.evaluate(**arguments),
        sw.evaluate(**take(arguments, copies), cluster=copies),
    )
    ratios = np.diff(limits(clustered)) / np.diff(limits(alone))
    assert 0.85 < np.nanmin(ratios) <= np.nanmax(ratios) < 1.25


@pytest.mark.parametrize("task", TASKS)
def test_a_group_equals_a_filter(task):
    arguments = problem(task, 600, 0, weighted=True)
    groups = np.array(["a", "b", None] * 200)
    result = sw.evaluate(**arguments, by=groups)
    assert [found.value for found in result.slices] == ["a", "b", None]
    for found in result.slices:
        alone = sw.evaluate(**take(arguments, groups == found.value))
        np.testing.assert_allclose(limits(found), limits(alone), 1e-9)
        assert found[result.headline].baseline == pytest.approx(alone[result.headline].baseline)


def test_buckets_give_the_variance_of_rows_even_when_rows_are_sorted():
    arguments = problem("binary", 100_000, 0)
    ordered = take(arguments, np.argsort(arguments["y_score"]))
    brier = sw.evaluate(**ordered)["brier"]
    losses = (arguments["y_true"] - arguments["y_score"]) ** 2
    assert brier.high - brier.low == pytest.approx(3.92 * losses.std() / 100_000**0.5, rel=0.04)


def test_too_few_rows_says_how_many_would_do():
    truth = np.arange(300) < 10
    result = sw.evaluate(truth, y_score=np.random.default_rng(0).normal(2 * truth))
    assert any(f.code == "too-few-rows" and "rows in all" in f.message for f in result.findings)


def test_a_lead_that_could_be_luck_is_no_better_than_the_baseline():
    rng = np.random.default_rng(0)
    results = [sw.evaluate(rng.random(200) < 0.4, y_score=rng.random(200)) for _ in range(100)]
    assert sum("no-better-than-baseline" in {f.code for f in r.findings} for r in results) >= 93


@pytest.mark.parametrize(
    ("bar", "outcome"),
    [
        ("recall>=0.7", "met"),
        ("recall >= 0.8", "too-thin"),
        ("recall>0.95", "falls-short"),
        ("recall<=0.95", "met"),
    ],
)
def test_a_requirement_needs_the_whole_interval(bar, outcome):
    result = sw.evaluate([1] * 100 + [0] * 100, [1] * 85 + [0] * 115, require=bar, metrics=["f1"])
    assert (result.requirements[0].outcome, result.passed) == (outcome, outcome == "met")


def test_published_proportions_and_mcnemar(reference, published):
    expected = published("tables/newcombe_proportions.csv")
    for successes, rows in pl.read_csv(reference / "tables/newcombe_proportions.csv").rows():
        for method in (wilson, clopper_pearson):
            ends = [
                expected[f"{method.__name__}95_{end}[{successes}/{rows}]"]
                for end in ("low", "high")
            ]
            assert list(map(float, method(successes, rows))) == ends
    assert mcnemar(6, 16) == published("tables/mcnemar_tables.csv")["mcnemar_p_mid[cavo_2012]"]


def test_published_delong_variances_and_tests(reference, published):
    expected, frame = published("binary/asah.csv"), pl.read_csv(reference / "binary/asah.csv")
    names, truth = ["wfns", "s100b", "ndka"], (frame["outcome"] == "Poor").to_numpy().view(np.int8)
    for name in names:
        rows = rows_of("binary", truth, score=frame[name].to_numpy() * 1.0)
        influence = influence_on(METRICS["roc_auc"], Batch.of(Observations(rows)))
        assert (influence.by_unit**2).sum() == expected[f"delong_variance[{name}]"]
    result = sw.compare("outcome", y_score=names, data=frame, positive="Poor", metric="roc_auc")
    for a, b in (("wfns", "s100b"), ("wfns", "ndka"), ("ndka", "s100b")):
        gap = result.difference(a, b)
        keys = ("p", "diff_ci95_low", "diff_ci95_high")
        assert [gap.p_value, gap.classical_low, gap.classical_high] == [
            expected[f"delong_paired_{key}[{a} - {b}]"] for key in keys
        ]
