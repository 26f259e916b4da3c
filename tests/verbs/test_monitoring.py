import json

import numpy as np
import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score

import scorewell as sw
from benchmarks.alarms import caught, false_alarms, period
from scorewell.verbs.monitoring.run import Run


@pytest.fixture
def draw():
    rng = np.random.default_rng(0)
    return lambda rows, **change: period(rng, rows, columns=2, **change)


def kinds(result):
    return {(alert.window, alert.kind, alert.subject) for alert in result.alerts}


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_unchanged_data_is_quiet(task):
    assert false_alarms(200, 100, 20, task=task) <= 0.05


@pytest.mark.parametrize(
    ("kind", "change"),
    [("performance", {"auc": 0.76}), ("feature", {"shift": 0.5}), ("data-quality", {"gaps": 0.3})],
)
def test_changes_are_caught_at_once(kind, change):
    assert caught(kind, 10, **change) >= 0.9


def test_tiny_shifts_and_improvements_raise_nothing(draw):
    assert sw.monitor(draw(500_000), draw(500_000, shift=0.02)).alerts == []
    assert "performance" not in {
        alert.kind for alert in sw.monitor(draw(5000), draw(5000, auc=0.97)).alerts
    }


def test_slow_decay_accumulates_and_a_spike_does_not_echo(draw):
    slow = sw.monitor(draw(50_000), draw(200 * 40, auc=0.86), every=200)
    assert any(
        alert.kind == "performance" and "over the last" in alert.message for alert in slow.alerts
    )
    spike = sw.monitor(
        draw(5000), pl.concat([draw(2000), draw(500, shift=2), draw(5000)]), every=500
    )
    assert (kinds(spike), spike.passed) == ({(4, "feature", "x0")}, True)


def test_later_rows_change_no_finished_window(draw):
    reference, logs = (
        draw(3000),
        pl.concat([draw(3000), draw(4000, auc=0.8, shift=0.15), draw(90_000)]),
    )
    early, late = (sw.monitor(reference, part, every=1000) for part in (logs[:6500], logs))
    assert early.alerts == [alert for alert in late.alerts if alert.window < 6] != []
    assert early.windows[:6] == late.windows[:6]
    assert not early.windows[6].finished
    assert "unfinished" in str(early)


def test_a_continuing_change_is_one_incident(draw):
    result = sw.monitor(draw(5000), pl.concat([draw(2000), draw(10_000, shift=1)]), every=1000)
    assert (len(result.alerts), [(i.first, i.last, i.ongoing) for i in result.incidents]) == (
        10,
        [(2, 11, True)],
    )
    assert result.verdict.startswith("Inputs moved since row 2,000")
    assert "performance holds" in result.verdict


def test_the_estimate_follows_the_inputs_and_labels_check_it(draw):
    reference, harder = draw(20_000), draw(40_000).filter(pl.col("score").is_between(0.1, 0.7))
    result = sw.monitor(reference, harder.drop("actual"))
    truth = roc_auc_score(harder["actual"], harder["score"])
    assert result.windows[0].estimated["roc_auc"].value == pytest.approx(truth, abs=0.02)
    assert (0, "estimated-performance", "roc_auc") in kinds(result)
    assert sw.monitor(reference, harder).findings == []
    shuffled = draw(5000).with_columns(pl.col("actual").shuffle(0))
    assert [finding.code for finding in sw.monitor(reference, shuffled).findings] == [
        "concept-change"
    ]


def test_multiclass():
    rng = np.random.default_rng(0)

    def rows(lead):
        truth = rng.integers(0, 3, 2000)
        scores = softmax(rng.normal(size=(2000, 3)) + lead * np.eye(3)[truth], axis=1)
        return pl.DataFrame(scores, ["c", "a", "b"]).with_columns(
            label=np.array(["c", "a", "b"])[truth]
        )

    result = sw.monitor(rows(2), pl.concat([rows(2), rows(0.5)]), every=2000)
    assert {alert.window for alert in result.alerts} == {1}
    assert (1, "performance", "accuracy") in kinds(result)


def test_data_quality_across_files(draw, tmp_path):
    def write(name, **changes):
        frame = draw(1000).with_columns(zone=pl.Series(["a", "b"] * 500)).with_columns(**changes)
        frame.drop(["x1"] * (name == "log3")).write_csv(tmp_path / f"{name}.csv")

    for name, changes in {
        "ref": {},
        "log1": {"x0": 1.5},
        "log2": {"zone": pl.Series(["a", "b", "new", "b"] * 250)},
        "log3": {},
    }.items():
        write(name, **changes)
    result = sw.monitor(tmp_path / "ref.csv", tmp_path / "log*.csv", every=1000)
    faults = [alert.message for alert in result.alerts if alert.kind == "data-quality"]
    assert [text.split(",")[0] for text in faults] == [
        "x0 has turned constant.",
        "zone has new values",
        "x1 is gone: it is missing in every row.",
    ]


def test_times_zones_order_and_gaps(draw):
    times = [
        "2026-03-16T09:00:00+02:00",
        "2026-03-02 00:30:00+01:00",
        "2026-03-02T12:00:00Z",
        "2026-03-03",
    ]
    logs = draw(4).with_columns(at=pl.Series(times))
    result = sw.monitor(draw(100), logs, time="at", every="1w")
    assert [(w.name, w.rows, w.finished) for w in result.windows] == [
        ("2026-02-23", 1, True),
        ("2026-03-02", 2, True),
        ("2026-03-09", 0, True),
        ("2026-03-16", 1, False),
    ]
    assert (
        sw.monitor(draw(100), logs, time="at", every="1w", until="2026-03-23").windows[-1].finished
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y",
        "%B %d, %Y",
        "%m/%d/%Y %I:%M %p",
    ],
)
def test_common_date_spellings(spelling, draw):
    days = pl.date_range(pl.date(2026, 1, 1), pl.date(2026, 3, 31), eager=True).cast(pl.Datetime)
    result = sw.monitor(
        draw(100), draw(90).with_columns(day=days.dt.strftime(spelling)), time="day", every="1mo"
    )
    assert [(w.rows, w.finished) for w in result.windows] == [(31, True), (28, True), (31, True)]


def test_ambiguous_dates_are_refused(draw):
    logs = draw(2).with_columns(day=pl.Series(["03/04/2026", "04/04/2026"]))
    with pytest.raises(sw.InputError, match="date_order='dmy'"):
        sw.monitor(draw(100), logs, time="day")
    assert len(sw.monitor(draw(100), logs, time="day", every="1mo", date_order="mdy").windows) == 2


def test_late_labels_from_the_command_line(draw, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logs = pl.concat([draw(1000), draw(2000, auc=0.6)]).with_row_index("id")
    draw(3000).write_csv("ref.csv")
    logs.drop("actual").write_csv("logs.csv")
    logs[:1800].select("id", "actual").reverse().write_csv("late.csv")
    command = [
        "monitor",
        "ref.csv",
        "logs.csv",
        "--every",
        1000,
        "--outcomes",
        "late.csv",
        "--key",
        "id",
    ]
    status, out, _ = cli(*command, "--json", "-o", "m.prom", "-o", "m.html", "-o", "m.json")
    found = json.loads(out)
    assert (status, [w["labelled"] for w in found["windows"]]) == (1, [1000, 800, 0])
    assert found["windows"][0]["metrics"]["roc_auc"]["value"] == pytest.approx(
        roc_auc_score(logs["actual"][:1000], logs["score"][:1000])
    )
    assert found["verdict"].startswith("Performance fell since row 1,000")
    assert sw.load("m.json").to_dict() == found
    families = {
        f.name: f.samples for f in text_string_to_metric_families((tmp_path / "m.prom").read_text())
    }
    assert {"model": "m", "kind": "performance", "subject": "roc_auc", "segment": ""} in [
        sample.labels for sample in families["scorewell_alert"]
    ]


def test_census(reference):
    census = pl.read_parquet(reference / "drift/census_employment_ma.parquet")
    before, after = census.filter(pl.col("year") == 2015), census.filter(pl.col("year") > 2015)
    by_year = sw.monitor(before, after, y_true="employed", time="year", every="1y")
    assert [window.finished for window in by_year.windows] == [True] * 3
    assert "performance" not in {alert.kind for alert in by_year.alerts}
    chunks = sw.monitor(before, after, y_true="employed", every=5000)
    assert {w for w, kind, name in kinds(chunks) if (kind, name) == ("performance", "roc_auc")} == {
        27,
        28,
    }
    errors = [
        abs(w.estimated["roc_auc"].value - w.metrics["roc_auc"].value) for w in chunks.windows
    ]
    assert np.mean(errors) < 0.01


def test_bike_rentals_decay(reference):
    hours = pl.read_csv(reference / "drift/bike_sharing_hour.csv", infer_schema_length=None)
    columns, trained = (
        ["hr", "workingday", "temp", "hum", "mnth"],
        (pl.col("yr") == 0) & (pl.col("instant") % 5 > 0),
    )
    model = HistGradientBoostingRegressor().fit(
        hours.filter(trained)[columns], hours.filter(trained)["cnt"]
    )
    hours = hours.with_columns(predicted=model.predict(hours[columns])).filter(~trained)
    result = sw.monitor(
        *hours.partition_by("yr"), y_true="cnt", features=columns, time="dteday", every="1mo"
    )
    assert result.verdict.startswith("Performance fell")


def test_performance_is_not_said_to_hold_without_the_evidence(draw):
    for reference, logs in (
        (draw(2000), draw(30, auc=0.7)),
        (draw(2000), draw(500).with_columns(actual=False)),
    ):
        assert "performance holds" not in sw.monitor(reference, logs).verdict.replace(
            "whether performance", ""
        )


def test_files_may_spell_truths_differently(draw, tmp_path):
    rows = draw(500).with_columns(predicted=pl.col("score") > 0.5)
    rows.cast({pl.Boolean: pl.Int8}).write_csv(old := tmp_path / "old.csv")
    (new := tmp_path / "new.csv").write_text(
        rows.write_csv().replace("true", "yes").replace("false", "no")
    )
    result = sw.monitor(old, new)
    assert (result.alerts, result.windows[0].metrics["roc_auc"].value) == (
        [],
        result.reference["roc_auc"].value,
    )
    assert sw.compare(data={"old": old, "new": new}).difference("old", "new").value == 0


def test_an_unknown_predicted_class_is_an_alert():
    rows = {"label": list("abc") * 200, "prediction": list("abc") * 200}
    result = sw.monitor(rows, rows | {"prediction": ["a", "b", "new"] * 200})
    assert (0, "data-quality", "prediction") in kinds(result)


@pytest.mark.parametrize(
    "cutting", [{"every": 700}, {"every": 700, "time": "at"}, {"every": "1w", "time": "at"}]
)
def test_logs_larger_than_memory_give_the_same_result(cutting, draw, tmp_path, monkeypatch):
    logs = pl.concat([draw(3000), draw(3000, auc=0.7, shift=1)]).with_row_index("id")
    days = np.datetime64("2026-01-01") + np.arange(6000) // 100 + 20 * (np.arange(6000) > 4000)
    logs = logs.with_columns(at=days).sample(fraction=1, shuffle="time" in cutting, seed=0)
    for number, part in enumerate(logs.drop("actual").iter_slices(900)):
        part.drop(["x1"] * (number == 3)).write_parquet(tmp_path / f"log{number}.parquet")
    logs.filter(pl.col("id") < 5000).select("id", "actual").write_csv(tmp_path / "late.csv")
    given = {"outcomes": tmp_path / "late.csv", "key": "id", **cutting}
    reference, sizes, add = draw(2000), [], Run.add
    monkeypatch.setattr(Run, "add", lambda *args: (sizes.append(args[2].edges[-1]), add(*args)))
    found, expected = (
        sw.monitor(reference, tmp_path / "log*", memory=size, **given) for size in ("400kB", "1GB")
    )
    assert max(sizes[:-1]) < 2000 < sizes[-1]
    assert found.to_dict() == expected.to_dict()
    assert not found.passed


def test_a_few_labels_do_not_end_a_fall(draw):
    logs = draw(2000, auc=0.7).with_columns(
        actual=pl.when(pl.int_range(2000) < 1030).then("actual")
    )
    result = sw.monitor(draw(5000), logs, every=1000)
    assert result.verdict.startswith("Performance fell since row 0")
