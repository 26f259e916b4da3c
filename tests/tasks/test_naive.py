"""A forecast's baseline, against pandas' own shifts."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import scorewell as sw
from scorewell.columns import rows as sampling
from scorewell.engine import large


def forecasts(times, season=None, series=1, seed=0):
    """Random walks, or a fixed cycle with noise. The model is off by about 2."""
    rng, parts = np.random.default_rng(seed), []
    for number in range(series):
        actual = 100 * number + rng.normal(size=len(times)).cumsum()
        if season:
            cycle = 20 * rng.normal(size=season)
            actual = 100 * number + np.resize(cycle, len(times)) + rng.normal(size=len(times))
        predicted = actual + rng.normal(0, 2, len(times))
        columns = {"date": times, "shop": f"s{number}", "actual": actual, "predicted": predicted}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def error_of(naive, rows):
    return pytest.approx(np.sqrt(((rows["actual"] - naive) ** 2).mean()), rel=1e-9)


def codes(result):
    return {finding.code for finding in result.findings}


def shifted(rows, steps):
    return rows.groupby("shop")["actual"].shift(steps)


DAYS = pd.date_range("2023-01-01", periods=200)
CYCLES = {
    "days": (DAYS, 7, "one week"),
    "hours": (pd.date_range("2023-01-01", periods=120, freq="h"), 24, "one day"),
    "hours of a week": (pd.date_range("2023-01-01", periods=900, freq="h"), 168, "one week"),
    "quarter hours": (pd.date_range("2023-01-01", periods=500, freq="15min"), 96, "one day"),
    "weeks": (pd.date_range("2020-01-01", periods=200, freq="W"), 52, "52 weeks"),
    "month ends": (pd.date_range("2015-01-01", periods=60, freq="ME"), 12, "one year"),
    "month starts": (pd.date_range("2015-01-01", periods=60, freq="MS"), 12, "one year"),
    "quarters": (pd.date_range("2005-01-01", periods=60, freq="QS"), 4, "one year"),
    "days of a year": (pd.date_range("2021-01-01", periods=1000), 365, "one year"),
    "working days": (pd.bdate_range("2023-01-01", periods=200), 5, "one week"),
    "changing clocks": (DAYS.tz_localize("Europe/Berlin"), 7, "one week"),
    "dates as numbers": (DAYS.strftime("%Y%m%d").astype(int), 7, "one week"),
    "eastern months": (
        pd.date_range("2015-01-01", periods=60, freq="MS", tz="Asia/Tokyo"),
        12,
        "one year",
    ),
}


@pytest.mark.parametrize(("times", "season", "words"), CYCLES.values(), ids=CYCLES)
def test_cycles_are_inferred_from_dates(times, season, words):
    rows = forecasts(times, season)
    result = sw.evaluate(data=rows.sample(frac=1, random_state=0))
    assert result["rmse"].baseline == error_of(shifted(rows, season), rows)
    assert f"the value of {words} before" in result.verdict


@pytest.mark.parametrize("horizon", [None, 3])
@pytest.mark.parametrize(
    "times",
    [DAYS, np.arange(200), np.random.default_rng(0).exponential(1, 200).cumsum()],
    ids=["days", "steps", "irregular"],
)
def test_the_last_known_value_of_each_series(times, horizon):
    rows = forecasts(times, series=3)
    shuffled = rows.sample(frac=1, random_state=0)
    result = sw.evaluate(data=shuffled, time="date", series="shop", horizon=horizon)
    naive = shifted(rows, horizon or 1)
    assert result["rmse"].baseline == error_of(naive, rows)
    errors = (rows["actual"] - naive).abs()
    own = (rows["actual"] - rows["predicted"]).abs().where(errors.notna())
    assert result["relative_mae"].value == pytest.approx(own.mean() / errors.mean())
    assert result["median_absolute_error"].baseline == pytest.approx(errors.median())
    known = naive.notna()
    assert result["r2"].baseline == pytest.approx(sk.r2_score(rows["actual"][known], naive[known]))
    assert "no better than the baseline" in result.verdict
    assert (
        f"last known value of each series, at {'a' if horizon else 'an assumed'}" in result.verdict
    )


def test_a_horizon_beyond_the_season_goes_back_whole_seasons():
    rows = forecasts(np.arange(200), season=5)
    result = sw.evaluate(data=rows, time="date", season=5, horizon=7)
    assert result["rmse"].baseline == error_of(shifted(rows, 10), rows)
    assert "the value of 10 steps before, at a horizon of 7 steps" in result.verdict


def test_missing_days_do_not_shift_the_season():
    rows = forecasts(DAYS, season=7).sample(frac=0.85, random_state=0).sort_values("date")
    week_before = (rows["date"] - pd.Timedelta(days=7)).map(rows.set_index("date")["actual"])
    assert sw.evaluate(data=rows)["rmse"].baseline == error_of(week_before, rows)


def test_a_gap_is_bridged_by_the_value_before_it():
    rows = forecasts(DAYS).sample(frac=0.85, random_state=0).sort_values("date")
    assert sw.evaluate(data=rows)["rmse"].baseline == error_of(shifted(rows, 1), rows)


def test_the_mean_wins_where_values_do_not_persist():
    rows = forecasts(DAYS, series=2)
    rows["actual"] = np.random.default_rng(0).normal(size=400) + 5 * (rows["shop"] == "s1")
    by_series = sw.evaluate(data=rows, series="shop")
    assert by_series["rmse"].baseline == error_of(
        rows.groupby("shop")["actual"].transform("mean"), rows
    )
    one = sw.evaluate(data=rows[:200])
    assert one["rmse"].baseline == pytest.approx(rows["actual"][:200].std(ddof=0))
    assert one.baseline is None


def test_a_window_shorter_than_the_horizon_says_so():
    result = sw.evaluate(data=forecasts(DAYS[:7], series=30), series="shop", horizon=7)
    assert "always predicting the mean" in result.verdict
    assert any("no earlier value" in note and "baseline=" in note for note in result.notes)


def test_groups_are_measured_against_the_same_forecast():
    rows = forecasts(DAYS, series=2)
    rows["first"] = rows["date"] == DAYS[0]
    result = sw.evaluate(data=rows, series="shop", by=["shop", "first"])
    own = rows[rows["shop"] == "s1"]
    assert result.slices[1]["rmse"].baseline == error_of(shifted(own, 1), own)
    assert {result.slices[3][name].baseline for name in ("mae", "median_absolute_error")} == {None}


@pytest.mark.parametrize("times", [DAYS, np.arange(200) ** 1.5], ids=["days", "irregular"])
def test_a_history_too_large_for_memory_serves_the_sample(times, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", 500)
    monkeypatch.setattr(large, "LEAST_HISTORY", 0)
    rows = forecasts(times, series=6)
    rows = rows.assign(naive=shifted(rows, 2)).sample(frac=1, random_state=0)
    rows.to_parquet(tmp_path / "rows.parquet")
    options = {"y_true": "actual", "y_pred": "predicted", "time": "date", "series": "shop"}
    result = sw.evaluate(data=tmp_path / "rows.parquet", **options, horizon=2, memory="50kB")
    sample = rows.iloc[sampling.sampled_rows(len(rows), 0)]
    assert result["rmse"].baseline == error_of(sample["naive"], sample)
    assert "Naive forecasts were made for a random 500 rows." in result.notes


def test_an_own_baseline_may_have_gaps():
    rows = forecasts(DAYS).assign(last=lambda rows: shifted(rows, 9))
    result = sw.evaluate(data=rows, baseline="last")
    assert (result.rows, result["rmse"].baseline) == (200, error_of(rows["last"], rows))
    assert "it beats the baseline" in result.verdict
    assert "for the predictions in 'last'" in result.verdict


def test_an_own_baseline_of_classes_takes_labels_or_scores():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=600)
    weak, strong = (
        1 / (1 + np.exp(lead * (0.5 - truth) + rng.normal(size=600))) for lead in (1, 3)
    )
    scored = sw.evaluate(truth, y_score=weak, baseline=strong)
    assert scored["roc_auc"].baseline == pytest.approx(sk.roc_auc_score(truth, strong))
    assert scored["log_loss"].baseline == pytest.approx(sk.log_loss(truth, strong))
    labels = np.where(np.arange(600) < 5, np.nan, strong > 0.5)
    labelled = sw.evaluate(truth, y_score=weak, baseline=labels)
    assert labelled["mcc"].baseline == pytest.approx(sk.matthews_corrcoef(truth[5:], labels[5:]))
    for result in (scored, labelled):
        assert result.verdict.startswith("The model is no better than the baseline")
    better = sw.evaluate(
        truth, strong > 0.5, baseline=np.where(np.isnan(labels), np.nan, weak > 0.5)
    )
    assert better.verdict.startswith("The model beats the baseline")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 0}, "horizon= is a number of steps"),
        ({"season": 1.5}, "season= is a number of steps"),
        ({"time": False, "season": 7}, "season= needs the rows' times"),
        ({"time": False, "series": "shop"}, "series= needs the rows' times"),
        ({"series": ["shop", "date"]}, "series= has 2 columns; pass one"),
        ({"baseline": "shop"}, "non-numeric value"),
        ({"baseline": np.full(200, np.nan)}, "baseline has no values"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(sw.InputError, match=message):
        sw.evaluate(data=forecasts(DAYS), **options)


def test_the_command_line_takes_the_same_options(cli, tmp_path):
    forecasts(DAYS, series=2).to_csv(path := tmp_path / "rows.csv", index=False)
    status, out, _ = cli("evaluate", path, "--series", "shop", "--horizon", 2, "--season", 3)
    assert status == 0
    assert "at a horizon of 2 days" in " ".join(out.split())
    assert "--time 'date'" not in cli("evaluate", path, "--no-time")[1]


def test_series_of_unlike_sizes_do_not_make_a_model_suspicious():
    rows = forecasts(DAYS, series=5)
    honest = sw.evaluate(data=rows, series="shop")
    assert honest["r2"].value > 0.999
    assert "suspiciously-perfect" not in codes(honest)
    leaky = rows.assign(predicted=0.99 * rows["actual"] + 0.01 * rows["predicted"])
    assert "suspiciously-perfect" in codes(sw.evaluate(data=leaky, series="shop"))


def test_a_horizon_in_seconds_is_named():
    rows = forecasts(pd.date_range("2023-01-01", periods=200, freq="10s"))
    assert "a horizon of 30 seconds" in sw.evaluate(data=rows, horizon=3).verdict


@pytest.mark.parametrize("memory", ["1GB", 20_000])
def test_a_lead_cannot_come_from_rows_that_the_baseline_lacks(memory, tmp_path):
    rng = np.random.default_rng(0)
    actual = rng.normal(0, 20, 2000)
    hard = np.arange(2000) % 2 == 0
    predicted = actual + rng.normal(0, np.where(hard, 5, 1))
    old = np.where(hard, predicted, np.nan)
    rows = pd.DataFrame({"actual": actual, "predicted": predicted, "old": old})
    rows.to_parquet(tmp_path / "rows.parquet")
    options = {"baseline": "old", "require": "relative_mae<=0.9", "memory": memory}
    result = sw.evaluate(data=tmp_path / "rows.parquet", **options)
    assert result["relative_mae"].value == pytest.approx(1)
    assert not result.passed
    assert result["rmse"].high < result["rmse"].baseline
    assert "no better than the baseline on the rows that both predict" in result.verdict
    assert "threshold" not in result.findings[0].message


def test_the_naive_forecast_is_no_better_than_itself():
    rows = forecasts(DAYS)
    result = sw.evaluate(data=rows.assign(predicted=rows["actual"].shift().bfill()))
    assert result.verdict.startswith("The model is no better than the baseline")


def test_a_baseline_of_labels_may_have_gaps_beside_a_matrix_of_scores():
    rng = np.random.default_rng(0)
    actual, old = rng.integers(3, size=(2, 300))
    scores = rng.dirichlet(np.ones(3), 300) / 2 + np.eye(3)[actual] / 2
    known = np.arange(300) % 3 > 0
    result = sw.evaluate(actual, y_score=scores, baseline=np.where(known, old, np.nan))
    assert result["accuracy"].baseline == pytest.approx((actual == old)[known].mean())
    assert "it beats the baseline (accuracy" in result.verdict
