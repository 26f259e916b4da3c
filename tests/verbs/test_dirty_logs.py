"""Dirty rows do not stop a cron job."""

import time
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import scorewell as sw
from tests.verbs.test_normal import CHANCE, periods, topics, watch

ROW = pl.int_range(pl.len())


@pytest.fixture(scope="module")
def reference():
    return periods(days=5, reference_days=14)[0].drop("user")


@pytest.fixture(scope="module")
def logs():
    return periods(days=5, reference_days=14)[1].drop("user").with_row_index("id")


@pytest.fixture(params=["frame", "file", "batches"])
def run(request, reference, tmp_path):
    def run(logs, outcomes=None, **options):
        if request.param != "frame":
            logs.write_csv(tmp_path / "logs.csv")
            logs, options["memory"] = (
                tmp_path / "logs.csv",
                "1GB" if request.param == "file" else "90kB",
            )
            if outcomes is not None:
                outcomes.write_csv(tmp_path / "late.csv")
                outcomes = tmp_path / "late.csv"
        return watch(reference, logs, outcomes=outcomes, **options)

    return run


def counts(result):
    return [(window.name, window.rows, window.labelled) for window in result.windows]


def test_a_retried_row_counts_once(run, logs):
    later = logs[::3].with_columns(pl.col("at") + timedelta(hours=9))
    result = run(pl.concat([logs, later]), key="id")
    assert (counts(result), result.alerts) == (counts(run(logs, key="id")), [])
    assert f"Left out as logged before: {len(later)} rows." in result.notes


DIRT = {
    "null times": ({"at": None}, "at"),
    "the epoch": ({"at": datetime(1970, 1, 1)}, "at"),
    "the far future": ({"at": datetime(2099, 1, 1)}, "at"),
    "infinite scores": ({"score": np.inf}, "score"),
    "infinite features": ({"basket": -np.inf}, "basket"),
    "conflicting keys": ({"id": pl.col("id") - 1}, "id"),
    "unknown labels": ({"actual": 7}, "actual"),
}


@pytest.mark.parametrize(("change", "subject"), DIRT.values(), ids=DIRT)
def test_dirt_alerts_only_when_there_is_enough(change, subject, run, logs):
    def spoilt(every):
        ((name, value),) = change.items()
        rows = logs.with_columns(pl.col("actual").cast(pl.Int8))
        return rows.with_columns(pl.when(ROW % every == 5).then(value).otherwise(name).alias(name))

    assert run(spoilt(400), key="id").alerts == []
    assert topics(run(spoilt(6), key="id")) == {("data-quality", subject)}


def test_times_that_break_for_good_are_heard(run, logs):
    assert not run(logs.with_columns(pl.when(ROW < 1000).then("at"))).passed


def test_outcomes_may_repeat_disagree_or_be_none_yet(run, logs):
    outcomes, unlabelled = logs.select("id", "actual"), logs.drop("actual")
    wrong = outcomes[:2].with_columns(~pl.col("actual"))
    result = run(unlabelled, pl.concat([outcomes, outcomes[10:90], wrong]), key="id")
    assert sum(window.labelled for window in result.windows) == len(logs) - 2
    assert result.alerts == []
    waiting = run(unlabelled, outcomes[:0], key="id")
    assert waiting.passed
    assert "cannot be measured" in waiting.verdict


def test_an_outcomes_file_of_no_bytes_has_no_labels(reference, logs, tmp_path):
    (tmp_path / "late.csv").touch()
    assert watch(reference, logs.drop("actual"), outcomes=tmp_path / "late.csv", key="id").passed


def test_outcomes_that_match_no_key(run, logs):
    outcomes = logs.select(pl.format("order-{}", "id").alias("id"), "actual")
    assert topics(run(logs.drop("actual"), outcomes, key="id")) == {("volume", "outcomes")}


SPELLINGS = {
    "seconds": pl.col("at").dt.epoch("s"),
    "fractions of seconds": pl.col("at").dt.epoch("us") / 1e6,
    "milliseconds": pl.col("at").dt.epoch("ms"),
    "microseconds": pl.col("at").dt.epoch("us"),
    "nanoseconds": pl.col("at").dt.epoch("ns"),
    "logging": pl.col("at").dt.strftime("%Y-%m-%d %H:%M:%S,%3f"),
}


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
def test_machines_times_are_times(spelling, run, logs):
    assert counts(run(logs.with_columns(spelling))) == counts(run(logs))


def test_an_unreadable_time_is_dirt(run, logs):
    text = pl.when(ROW > 0).then(pl.col("at").cast(pl.String)).otherwise(pl.lit("unknown"))
    assert run(logs.with_columns(at=text)).rows == len(logs) - 1


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_now_is_local_for_times_with_no_zone(zone, run, logs, monkeypatch):
    monkeypatch.setenv("TZ", "EAST-09")
    time.tzset()
    try:
        now = datetime.now(UTC if zone else None)
        ago = pl.duration(seconds=(pl.len() - ROW) * 10 + 7200)
        result = run(logs.with_columns(at=pl.lit(now) - ago), every="1h", until="now")
    finally:
        monkeypatch.undo()
        time.tzset()
    assert result.windows[-1].name == now.strftime("%Y-%m-%d %H:00")


def test_single_precision_changes_nothing(reference):
    rows = reference.with_columns(pl.col("score").round(1), rate=(CHANCE * 4).floor() / 10)
    narrow = rows.cast({pl.Float64: pl.Float32})
    for before, after in ((rows, narrow), (narrow, rows)):
        result = sw.monitor(before.drop("at"), after)
        assert result.alerts == []
        assert max(result.windows[0].drift.values()) < 1e-3


def with_lists(rows):
    """Three classes, whose scores are one column of lists."""
    score = pl.col("score")
    return rows.with_columns(
        actual=pl.when(CHANCE < 0.2).then(2).otherwise(pl.col("actual").cast(pl.Int64)),
        score=pl.concat_list(0.8 * (1 - score), 0.8 * score, pl.lit(0.2)),
    )


@pytest.mark.parametrize("lost", [0.2, 1.0])
@pytest.mark.parametrize("stored", [False, True])
def test_missing_lists_of_scores_count_towards_data_quality(
    reference, logs, lost, stored, tmp_path
):
    logs = with_lists(logs).with_columns(score=pl.when(lost * 10 <= ROW % 10).then("score"))
    if stored:
        logs.write_parquet(tmp_path / "logs.parquet")
        logs = tmp_path / "logs.parquet"
    result = watch(with_lists(reference), logs, key="id")
    assert topics(result) == {("data-quality", f"score[{place}]") for place in range(3)}


def test_lists_of_scores_for_other_classes_are_refused(reference, logs):
    logs = with_lists(logs).with_columns(pl.col("score").list.head(2))
    with pytest.raises(sw.InputError, match="2 scores in each row, but the reference has 3"):
        watch(with_lists(reference), logs)


def test_a_feature_of_lists_that_the_logs_lack_is_gone(reference, logs):
    result = watch(reference.with_columns(both=pl.concat_list("age", "basket")), logs)
    assert topics(result) == {("data-quality", "both[0]"), ("data-quality", "both[1]")}


def test_a_column_that_is_neither_numbers_nor_categories_is_left_out(reference, logs):
    reference, logs = (
        rows.to_pandas().assign(day=lambda rows: rows["at"].dt.date, tags=[["new"]] * len(rows))
        for rows in (reference, logs)
    )
    result = watch(reference, logs)
    assert "Left out as neither numbers nor categories: 'day', 'tags'." in result.notes
    with pytest.raises(sw.InputError, match="'tags'"):
        watch(reference, logs, features="tags")


@pytest.mark.parametrize("key", [None, "id"])
def test_logs_with_no_rows_are_said_to_have_none(reference, logs, key):
    with pytest.raises(sw.InputError, match="the logs have no rows; check"):
        watch(reference, logs.clear(), key=key)


def test_logs_with_no_rows_alert_when_they_are_said_to_be_complete(reference, logs, tmp_path):
    (tmp_path / "begun.csv").touch()
    logs.clear().write_csv(tmp_path / "header.csv")
    for empty in (logs.clear(), tmp_path / "begun.csv", tmp_path / "header.csv"):
        result = watch(reference, empty, until="now")
        assert (topics(result), result.passed, result.rows) == ({("volume", "rows")}, False, 0)
        assert "no rows at all" in result.verdict
    for suffix in (".prom", ".html", ".md", ".json"):
        result.save(tmp_path / f"result{suffix}")
    assert sw.load(tmp_path / "result.json").alerts == result.alerts


def test_files_of_no_bytes_are_passed_over(reference, logs, tmp_path):
    logs.drop("actual").write_csv(tmp_path / "logs-1.csv")
    (tmp_path / "logs-2.csv").touch()
    (tmp_path / "late-2.csv").touch()

    def result():
        return watch(reference, tmp_path / "logs-*", outcomes=tmp_path / "late-*", key="id")

    assert (result().rows, result().windows[0].labelled) == (len(logs), 0)
    logs.select("id", "actual").write_csv(tmp_path / "late-1.csv")
    assert counts(result()) == counts(watch(reference, logs))


def test_a_retried_row_of_the_reference_counts_once(reference, logs):
    reference = reference.with_row_index("id")
    result = watch(pl.concat([reference] * 4), logs, key="id")
    assert (result.reference_rows, result.alerts) == (len(reference), [])
    assert any(f"repeated key: {3 * len(reference):,} rows" in note for note in result.notes)


@pytest.mark.parametrize(("weight", "alerts"), [(None, True), (-1.0, True), (0.0, False)])
def test_unusable_weights_count_towards_data_quality(reference, logs, weight, alerts):
    logs = logs.with_columns(weight=pl.when(ROW % 10 > 0).then(1.0).otherwise(weight))
    result = watch(reference.with_columns(weight=1.0), logs, sample_weight="weight")
    assert topics(result) == ({("data-quality", "weight")} if alerts else set())


def test_rows_with_no_cluster_give_the_same_windows_in_batches(tmp_path):
    reference, logs = periods(days=5, reference_days=14)
    path = tmp_path / "logs.csv"
    logs.with_columns(user=pl.when(ROW % 5 > 0).then("user")).reverse().write_csv(path)
    whole, batches = (watch(reference, path, cluster="user", memory=m) for m in ("1GB", "90kB"))
    assert [each.metrics for each in batches.windows] == [each.metrics for each in whole.windows]


def test_older_outcomes_and_pending_rows_are_no_sign_of_mismatched_keys(reference, logs):
    own = logs.select(pl.col("id").cast(pl.Int64), "actual")
    older = own.with_columns(pl.col("id") + 10**6)
    late = pl.concat([older, own[: len(own) // 3]])
    assert watch(reference, logs.drop("actual"), outcomes=late, key="id").alerts == []
    (alert,) = watch(reference, logs.drop("actual"), outcomes=older, key="id").alerts
    assert f"None of the {len(older):,} outcomes match" in alert.message


def test_until_is_said_to_have_no_effect_on_windows_of_rows(reference, logs):
    def notes(every):
        return " ".join(watch(reference, logs, every=every, until="2025-02-01").notes)

    assert "has no effect" in notes(500)
    assert "has no effect" not in notes("1d")


def test_a_stray_future_time_does_not_make_live_logs_look_stopped(reference, logs):
    now = datetime.now()
    ago = pl.duration(minutes=(pl.len() - ROW) * 5)
    times = pl.when(ROW == 700).then(now + timedelta(days=200)).otherwise(pl.lit(now) - ago)
    result = watch(reference.drop("at"), logs.with_columns(at=times), until="now")
    assert (result.rows, result.passed) == (len(logs) - 1, True)
    assert len(result.windows) <= 7


def test_a_stray_future_time_is_dirt_but_forecasts_are_not(run, logs):
    now = datetime.now()
    age = now - logs["at"].max()
    recent = pl.col("at") + timedelta(weeks=age.days // 7)
    stray = pl.when(ROW == 700).then(now + timedelta(days=200)).otherwise(recent)
    result = run(logs.with_columns(at=stray), key="id")
    assert (result.rows, result.alerts) == (len(logs) - 1, [])
    assert "Left out for an unusable time or a conflicting key: 1 row." in result.notes
    assert run(logs.with_columns(at=pl.col("at") + age + timedelta(hours=54))).rows == len(logs)
