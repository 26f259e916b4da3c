"""Finding the rows' times unasked."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import scorewell as sw

DAYS = pd.date_range("2023-01-01", periods=300)


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    actual = rng.normal(size=300).cumsum()
    return pd.DataFrame({"actual": actual, "predicted": actual + rng.normal(size=300)})


def figures(result):
    return [part for each in result.metrics.values() for part in (each.low, each.baseline)]


def assert_in_time(result, rows, name):
    expected = sw.evaluate(rows["actual"].to_numpy(), rows["predicted"].to_numpy(), time=DAYS)
    assert figures(result) == pytest.approx(figures(expected))
    assert f"time= {name!r}" in result.notes[0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("date", DAYS),
        ("Date", DAYS.strftime("%d/%m/%Y")),
        ("ds", DAYS.strftime("%b %d, %Y")),
        ("date", DAYS.date),
        ("timestamp", DAYS.strftime("%Y-%m-%dT%H:%M:%SZ")),
        ("timestamp", 1_700_000_000 + 86_400 * np.arange(300)),
        ("time", np.arange(300)),
    ],
)
@pytest.mark.parametrize("route", ["frame", "file", "batches"])
def test_an_obvious_column_is_the_time(name, values, route, rows, tmp_path):
    data = rows.assign(**{name: values})
    if route != "frame":
        data.to_csv(tmp_path / "rows.csv", index=False)
        data = tmp_path / "rows.csv"
    assert_in_time(
        sw.evaluate(data=data, memory=20_000 if route == "batches" else "1GB"), rows, name
    )


@pytest.mark.parametrize(
    "index", [DAYS, DAYS.to_period(), pd.MultiIndex.from_product([["a"], DAYS])]
)
def test_an_index_of_times_is_the_time(index, rows):
    dated = rows.set_axis(index)
    assert_in_time(sw.evaluate(data=dated), rows, "(index)")
    assert_in_time(sw.evaluate(dated["actual"], dated["predicted"]), rows, "(index)")
    evaluator = sw.Evaluator()
    for part in (dated[:100], dated[100:]):
        evaluator.update(part["actual"], part["predicted"])
    assert_in_time(evaluator.result(), rows, "(index)")


def test_the_index_of_a_dask_frame_is_the_time(rows):
    data = dd.from_pandas(rows.set_axis(DAYS), npartitions=3)
    assert_in_time(sw.evaluate(data=data), rows, "(index)")


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).exponential(3, 300),
        np.sort(np.random.default_rng(0).integers(1, 3000, 300)),
        ["Lunch", "Dinner"] * 150,
        ["12:30", "18:05"] * 150,
        None,
    ],
    ids=["durations", "sorted days survived", "words", "times of day", "empty"],
)
def test_other_things_called_time_are_left_alone(values, rows):
    assert sw.evaluate(data=rows.assign(time=values)) == sw.evaluate(data=rows)


@pytest.mark.parametrize("memory", ["1GB", 20_000])
def test_a_found_column_that_cannot_be_read_does_not_stop_the_work(memory, rows, tmp_path):
    dates = [*DAYS.strftime("%Y-%m-%d")[:-1], "soon"]
    rows.assign(date=dates).to_csv(tmp_path / "rows.csv", index=False)
    result = sw.evaluate(data=tmp_path / "rows.csv", memory=memory)
    assert figures(result) == pytest.approx(figures(sw.evaluate(data=rows)))
    assert any("were not used" in note and "'soon'" in note for note in result.notes)


@pytest.mark.parametrize("dates", [DAYS, DAYS.strftime("%Y%m%d").astype(float)])
def test_rows_with_no_date_still_count(dates, rows):
    result = sw.evaluate(data=rows.assign(date=dates.where(np.arange(300) % 100 != 50)))
    dated = rows[np.arange(300) % 100 != 50]
    assert result.rows == 300
    assert "horizon of 1 day" in " ".join(result.notes)
    assert result["mae"].baseline == pytest.approx(dated["actual"].diff().abs().mean())


def test_a_date_may_also_be_a_group_or_a_cluster(rows, tmp_path):
    path = tmp_path / "rows.csv"
    rows.assign(date=DAYS[:10].repeat(30)).to_csv(path, index=False)
    grouped = sw.evaluate(data=path, by="date")
    assert grouped.slices[0].value == "2023-01-01"
    assert grouped["mae"].method.endswith("in time")
    assert all(each["mae"].low is not None for each in grouped.slices)
    for memory in ("1GB", 20_000):
        clustered = sw.evaluate(data=path, cluster="date", memory=memory)
        assert clustered["mae"].method.endswith("of clusters in time")
        assert clustered["mae"].baseline == pytest.approx(grouped["mae"].baseline)


def test_series_are_found_beside_a_time(rows):
    data = rows.assign(ds=np.tile(DAYS[:100], 3), unique_id=np.repeat(["a", "b", "c"], 100))
    result = sw.evaluate(data=data)
    assert "series= 'unique_id'" in result.notes[0]
    assert "of each series" in result.verdict


def test_separate_tables_share_the_time_of_either(rows):
    tables = {"old": rows.assign(predicted=rows["predicted"] + 1), "new": rows.assign(date=DAYS)}
    assert sw.compare(data=tables).difference("old", "new").method.endswith("in time")


@pytest.mark.parametrize("memory", ["1GB", 20_000])
@pytest.mark.parametrize("names", [[None, "a", "b"], [None, 1, 2]])
@pytest.mark.parametrize("persists", [True, False])
def test_rows_with_no_series_still_count(persists, names, memory, rows, tmp_path):
    data = rows.assign(ds=np.tile(DAYS[:100], 3), unique_id=pd.Series(names).repeat(100).array)
    if not persists:
        data["actual"] = np.random.default_rng(0).normal(np.repeat([0, 10, 20], 100))
    data.to_csv(tmp_path / "rows.csv", index=False)
    result = sw.evaluate(data=tmp_path / "rows.csv", memory=memory)
    by_series = data.groupby("unique_id")["actual"]
    naive = by_series.shift() if persists else by_series.transform("mean")
    assert result.rows == 300
    assert "horizon of 1 day" in " ".join(result.notes)
    assert result["mse"].baseline == pytest.approx(((data["actual"] - naive) ** 2).mean())


def test_cross_validation_takes_no_time_as_evaluate_does(rows):
    given = Ridge(), rows[["predicted"]], rows["actual"]
    assert figures(sw.cross_validate(*given, time=False)) == figures(sw.cross_validate(*given))
