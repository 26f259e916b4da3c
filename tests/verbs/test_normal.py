"""The monitor learns what is normal from the reference, and still hears what is not."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import scorewell as sw
from benchmarks.alarms import MONDAY, TRAFFIC, traffic

DAY = np.timedelta64(1, "D")


def periods(seed=0, days=14, reference_days=56, **effects):
    rows = traffic(np.random.default_rng(seed), reference_days + days, **effects)
    early = pl.col("at") < MONDAY + reference_days * DAY
    return rows.filter(early), rows.filter(~early)


def watch(reference, logs, **options):
    return sw.monitor(reference, logs, **{"time": "at", "every": "1d"} | options)


def topics(result):
    return {(alert.kind, alert.subject) for alert in result.alerts}


@pytest.mark.parametrize("name", list(TRAFFIC)[1:])
def test_ordinary_traffic_is_quiet_where_independent_rows_would_not_be(name):
    noisy = {"learnt": 0, "ignored": 0}
    for seed in range(8):
        reference, logs = periods(seed, **TRAFFIC[name])
        noisy["learnt"] += bool(watch(reference, logs, cluster="user").alerts)
        noisy["ignored"] += bool(watch(reference.drop("at", "user"), logs).alerts)
    assert noisy["learnt"] <= 1
    assert noisy["ignored"] >= 6


def test_hours_are_set_against_the_same_hours():
    reference, logs = periods(days=2, reference_days=21, cycle=1.0, rows_a_day=3000)
    assert watch(reference, logs, every="1h").alerts == []
    shifted = logs.with_columns(pl.col("at") + pl.duration(hours=12))
    assert ("feature", "basket") in topics(watch(reference, shifted, every="1h"))


def test_a_reference_replayed_against_itself_is_quiet():
    reference, _ = periods(**TRAFFIC["all three"])
    assert watch(reference, reference, cluster="user").alerts == []


SCORE = pl.col("score")
CHANCE = pl.int_range(pl.len()).shuffle(0) / pl.len()
FAULTS = {
    "unit": ({"basket": pl.col("basket") * 1000}, "basket", "outside the reference's range"),
    "shift": ({"age": pl.col("age") + 2.5}, "age", "shifted up"),
    "spread": ({"age": pl.col("age") * 5}, "age", "widened"),
    "stuck": ({"score": pl.when(CHANCE < 1 / 3).then(0.3).otherwise(SCORE)}, "score", "is stuck"),
    "gaps": ({"basket": pl.when(CHANCE > 0.3).then("basket")}, "basket", "more missing values"),
    "code": ({"items": pl.when(CHANCE > 0.15).then("items").otherwise(77)}, "items", "new values"),
    "scores": ({"score": SCORE.shuffle(0)}, "roc_auc", "fell from"),
}


@pytest.mark.parametrize(("change", "subject", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_heard_on_its_first_day_and_said_in_words(change, subject, words):
    reference, logs = periods(days=6, day_effect=0.15, cycle=0.5)
    first = pl.col("at") >= MONDAY + 59 * DAY
    result = watch(
        reference, pl.concat([logs.filter(~first), logs.filter(first).with_columns(**change)])
    )
    alert = next(a for a in result.alerts if a.subject == subject and words in a.message)
    assert (alert.window, alert.date) == (3, "2025-03-06")
    assert alert.message.startswith("2025-03-06")
    assert not result.passed


def test_an_alerting_column_keeps_its_distributions():
    reference, logs = periods(days=2)
    result = watch(reference, logs.with_columns(channel=pl.col("channel").replace("web", "app")))
    (kept,) = result.distributions
    before, after = (dict(zip(kept.bins, each, strict=True)) for each in (kept.before, kept.after))
    assert before["web"] == pytest.approx((reference["channel"] == "web").mean(), abs=1e-6)
    assert (kept.column, after["web"], sum(after.values())) == ("channel", 0, pytest.approx(1))
    assert result.to_frame("distributions")["bin"].to_list() == kept.bins


def test_columns_that_follow_the_time_or_name_rows_are_no_features():
    def more(rows):
        at = pl.col("at")
        return rows.rename({"user": "customer_id"}).with_columns(
            dow=at.dt.weekday(),
            busy=at.dt.weekday() < 6,
            clock=(at.dt.hour() / 4).sin(),
            month=at.dt.month(),
            year=at.dt.year(),
            elapsed=at.dt.epoch("d") - 20_000,
            created=at.dt.epoch("ms") - 5000 * pl.col("items"),
            shown=at.dt.strftime("%d/%m/%Y %H:%M"),
            token=at.hash().cast(pl.String) + "x",
        )

    result = watch(*map(more, periods(days=40)))
    assert result.alerts == []
    assert set(result.windows[0].drift) == {"score", "basket", "items", "age", "channel"}


@pytest.mark.parametrize("days", [1, 5])
def test_a_short_reference_says_how_long_it_should_be(days):
    assert "too short" in (verdict := watch(*periods(reference_days=days)).verdict)
    assert "28 days" in verdict
    assert "too short" not in watch(*periods(reference_days=14)).verdict


@pytest.mark.parametrize("dated", [True, False])
def test_logs_that_collapse_or_stop(dated):
    reference, logs = periods(days=14, cycle=0.5)
    reference, late = (
        reference if dated else reference.drop("at"),
        pl.col("at") >= MONDAY + 66 * DAY,
    )
    collapsed = watch(reference, logs.filter(~late | (CHANCE < 0.05)))
    assert min(alert.window for alert in collapsed.alerts if alert.kind == "volume") == 10
    stopped = watch(reference, logs.filter(~late), until="2025-04-01")
    assert stopped.verdict.startswith("Data is missing since 2025-03-13")
    assert [each.ongoing for each in stopped.incidents if each.kind == "volume"] == [True]
    assert "performance h" not in stopped.verdict


def test_closed_weekends_are_no_stop_and_do_not_end_one():
    reference, logs = (rows.filter(pl.col("at").dt.weekday() < 6) for rows in periods(days=14))
    assert watch(reference, logs, until="2025-03-17").alerts == []
    assert not watch(
        reference, logs.filter(pl.col("at") < MONDAY + 66 * DAY), until="2025-03-17"
    ).passed


def test_labels_may_lag_but_not_stop():
    reference, logs = periods(days=40)

    def labelled_for(days, **options):
        known = pl.when(pl.col("at") < MONDAY + (56 + days) * DAY).then("actual")
        return watch(reference, logs.with_columns(known), **options)

    assert labelled_for(34).passed
    assert "performance held up to the window of 2025-04-05" in labelled_for(34).verdict
    assert topics(labelled_for(20)) == {("volume", "labels")}
    assert labelled_for(20, tolerance={"labels": 30}).passed


@pytest.mark.parametrize("scale", ["probabilities", "margins", "amounts"])
def test_outcomes_that_part_from_the_predictions(scale):
    rng = np.random.default_rng(0)

    def rows(shift, inputs=0.0):
        odds = rng.normal(inputs - 2.5, 1.2, 20_000)
        if scale == "amounts":
            return {"predicted": odds, "actual": odds + rng.normal(shift / 2, 1, len(odds))}
        score = odds if scale == "margins" else 1 / (1 + np.exp(-odds))
        return {"score": score, "actual": odds + shift + rng.logistic(size=len(odds)) > 0}

    reference = rows(0)
    assert ("calibration", "outcomes") in topics(sw.monitor(reference, rows(0.7)))
    assert ("calibration", "outcomes") not in topics(sw.monitor(reference, rows(0, inputs=0.7)))


def test_a_rare_category_that_multiplies():
    rng = np.random.default_rng(0)

    def rows(share):
        return {"reason": rng.choice(["a", "b", "rare"], 10_000, p=[0.6, 0.4 - share, share])}

    (alert,) = sw.monitor(rows(0.006), rows(0.04), features="reason").alerts
    assert "'rare' went from 0." in alert.message
    assert "to 4" in alert.message
    assert sw.monitor(rows(0.006), rows(0.009), features="reason").alerts == []


def test_selective_labels_raise_no_alert_but_random_ones_do():
    reference, logs = periods(days=3, rows_a_day=3000)
    reviewed = watch(reference, logs.with_columns(pl.when(SCORE > 0.5).then("actual")))
    assert [finding.code for finding in reviewed.findings] == ["selective-labels"]
    assert reviewed.alerts == []
    assert "retrain" not in reviewed.verdict
    assert "performance holds" not in reviewed.verdict
    sampled = watch(
        reference, logs.with_columns(pl.when(CHANCE < 0.2).then(pl.col("actual").shuffle(1)))
    )
    assert sampled.verdict.startswith("Performance fell")


def test_complete_labels_overrule_the_estimate():
    reference, logs = periods(days=2, rows_a_day=3000)
    timid = logs.with_columns(score=0.3 + 0.2 * SCORE)
    assert ("estimated-performance", "roc_auc") in topics(watch(reference, timid.drop("actual")))
    assert ("estimated-performance", "roc_auc") not in topics(watch(reference, timid))


def test_a_small_broken_segment_is_named():
    def with_region(rows):
        return rows.with_columns(
            region=pl.when(CHANCE < 0.03).then(pl.lit("north")).otherwise(pl.col("channel"))
        )

    reference, logs = map(with_region, periods(days=14, day_effect=0.1, rows_a_day=2000))
    north = pl.col("region") == "north"
    logs = logs.with_columns(score=pl.when(north).then(SCORE.shuffle(1)).otherwise(SCORE))
    assert ("performance", "roc_auc") not in topics(watch(reference, logs, every="1w"))
    result = watch(reference, logs, every="1w", by="region")
    assert {alert.segment for alert in result.alerts} == {"region = north"}
    assert (result.alerts[0].window, result.passed) == (0, False)
    assert "region = north" in result.verdict


@pytest.mark.parametrize(("top", "heard"), [(100, True), (np.inf, False)])
def test_values_above_a_ceiling_are_new(top, heard):
    """A limit that the reference keeps reaching is not like a highest value that it met by luck."""
    capped = {"basket": (pl.col("basket") * 20).clip(0, top)}
    reference, logs = (rows.with_columns(**capped) for rows in periods(days=2))
    logs = logs.with_columns(pl.col("basket") * 1.3)
    assert (("data-quality", "basket") in topics(watch(reference, logs))) == heard


def test_weights_undo_a_change_of_sampling():
    reference, logs = periods(days=3, rows_a_day=8000, reference_days=14)
    low = SCORE < 0.3
    thinned = logs.filter(~low | (CHANCE < 0.2)).with_columns(
        w=pl.when(low).then(5.0).otherwise(1.0)
    )
    assert ("prediction", "score") in topics(watch(reference, thinned))
    result = watch(reference.with_columns(w=2.0), thinned, sample_weight="w")
    assert result.alerts == []
    day = thinned.filter(pl.col("at") < MONDAY + 15 * DAY)
    expected = sw.evaluate(data=day, sample_weight="w")["roc_auc"].value
    assert result.windows[0].metrics["roc_auc"].value == pytest.approx(expected)


def test_tolerances_and_the_kinds_that_fail():
    reference, logs = periods(days=2, rows_a_day=3000)
    logs = logs.with_columns(pl.col("age") + 0.4, pl.col("basket") * 1.5)
    assert topics(watch(reference, logs)) == {("feature", "age"), ("feature", "basket")}
    assert topics(watch(reference, logs, tolerance={"feature": 0.3, "age": 0.1})) == {
        ("feature", "age")
    }
    lenient = watch(reference, logs, fail_on=["performance"])
    assert lenient.passed
    assert lenient.alerts
    for options in ({"tolerance": {"ages": 1}}, {"tolerance": {"age": -1}}, {"fail_on": "drift"}):
        with pytest.raises(sw.InputError, match=next(iter(options))):
            watch(reference, logs, **options)


def test_a_change_is_traced_to_the_one_column_of_by_that_explains_it():
    place = pl.int_range(pl.len())
    reference, logs = (rows.with_columns(shop=place % 2, till=place // 2 % 2) for rows in periods())
    logs = logs.with_columns(pl.col("age") + 30 * pl.col("shop"))
    result = watch(reference, logs, by=["shop", "till"], every="1w")
    assert {alert.segment for alert in result.alerts} == {"shop = 1"}
    assert "'age' where shop = 1." in result.verdict


def test_a_pile_is_given_with_both_its_ends():
    reference, logs = periods(days=3)
    result = watch(
        reference, logs.with_columns(score=pl.when(CHANCE < 0.4).then(0.3).otherwise(SCORE))
    )
    message = next(alert.message for alert in result.alerts if alert.kind == "prediction")
    low, high = map(float, re.search(r"between (\S+) and (\S+) went", message).groups())
    assert 0.25 < low < 0.3 <= high < 0.35


def test_broken_scores_are_no_reason_to_retrain():
    reference, logs = periods(days=3)
    stuck = watch(reference, logs.with_columns(score=0.3)).verdict
    assert stuck.startswith("Performance fell")
    assert "check the data before the model" in stuck
    percentages = watch(reference, logs.with_columns(SCORE * 100))
    assert "retrain" not in percentages.verdict
    assert any("impossible rate" in alert.message for alert in percentages.alerts)


def test_windows_of_one_labelled_row_are_not_said_to_lack_labels():
    reference, logs = periods(days=5)
    result = watch(
        reference, logs.unique(pl.col("at").dt.date(), keep="first").drop("at"), time=None, every=1
    )
    assert "the labels are too few" in result.verdict


def test_the_page_shows_the_segment_that_alerts(tmp_path):
    reference, logs = (rows.with_columns(shop=pl.int_range(pl.len()) % 4) for rows in periods())
    logs = logs.with_columns(score=pl.when(shop=0).then(SCORE.shuffle(0)).otherwise(SCORE))
    watch(reference, logs, by="shop", every="1w").save(tmp_path / "report.html")
    assert "<h2>ROC AUC where shop = 0</h2>" in (tmp_path / "report.html").read_text()


def test_a_handful_of_reference_rows_cannot_show_that_performance_holds():
    rng = np.random.default_rng(0)

    def rows(count):
        predicted = rng.normal(size=count)
        return {"predicted": predicted, "actual": predicted + np.resize([1, -1.5, 0.2], count)}

    assert "performance holds" not in sw.monitor(rows(5), rows(3000)).verdict
    assert "performance holds" in sw.monitor(rows(3000), rows(3000)).verdict


def test_one_row_a_day_is_worth_less_when_errors_last():
    def alerts(seed, shift):
        steps = np.random.default_rng(seed).standard_normal((2, 1096))
        level, error = lfilter([0.19**0.5], [1, -0.9], steps)
        error[-120:] += shift
        days = np.datetime64("2020-01-01") + np.arange(1096)
        logs = pl.DataFrame({"day": days, "y_true": 2 * level + error, "y_pred": 2 * level})
        return sw.monitor(logs[:731], logs[731:], time="day", every="1mo").alerts

    assert sum(bool(alerts(seed, 0)) for seed in range(20)) <= 2
    assert all(alerts(seed, 4) for seed in range(5))


@pytest.mark.parametrize("days", [4, 5])
def test_a_reference_of_a_few_days_still_shows_a_collapse(days):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        day, risk = np.arange(days + 2).repeat(300), rng.beta(1, 1, 300 * (days + 2))
        score = np.where(day < days, risk, 1 - risk)
        rows = pl.DataFrame({"day": day, "actual": rng.random(len(day)) < risk, "score": score})
        result = sw.monitor(rows.filter(day < days), rows.filter(day >= days), time="day")
        assert "performance" in {alert.kind for alert in result.alerts}


def test_a_small_window_with_every_label_is_not_said_to_lack_them():
    reference, logs = periods(days=5)
    verdict = watch(reference.drop("at"), logs.head(40).drop("at"), time=None, every=None).verdict
    assert re.search(r"the rows are too few to judge performance: .* is 0\.", verdict)
