"""Several amounts in each row."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression

import scorewell as sw
from scorewell.columns import rows as sampling

NAMES = ["price", "days", "weight"]


def amounts(rows=600, seed=0):
    """The true values, and their true means."""
    rng = np.random.default_rng(seed)
    mean = rng.normal([300, 8, 1], [50, 1, 0.1], (rows, 3))
    return mean + rng.normal(0, [20, 0.4, 0.04], mean.shape), mean


def table(rows=600, seed=0):
    truth, pred = amounts(rows, seed)
    columns = {f"{name}_pred": pred[:, place] for place, name in enumerate(NAMES)}
    columns = dict(reversed(columns.items())) | dict(zip(NAMES, truth.T, strict=True))
    return pl.DataFrame(columns | {"shop": np.arange(rows) % 3, "id": np.arange(rows)})


@pytest.mark.parametrize("seed", range(4))
def test_values_are_scikit_learns(seed):
    truth, pred = amounts(20 + 70 * seed, seed)
    weight = np.random.default_rng(seed).uniform(0.1, 3, len(truth)) if seed % 2 else None
    result = sw.evaluate(truth, pred, sample_weight=weight, metrics=["r2", "mae", "rmse", "mape"])
    assert result.task == "multioutput"
    for function in (
        *(metrics.r2_score, metrics.mean_absolute_error, metrics.root_mean_squared_error),
        metrics.mean_absolute_percentage_error,
    ):
        each = function(truth, pred, sample_weight=weight, multioutput="raw_values")
        assert result[function].value == pytest.approx(each.mean())
        assert [target[function].value for target in result.targets.values()] == pytest.approx(each)


def test_each_target_gets_what_it_would_get_alone():
    truth, pred = amounts()
    cluster = np.arange(len(truth)) // 5
    together = sw.evaluate(truth, pred, cluster=cluster, require="mae[y1]<=1")
    alone = sw.evaluate(truth[:, 1], pred[:, 1], cluster=cluster)
    assert together.targets["y1"].metrics == alone.metrics
    assert together["mae[y1]"] == alone["mae"]
    assert together.passed


def test_copies_of_one_target_are_no_more_evidence():
    truth, pred = amounts()
    copies = sw.evaluate(truth[:, [0, 0, 0]], pred[:, [0, 0, 0]])["mae"]
    alone = sw.evaluate(truth[:, 0], pred[:, 0])["mae"]
    assert (copies.low, copies.high) == pytest.approx((alone.low, alone.high))


def test_columns_are_paired_by_name():
    frame = table()
    expected = sw.evaluate(*amounts()).metrics
    assert sw.evaluate(NAMES, data=frame).metrics == expected
    assert sw.evaluate(frame[NAMES].to_pandas(), frame[:, :3].to_pandas()).metrics == expected


def test_pairing_in_order_is_said():
    truth, pred = amounts()
    result = sw.evaluate(pd.DataFrame(truth, columns=NAMES), pd.DataFrame(pred, columns=[*"abc"]))
    assert "'price' with 'a'" in result.notes[0]


def test_a_fault_in_a_target_with_small_units_leads_the_verdict():
    truth, pred = amounts()
    assert sw.evaluate(truth, pred).findings == []
    pred[:, 2] = np.random.default_rng(0).permutation(pred[:, 2])
    result = sw.evaluate(truth, pred)
    assert "for 'y2'" in result.verdict.split(". ")[0]
    assert all(finding.message.startswith("For 'y2'") for finding in result.findings)
    assert "y2" in result.to_frame("targets")["target"].to_list()


def test_a_forecast_must_beat_each_targets_own_naive_one():
    rng = np.random.default_rng(0)
    truth, pred = amounts()
    truth[:, 0] = 100 + rng.normal(size=len(truth)).cumsum()
    pred[:, 0] = truth[:, 0] + rng.normal(0, 2, len(truth))
    result = sw.evaluate(truth, pred, time=np.arange(len(truth)))
    assert result.targets["y0"]["mae"].baseline == pytest.approx(abs(np.diff(truth[:, 0])).mean())
    assert "For 'y0', the model's RMSE does not beat" in str(result)


def test_a_target_with_one_value_is_left_out_of_the_mean_r2():
    truth, pred = amounts()
    truth[:, 1] = 8
    kept = metrics.r2_score(truth[:, [0, 2]], pred[:, [0, 2]])
    assert sw.evaluate(truth, pred)["r2"].value == pytest.approx(kept)


def test_batches_give_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", 300)
    frame = table().with_columns(t=pl.col("id"))
    frame.write_parquet(tmp_path / "rows.parquet")
    whole, batched = (
        sw.evaluate(NAMES, data=data, by="shop", time="t", memory="200kB")
        for data in (frame, tmp_path / "rows.parquet")
    )
    for name in ("r2", "mae", "rmse"):
        for ours, theirs in ((batched, whole), (batched.targets["days"], whole.targets["days"])):
            assert vars(ours[name]) == pytest.approx(vars(theirs[name]))


def test_compare_weighs_every_target_alike():
    truth, pred = amounts()
    noise = np.random.default_rng(1).normal(size=pred.shape)
    models = {"a": pred + noise * [6, 0, 0], "b": pred + noise * [0, 0, 0.1]}
    assert sw.compare(truth, models).winner == "a"
    assert sw.compare(truth, models, metric="mae[y0]").winner == "b"


def test_the_monitor_watches_each_target_with_late_outcomes(tmp_path):
    sw.profile(table(2000), y_true=NAMES, key="id").save(tmp_path / "profile.json")
    logs = table(2000, seed=1)
    worse = pl.Series(np.random.default_rng(2).normal(0, 0.1, 2000)) * (pl.col("id") >= 1000)
    late = logs.select("id", *NAMES).with_columns(pl.col("weight") + worse)
    result = sw.monitor(tmp_path / "profile.json", logs.drop(NAMES), outcomes=late, every=1000)
    assert [(a.window, a.kind, a.subject) for a in result.alerts] == [
        (1, "performance", "mae[weight]")
    ]


def test_it_is_saved_and_drawn(tmp_path):
    result = sw.evaluate(NAMES, data=table(), by="shop")
    for suffix in ("json", "html"):
        result.save(tmp_path / f"result.{suffix}")
    assert sw.load(tmp_path / "result.json") == result
    assert "days: Predicted against actual" in (tmp_path / "result.html").read_text()


def test_a_fitted_model_is_validated_but_not_cross_validated():
    truth, features = amounts()
    model = LinearRegression().fit(features, truth)
    result = sw.validate(model, features, truth)
    assert result["r2"].value == pytest.approx(model.score(features, truth))
    assert all(each.low > 0 for each in result.importances.values())
    with pytest.raises(sw.InputError, match="cross_val_predict"):
        sw.cross_validate(model, features, truth)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t, p: (t, p[:, :2]), {}, "3 in y_true and 2 in y_pred"),
        (lambda t, p: (t, p[:, 0]), {}, "3 in y_true and 1 in y_pred"),
        (lambda t, p: (t.round(), p.round()), {}, "task='multioutput'"),
        (lambda t, p: (t, p), {"task": "regression"}, "one value for each row"),
        (lambda t, p: (t, p), {"metrics": ["mae[cost]"]}, "no target 'cost'"),
        (lambda t, p: (t, p), {"threshold": 0.5}, "does not apply"),
        (lambda t, p: (t, p), {"baseline": np.zeros(600)}, "each of the 3 targets"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(sw.InputError, match=message):
        sw.evaluate(*change(*amounts()), **options)
