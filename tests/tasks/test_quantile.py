"""Predicted quantiles, and the ranges between them."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import make_scorer, mean_pinball_loss

import scorewell as sw
from scorewell.columns import rows as sampling
from scorewell.columns.levels import forecasts_among, levels_named
from scorewell.engine.reading import Source, load
from scorewell.schema.options import Options
from scorewell.schema.request import Request

LEVELS = [0.05, 0.5, 0.95]
NAMES = ["q0.05", "q0.5", "q0.95"]


def forecast(rows=1000, levels=LEVELS, width=1.0, seed=0):
    rng = np.random.default_rng(seed)
    centre = rng.normal(0, 3, rows)
    return centre + rng.normal(size=rows), centre[:, None] + width * stats.norm.ppf(levels)


def table(rows=1000, width=1.0, seed=0):
    truth, pred = forecast(rows, width=width, seed=seed)
    return pl.DataFrame({"actual": truth} | dict(zip(NAMES, pred.T, strict=True)))


def codes(result):
    return {finding.code for finding in result.findings}


def message(result, code):
    return next(finding.message for finding in result.findings if finding.code == code)


@pytest.mark.parametrize("seed", range(4))
def test_values_agree_with_scikit_learn_in_any_order_of_levels(seed):
    rng = np.random.default_rng(seed)
    levels = rng.permutation([0.1, 0.3, 0.5, 0.9]).tolist()
    truth, pred = (each.round() for each in forecast(80, levels, seed=seed))
    weight = rng.integers(1, 4, 80) if seed % 2 else np.ones(80, int)
    mean = partial(np.average, weights=weight)
    loss = partial(mean_pinball_loss, truth, sample_weight=weight)
    column = dict(zip(levels, pred.T, strict=True))
    result = sw.evaluate(truth, pred, quantiles=levels, sample_weight=weight)
    pinball = np.mean([loss(column[level], alpha=level) for level in levels])
    assert {name: result[name].value for name in result} == pytest.approx(
        {
            "pinball": pinball,
            "wis": 2 * pinball,
            "coverage_80": mean((column[0.1] <= truth) & (truth <= column[0.9])),
            "width_80": mean(column[0.9] - column[0.1]),
            "below_30": mean(truth <= column[0.3]),
        }
    )
    for each in result.levels:
        constant = np.quantile(truth.repeat(weight), each.level, method="inverted_cdf")
        assert each.pinball.value == pytest.approx(loss(column[each.level], alpha=each.level))
        assert each.pinball.baseline == pytest.approx(loss(np.full(80, constant), alpha=each.level))
        assert each.tied == pytest.approx(mean(truth == column[each.level]))


def test_wis_is_the_weighted_sum_of_interval_scores():
    rules = pytest.importorskip("scoringrules")
    truth, pred = forecast(100, width=0.6)
    interval = rules.interval_score(truth, pred[:, 0], pred[:, 2], 0.1, backend="numpy").mean()
    wis = (np.abs(truth - pred[:, 1]).mean() / 2 + 0.05 * interval) / 1.5
    assert sw.evaluate(truth, pred, quantiles=LEVELS)["wis"].value == pytest.approx(wis)


def test_published_scores_of_a_forecast_hub(reference):
    result = sw.evaluate(data=reference / "forecasts/covid_hub_deaths.csv", by="model")
    found = {
        group.value: [float(f"{group[m].value:.3g}") for m in ("wis", "coverage_50", "coverage_90")]
        for group in result.slices
    }
    assert found == {
        "EuroCOVIDhub-ensemble": [41.4, 0.875, 1.0],
        "EuroCOVIDhub-baseline": [159, 0.664, 1.0],
        "UMass-MechBayes": [52.7, 0.461, 0.875],
        "epiforecasts-EpiNow2": [66.6, 0.420, 0.908],
    }


@pytest.mark.parametrize(
    "names",
    [
        "q0.1 q0.9",
        "q10 q90",
        "P10 P90",
        "quantile_0.1 quantile_0.9",
        "0.1 0.9",
        "10% 90%",
        "lo-80 hi-80",
        "Auto-ARIMA-lo-80 Auto-ARIMA-hi-80",
        "lower_80 upper_80",
        "pred_q_0_1 pred_q_0_9",
        "sales_p10 sales_p90",
    ],
)
def test_columns_are_found_by_name(names):
    truth, pred = forecast(50, [0.1, 0.9])
    low, high = names.split()
    result = sw.evaluate(data={high: pred[:, 1], "y": truth, "Auto-ARIMA": truth, low: pred[:, 0]})
    assert result.metrics == sw.evaluate(truth, pred, quantiles=[0.1, 0.9]).metrics


def test_headings_that_name_levels_and_those_that_do_not():
    assert levels_named(["q025", "q05", "median", "p97.5", "q99"]) == [
        0.025,
        0.05,
        0.5,
        0.975,
        0.99,
    ]
    assert levels_named(["p1", "p5", "p50", "p95", "p99"]) == [0.01, 0.05, 0.5, 0.95, 0.99]
    for names in ("p0 p1", "q1 q2 q3", "q9 q10 q11", "q12 q37", "q050 q090", "top10 top90", "1 2"):
        assert not forecasts_among(names.split()), names


def test_values_must_agree_with_the_names():
    rng = np.random.default_rng(0)
    truth, pred = forecast(200, [0.1, 0.9])
    answers = {name: rng.integers(1, 6, 200) for name in ("y", "q10", "q20", "q30")}
    latencies = {"y": truth, "p10": pred[:, 0] + 500, "p90": pred[:, 1] + 500}
    for columns in (answers, latencies):
        with pytest.raises(sw.InputError, match="no column is clearly the predictions"):
            sw.evaluate(data=columns)
    scores = rng.random(200)
    classes = {"y": rng.choice([10, 90], 200), "p10": scores, "p90": 1 - scores}
    assert sw.evaluate(data=classes, positive=90).task == "binary"


def test_an_ordinary_prediction_comes_first_unless_the_task_is_named():
    rows = table(100).with_columns(predicted="q0.5")
    result = sw.evaluate(data=rows)
    assert result.task == "regression"
    assert "task='quantile'" in " ".join(result.notes)
    assert "coverage_90" in sw.evaluate(data=rows, task="quantile")
    assert [each.level for each in sw.evaluate(data=rows, quantiles=0.95).levels] == [0.95]
    assert sw.evaluate(data=rows, metrics=["pinball"]).task == "quantile"
    assert sw.evaluate(data=rows, y_pred="q0.95", metrics=["mae"]).task == "regression"
    assert sw.evaluate(data=rows, y_pred="q0.5").task == "regression"
    assert sw.evaluate(rows["actual"], rows.select(NAMES[::-1]))["coverage_90"].value > 0.8


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"quantiles": [5, 50, 95]}, "between 0 and 1"),
        ({"quantiles": "0.9"}, "between 0 and 1"),
        ({"quantiles": [0.1, 0.1, 0.9]}, "a level twice"),
        ({"quantiles": [0.1, 0.9]}, "a column for each level"),
        ({"task": "quantile"}, "nothing says which quantiles"),
        ({}, "level as quantiles="),
        ({"quantiles": LEVELS, "metrics": ["coverage_80"]}, "predictions at 0.1 and 0.9"),
        ({"quantiles": LEVELS, "baseline": np.zeros(20)}, "each of the model's 3 levels"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(sw.InputError, match=words):
        sw.evaluate(*forecast(20), **arguments)


def test_a_true_quantile_has_no_findings_and_takes_scikit_learns_names():
    truth, pred = forecast(levels=[0.9])
    result = sw.evaluate(truth, pred[:, 0], quantiles=0.9)
    assert not result.findings
    assert "of the outcomes were at or below its 90% quantiles" in result.verdict
    assert result[mean_pinball_loss] == result["neg_mean_pinball_loss"] == result["pinball"]
    scorer = make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False)
    assert sw.evaluate(truth, pred, quantiles=0.9, metrics=[scorer])[scorer] == result["pinball"]
    with pytest.raises(sw.InputError, match=r"predictions at 0\.9"):
        sw.evaluate(truth, pred, quantiles=0.8, metrics=[scorer])
    late = sw.Metric.from_loss("late", lambda actual, limit: actual > limit)
    own = sw.evaluate(truth, pred, quantiles=0.9, metrics=[late])
    assert own["late"].value == pytest.approx(1 - result["below_90"].value)


@pytest.mark.parametrize(
    ("width", "shift", "words"),
    [(0.7, 0, "too narrow"), (1.5, 0, "wider than needed"), (1, -0.5, "too low")],
)
def test_miscovered(width, shift, words):
    truth, pred = forecast(width=width)
    result = sw.evaluate(truth, pred + shift, quantiles=LEVELS)
    assert words in message(result, "miscovered")
    assert words in result.verdict


def test_a_miss_that_does_not_matter_is_no_finding():
    result = sw.evaluate(*forecast(100_000, width=0.97), quantiles=LEVELS)
    assert result["coverage_90"].high < 0.9
    assert not result.findings


def test_ties_at_a_limit_are_no_fault():
    rng = np.random.default_rng(0)
    means = rng.lognormal(-1, 1, 3000)
    truth, pred = rng.poisson(means), stats.poisson.ppf(LEVELS, means[:, None])
    result = sw.evaluate(truth, pred, quantiles=LEVELS, features={"mean": means}, by=means > 1)
    assert result["coverage_90"].low > 0.95
    assert not result.findings
    assert "exactly on a limit" in result.verdict


def test_a_few_clusters_that_are_all_covered_show_no_fault():
    truth, pred = (each.repeat(50, 0) for each in forecast(10, width=3))
    assert "miscovered" in codes(sw.evaluate(truth, pred, quantiles=LEVELS))
    clustered = sw.evaluate(truth, pred, quantiles=LEVELS, cluster=np.arange(500) // 50)
    assert "miscovered" not in codes(clustered)


def test_clusters_that_happen_to_have_few_misses_raise_no_alarm():
    rng, cluster, alarms = np.random.default_rng(0), np.arange(500) % 20, 0
    for _ in range(60):
        truth = 0.9**0.5 * rng.normal(size=20)[cluster] + 0.1**0.5 * rng.normal(size=500)
        limit = np.full(500, stats.norm.ppf(0.95))
        alarms += "miscovered" in codes(sw.evaluate(truth, limit, quantiles=0.95, cluster=cluster))
    assert alarms <= 3


def test_the_loss_of_an_extreme_level_allows_for_misses_that_were_not_seen():
    truth, pred = forecast(200, [0.99], seed=3)
    limit = np.maximum(pred[:, 0], truth)
    true_loss = stats.norm.pdf(stats.norm.ppf(0.99))
    estimate = sw.evaluate(truth, limit, quantiles=0.99)["pinball"]
    assert estimate.value < 0.95 * true_loss < true_loss < estimate.high


def test_crossed_quantiles_are_reported_and_scored_as_given():
    truth, pred = forecast()
    pred[:20] = pred[:20, ::-1]
    result = sw.evaluate(truth, pred, quantiles=LEVELS)
    assert "2% of the rows" in message(result, "crossed-quantiles")
    assert result["width_90"].value == pytest.approx((pred[:, 2] - pred[:, 0]).mean())
    backwards = sw.evaluate(truth, pred, quantiles=LEVELS[::-1])
    assert "which column is which" in backwards.verdict
    assert "miscovered" not in codes(backwards)


def test_only_groups_and_slices_that_are_missed_too_often_are_weak():
    rng = np.random.default_rng(0)
    spread = rng.choice([1.0, 1.0, 2.0], 3000)
    truth, context = (
        spread * rng.normal(size=3000),
        {"by": {"s": spread}, "features": {"s": spread}},
    )
    for levels in (LEVELS, [0.1], [0.9]):
        limits, judge = stats.norm.ppf(levels), partial(sw.evaluate, quantiles=levels, **context)
        assert not codes(judge(truth, spread[:, None] * limits))
        assert {"group-gap", "weak-slice"} <= codes(judge(truth, np.tile(1.25 * limits, (3000, 1))))


def test_a_requirement_on_coverage_is_one_sided():
    for width, outcome in ((2, "met"), (1, "met"), (0.7, "falls-short")):
        result = sw.evaluate(data=table(width=width), require="coverage_90>=0.85")
        assert result.requirements[0].outcome == outcome


def walks(steps, scales, seed=0):
    """Random walks, with the true quantiles of their next step."""
    values = np.random.default_rng(seed).normal(size=(len(scales), steps + 1)).cumsum(1)
    values, spread = values * np.array(scales)[:, None], np.repeat(scales, steps)
    limits = zip(NAMES, stats.norm.ppf(LEVELS), strict=True)
    return pl.DataFrame(
        {
            "y": values[:, 1:].ravel(),
            "shop": np.arange(len(scales)).repeat(steps),
            "day": np.tile(np.arange(steps), len(scales)),
        }
        | {name: values[:, :-1].ravel() + spread * z for name, z in limits}
    )


def naive_quantiles(rows, horizon):
    request = Request({"time": "day", "series": "shop"})
    (loaded,) = load({"": Source(request, request.open(rows))}, Options(horizon=horizon)).values()
    return loaded.settled.held.rows.reference


def test_the_naive_baseline_uses_only_errors_that_were_known():
    rows = walks(200, [1, 100])
    found, own = naive_quantiles(rows, horizon=3), rows["y"].to_numpy()[200:]
    known = own[3:15] - own[:12]
    assert found[217] == pytest.approx(own[14] + np.quantile(known, LEVELS, method="weibull"))
    assert np.isnan(found[200:210]).all()


@pytest.mark.parametrize("scales", [[1, 100], [1] * 100])
def test_the_naive_baseline_is_nearly_the_best_for_random_walks(scales):
    rows, options = walks(2000 // len(scales), scales), {"time": "day", "series": "shop"}
    result = sw.evaluate(data=rows, **options)
    assert ("all series" in result.baseline) == (len(scales) > 2)
    assert result["pinball"].baseline == pytest.approx(result["pinball"].value, rel=0.06)
    assert result["coverage_90"].baseline == pytest.approx(0.9, abs=0.025)


def test_the_future_does_not_change_pooled_quantiles():
    rows = walks(20, [1] * 100)
    changed = rows.with_columns(y=pl.col("y") + (pl.col("day") >= 15) * pl.col("shop") / 100)
    before, after = (naive_quantiles(each, 2) for each in (rows, changed))
    early = (rows["day"] < 17).to_numpy()
    np.testing.assert_array_equal(before[early], after[early])
    assert (before[~early] != after[~early]).any()


@pytest.mark.parametrize("options", [{"by": "shop"}, {"time": "day", "series": "shop"}])
def test_batches_give_what_memory_gives(options, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", 600)
    walks(300, [1, 5, 25]).write_parquet(path := tmp_path / "rows.parquet")
    whole, parts = (sw.evaluate(data=path, memory=size, **options) for size in ("1GB", "80kB"))
    assert parts.verdict == whole.verdict
    for name in ("metrics", "levels", "slices"):
        pd.testing.assert_frame_equal(*(pd.DataFrame(e.to_frame(name)) for e in (whole, parts)))


def test_an_evaluator_gives_what_evaluate_gives():
    truth, pred = forecast(width=0.7)
    stream = sw.Evaluator("quantile", quantiles=LEVELS)
    for part in np.array_split(np.arange(1000), 3):
        stream.update(truth[part], pred[part])
    assert stream.result().verdict == sw.evaluate(truth, pred, quantiles=LEVELS).verdict


def test_compare_by_tables_by_lists_and_by_the_models_names():
    good, narrow = table(), table(width=0.5)
    both = good.select("actual").hstack(
        [rows[q].alias(f"{name}-{q}") for name, rows in (("a", good), ("b", narrow)) for q in NAMES]
    )
    results = [
        sw.compare(data={"a": good, "b": narrow}),
        sw.compare(data=both, y_pred={m: [f"{m}-{q}" for q in NAMES] for m in "ab"}),
        sw.compare(data=both, y_pred=["a", "b"], task="quantile"),
    ]
    assert {result.verdict for result in results} == {results[0].verdict}
    assert results[0].winner == "a"
    assert sw.compare(data={"a": good, "b": table(width=2)}, metric="coverage_90").winner == "a"
    own = sw.evaluate(data=both, y_pred="a", baseline="b", task="quantile")
    assert own["pinball"].baseline == results[0].models["b"]["pinball"].value
    with pytest.raises(sw.InputError, match="predict different quantiles"):
        sw.compare(data={"a": good, "b": narrow.drop("q0.5")})
    with pytest.raises(sw.InputError, match="quantiles of different models"):
        sw.evaluate(data=both)


def test_the_monitor_watches_pinball_and_coverage_from_a_saved_profile(tmp_path):
    sw.profile(table(4000)).save(path := tmp_path / "profile.json")
    logs = pl.concat([table(width=width, seed=i) for i, width in enumerate([1, 1, 0.3, 2], 1)])
    result = sw.monitor(path, logs, every=1000)
    found = {(a.window, a.subject) for a in result.alerts if a.kind == "performance"}
    assert found == {(window, name) for window in (2, 3) for name in ("pinball", "coverage_90")}
    with pytest.raises(sw.InputError, match="another quantiles="):
        sw.monitor(path, logs, quantiles=[0.1, 0.9])


def test_a_fitted_model_is_validated_but_none_is_fitted():
    truth, pred = forecast(200, [0.5])
    model = QuantileRegressor(quantile=0.9, alpha=0).fit(pred, truth)
    result = sw.validate(model, pred, truth, quantiles=0.9)
    expected = mean_pinball_loss(truth, model.predict(pred), alpha=0.9)
    assert result["pinball"].value == pytest.approx(expected)
    assert result.importances["x0"].low > 0
    with pytest.raises(sw.InputError, match="cross_val_predict"):
        sw.cross_validate(model, pred, truth, task="quantile")


def test_reports_and_saving(tmp_path):
    result = sw.evaluate(data=table(200))
    for suffix in ("json", "md", "html"):
        result.save(tmp_path / f"result.{suffix}")
    assert sw.load(tmp_path / "result.json") == result
    assert "By level" in (tmp_path / "result.md").read_text()
    assert "Coverage of the ranges" in (tmp_path / "result.html").read_text()
