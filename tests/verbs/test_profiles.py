"""A saved reference."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

import scorewell as sw
from benchmarks.alarms import TRAFFIC
from tests.verbs.test_normal import SCORE, periods, topics

COLUMNS = {"time": "at", "cluster": "user", "by": "channel"}
TASKS = {
    "binary": {},
    "multiclass": {"actual": pl.col("items") % 3, "score": pl.col("items") % 3 * (SCORE < 0.8)},
    "regression": {"actual": pl.col("basket").log() + SCORE, "score": pl.col("basket").log()},
}


def broken(logs):
    return logs.with_columns(SCORE.shuffle(0), pl.col("age") + 3)


@pytest.mark.parametrize("task", TASKS)
def test_a_profile_gives_the_result_of_its_reference(task, tmp_path):
    named = COLUMNS if task == "binary" else COLUMNS | {"y_pred": "score"}
    reference, logs = (rows.with_columns(**TASKS[task]) for rows in periods(**TRAFFIC["all three"]))
    expected = sw.monitor(reference, broken(logs), every="1d", **named).to_dict()
    assert {"performance", "feature"} <= {alert["kind"] for alert in expected["alerts"]}
    (profile := sw.profile(reference, **named)).save(path := tmp_path / "ref.json")
    for given in (profile, path, sw.load(path)):
        assert sw.monitor(given, broken(logs), every="1d").to_dict() | {"sources": []} == expected


def test_a_profile_of_100_columns_is_small_and_holds_no_private_values(tmp_path):
    rng = np.random.default_rng(0)
    reference, _ = periods(reference_days=120, cycle=0.5)
    cycle = reference.select(pl.col("at").dt.hour() / 12 + (pl.col("at").dt.weekday() > 5))["at"]
    noises = rng.normal(cycle.to_numpy(), size=(100, len(reference)))
    columns = {f"x{i}": noise for i, noise in enumerate(noises[:50])}
    for i, noise in enumerate(noises[50:]):
        columns[f"mail{i}"] = pl.Series((noise * 100).astype(int)).cast(pl.String) + "@example.org"
    sw.profile(reference.with_columns(**columns), time="at").save(path := tmp_path / "ref.json")
    assert path.stat().st_size < 2_000_000
    assert "example.org" not in path.read_text()


def test_values_are_shown_only_if_few_or_named():
    def rows(values):
        return {"mail": np.resize([f"user{value}@example.org" for value in values], 3000)}

    many = rows(range(40)), rows([*range(40), *[3] * 30])
    assert sw.monitor(*many).alerts
    assert "example.org" not in sw.monitor(*many).to_json()
    assert "user3@example.org" in sw.monitor(*many, features="mail").alerts[0].message
    assert (
        "user3@example.org"
        in sw.monitor(rows(range(20)), rows([*range(20), *[3] * 30])).alerts[0].message
    )


def test_a_profile_refuses_what_it_was_not_made_for(tmp_path):
    reference, logs = periods(days=2)
    own = sw.Metric("misses", lambda cells: cells.fn / sum(cells), better="lower")
    sw.profile(reference, metrics=[own]).save(path := tmp_path / "ref.json")
    assert list(sw.monitor(path, logs, metrics=[own]).reference) == ["misses"]
    refusals = {"your own 'misses'": {}, "no 'f1'": {"metrics": "f1"}, "by=": {"by": "channel"}}
    for message, options in refusals.items():
        with pytest.raises(sw.InputError, match=message):
            sw.monitor(path, logs, **options)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(sw.InputError, match="damaged"):
        sw.monitor(path, logs)


def test_the_released_format_opens():
    profile = Path(__file__).parents[1] / "formats" / "1_profile.json"
    _, logs = periods(days=3, reference_days=21, cycle=0.5)
    assert sw.monitor(profile, logs, every="1d").alerts == []
    assert ("feature", "age") in topics(sw.monitor(profile, broken(logs), every="1d"))


def test_the_command_line(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reference, logs = periods(days=3)
    reference.write_csv("ref.csv")
    logs.with_columns(pl.col("age") + 1).write_csv("logs.csv")
    assert cli("profile", "ref.csv", "--time", "at", "--by", "channel", "-o", "ref.json")[0] == 0
    command = ["monitor", "ref.json", "logs.csv", "--every", "1d"]
    assert cli(*command, "-o", "churn.prom")[0] == 1
    assert cli(*command, "--tolerance", "age=0.9", "--name", "fraud", "-o", "other.prom")[0] == 0
    assert cli(*command, "--fail-on", "performance", "--fail-on", "volume")[0] == 0
    assert cli(*command, "-o", "ref.json")[0] == 2
    for file, model in (("churn.prom", "churn"), ("other.prom", "fraud")):
        families = text_string_to_metric_families(Path(file).read_text())
        assert {sample.labels["model"] for each in families for sample in each.samples} == {model}


@pytest.mark.parametrize(
    ("name", "same", "other"),
    [("positive", 1, 0), ("labels", [0, 1], [0, 1, 2]), ("task", "binary", "regression")],
)
def test_an_option_that_the_profile_settled_otherwise_is_refused(name, same, other):
    rows = {"actual": [0, 0, 1, 1] * 50, "score": [0.1, 0.6, 0.4, 0.9] * 50}
    profile = sw.profile(rows, **{name: same})
    assert sw.monitor(profile, rows, **{name: same}).passed
    with pytest.raises(sw.InputError, match=f"made with another {name}"):
        sw.monitor(profile, rows, **{name: other})


def test_a_profile_keeps_its_confidence():
    reference, logs = periods(days=2)
    profile = sw.profile(reference, confidence=0.8)
    assert sw.monitor(profile, logs) == sw.monitor(reference, logs, confidence=0.8)
    with pytest.raises(sw.InputError, match="confidence="):
        sw.monitor(profile, logs, confidence=0.9)
