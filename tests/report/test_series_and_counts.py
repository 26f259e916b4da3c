"""That a page shows what its verdict rests on: series, counts, weights and many columns."""

import numpy as np
import polars as pl
import pytest

import scorewell as sw
from scorewell.report.outline import facts, outline, provenance
from scorewell.report.page import as_page
from scorewell.wording import number
from tests.report.test_amounts import evidence, names


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def shops(offsets, noise):
    day, shop = np.tile(np.arange(120), 4), np.repeat(["north", "south", "east", "west"], 120)
    level = 100 + 20 * np.sin(day * 2 * np.pi / 7)
    actual, predicted = level + noise, level + np.repeat(offsets, 120)
    return sw.evaluate(actual, predicted, time=day, series=shop), actual, predicted


def test_offsets_that_cancel_are_named_and_drawn(rng, tmp_path):
    result, actual, predicted = shops([0, 0, 18, -14], rng.normal(0, 8, 480))
    bias = (predicted - actual)[240:360].mean()
    _, chart, message = evidence(result, "autocorrelated")
    assert f"'east' is furthest off: its predictions are too high by {number(bias)}" in message
    assert names(chart)[:2] == ["east", "west"]
    assert chart.rows[0].estimate.value == pytest.approx(bias)
    panel = result.timeline.panel
    assert panel.latest.tracks["actual"] == pytest.approx(actual[285:360])
    assert panel.weakest[0].error == pytest.approx(np.abs(predicted - actual)[240:360].mean())
    assert "4 series" in facts(result)
    assert "mean of 4 series" in outline(result).parts["time"].title
    result.save(tmp_path / "shops.json")
    assert sw.load(tmp_path / "shops.json").timeline == result.timeline


def test_errors_follow_each_other_alike_in_any_order_of_the_rows(rng):
    time, series = np.arange(400), np.arange(400) % 4
    errors = rng.normal(size=400) + series
    results = [
        sw.evaluate(errors[rows], rows / 1e3, time=time[rows], series=series[rows])
        for rows in (time, series.argsort(kind="stable"), rng.permutation(400))
    ]
    assert len({evidence(result, "autocorrelated")[2] for result in results}) == 1


def test_rows_of_no_series_are_one_of_their_own(rng):
    actual, series = rng.normal(size=200), np.repeat(["a", "b", "c", None], 50)
    predicted = actual + np.repeat([0, 0, 0, 9], 50) + rng.normal(size=200)
    panel = sw.evaluate(actual, predicted, time=np.arange(200) % 50, series=series).timeline.panel
    assert (panel.count, panel.offsets[0].name) == (4, "(missing)")


def test_errors_that_last_within_each_series_are_no_offsets(rng):
    noise = np.convolve(rng.normal(size=482), np.ones(3), "valid")
    name, _, message = evidence(shops([0, 0, 0, 0], noise)[0], "autocorrelated")
    assert name == "weakest_series"
    assert "Lagged" in message


def test_claims_lead_with_weighted_bands_and_show_the_deviance_of_the_verdict(rng):
    exposure = rng.uniform(0.1, 1, 5000)
    claims = rng.poisson(0.12 * exposure) * rng.gamma(1, 3000, 5000) / exposure
    predicted = np.repeat([300.0, 400.0], [2300, 2700])
    result = sw.evaluate(claims, predicted, sample_weight=exposure)
    report = outline(result)
    assert report.lead == "bands"
    means = [np.average(claims, weights=exposure * (predicted == each)) for each in (300, 400)]
    assert result.scatter.bands.actual == pytest.approx(means)
    labels = [figure.label for figure in report.figures]
    assert labels[:3] == ["Tweedie deviance", "RMSE", "observed/expected"]
    assert "MAE" not in labels
    assert f"Tweedie deviance is {report.figures[0].value}" in result.verdict
    assert report.parts["metrics"].rows[0][0] == "Tweedie deviance"


def test_weights_clusters_and_times_are_told_of(rng):
    actual, rows = rng.normal(size=200), np.arange(200)
    result = sw.evaluate(actual, actual / 2, sample_weight=1 + rows, cluster=rows // 5, time=rows)
    assert facts(result) == "200 rows, regression, weighted, in 40 clusters, along time."
    assert ["Options", "sample_weight given, cluster given, time given"] in provenance(result).rows


def test_many_columns_share_a_page_that_keeps_those_of_findings(rng):
    by = {f"c{i}": rng.integers(0, 20, 1000).astype(str) for i in range(40)}
    by = {name: np.char.add("some long branch name ", groups) for name, groups in by.items()}
    predicted = rng.normal(size=1000)
    noise = rng.normal(size=1000) * np.where(by["c39"] == by["c39"][0], 6, 1)
    result = sw.evaluate(predicted + noise, predicted, by=by)
    assert evidence(result, "group-gap")[0] == "slices:c39"
    assert "slices:c38" in outline(result).pictures
    page = as_page(result)
    assert "20 more columns" in page
    assert len(page.encode()) < 500_000


@pytest.mark.parametrize(("factor", "measure"), [(1, "MAE"), (1.04, "observed/expected")])
def test_groups_show_the_size_of_errors_unless_a_finding_names_a_ratio(factor, measure, rng):
    group, predicted = np.arange(900) % 3, rng.uniform(90, 110, 300).repeat(3)
    actual = predicted * np.where(group, 1, factor) + rng.normal(0, 10, 300).repeat(3)
    result = sw.evaluate(actual, predicted, by={"g": group}, metrics=["mae", "observed_expected"])
    chart = outline(result).parts["slices:g"]
    assert (chart.measure, chart.guide) == (measure, result["mae"].value if factor == 1 else 1)


def test_the_bias_says_which_way_it_runs(rng):
    actual = rng.normal(size=200)
    figures = outline(sw.evaluate(actual, actual - rng.normal(1, 1, 200))).figures
    (bias,) = [figure for figure in figures if figure.label == "bias"]
    assert bias.value.startswith("-")
    assert "predictions are too low" in bias.remarks


def test_a_slice_is_written_with_commas_and_described_without(rng):
    income = rng.uniform(0, 5e6, 3000)
    labels = rng.random(3000) < 0.5
    wrong = rng.random(3000) < np.where(income > 4e6, 0.5, 0.05)
    result = sw.evaluate(labels, labels ^ wrong, features={"income": income})
    weak = result.weak_slices[0]
    assert weak.name.count(",") == 2
    assert weak.name in evidence(result, "weak-slice")[2]
    picked = pl.DataFrame({"income": income}).filter(pl.sql_expr(weak.description))
    assert len(picked) / 3000 == weak.share


def test_errors_are_not_told_as_no_part_of_the_mean(rng):
    actual = 1.7e9 + rng.normal(size=200)
    assert "% of the mean" not in sw.evaluate(actual, actual + rng.normal(0, 0.3, 200)).verdict
