"""Options that reach every verb: the caller's own metrics, and a file's separator."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import scorewell as sw

ROWS = 3000
RNG = np.random.default_rng(0)
AMOUNTS = RNG.normal(10, 2, ROWS)
ESTIMATES = AMOUNTS + RNG.normal(size=ROWS)
TRUTH = RNG.integers(2, size=ROWS)
GUESSES = np.where(RNG.random(ROWS) < 0.8, TRUTH, 1 - TRUTH)


def assert_interval_of_a_mean(estimate, per_row):
    """With this many rows, the jackknife's allowances add little to Student's interval."""
    low, high = stats.ttest_1samp(per_row, 0).confidence_interval()
    assert estimate.value == pytest.approx(per_row.mean())
    assert estimate.low < estimate.value < estimate.high
    assert estimate.high - estimate.low == pytest.approx(high - low, rel=0.02)


@pytest.mark.parametrize("name", ["profit", "accuracy", "recall", "roc_auc"])
def test_an_own_metric_of_labels_gets_its_own_interval(name):
    profit = sw.Metric(name, lambda cells: (5 * cells.tp - cells.fp) / sum(cells))
    per_row = np.where(TRUTH == 1, 5.0, -1.0) * GUESSES
    assert_interval_of_a_mean(sw.evaluate(TRUTH, GUESSES, metrics=[profit])[name], per_row)


@pytest.mark.parametrize("name", ["overshoot", "mae", "rmse", "max_error", "median_error"])
def test_an_own_loss_gets_its_own_interval(name):
    overshoot = sw.Metric.from_loss(name, lambda actual, predicted: predicted - actual + 10)
    result = sw.evaluate(AMOUNTS, ESTIMATES, metrics=[overshoot])
    assert_interval_of_a_mean(result[name], ESTIMATES - AMOUNTS + 10)


@pytest.mark.parametrize("name", ["upper_quartile", "median_error", "max_error"])
def test_an_own_quantile_gets_no_interval_and_so_meets_no_requirement(name):
    quartile = sw.Metric(name, lambda sizes: sizes.quantile(0.75), "sizes", better="lower")
    result = sw.evaluate(AMOUNTS, ESTIMATES, metrics=[quartile], require=f"{name}<=1")
    sizes = np.sort(np.abs(AMOUNTS - ESTIMATES))
    assert 1 < sizes[3 * ROWS // 4 - 1] <= result[name].value <= sizes[3 * ROWS // 4]
    assert (result[name].low, result[name].high) == (None, None)
    assert not result.passed


def test_a_borrowed_name_does_not_borrow_a_paired_test():
    def gap(name):
        misses = sw.Metric(name, lambda cells: cells.fn / sum(cells), better="lower")
        models = {"a": GUESSES, "b": np.roll(GUESSES, 1)}
        found = sw.compare(TRUTH, models, metric=misses, metrics=[misses]).difference("a", "b")
        return found.value, found.low, found.high, found.p_value

    assert gap("accuracy") == gap("misses")


@pytest.fixture
def carets(tmp_path):
    """A file whose separator is not among those that are found unasked."""
    frame = pl.DataFrame({"actual": TRUTH, "predicted": GUESSES, "old": 1 - GUESSES})
    frame.write_csv(tmp_path / "rows.txt", separator="^")
    return tmp_path / "rows.txt"


ACCURACY = np.mean(TRUTH == GUESSES)


@pytest.mark.parametrize("memory", ["1GB", "150kB"])
def test_each_verb_takes_a_separator(carets, memory):
    options = {"separator": "^", "memory": memory, "metrics": ["accuracy"]}
    assert sw.evaluate(data=carets, **options)["accuracy"].value == ACCURACY
    compared = sw.compare(y_pred=["old", "predicted"], data=carets, **options)
    assert compared.models["predicted"]["accuracy"].value == ACCURACY
    (window,) = sw.monitor(carets, carets, every=ROWS, **options).windows
    assert window.metrics["accuracy"].value == ACCURACY


def test_each_command_takes_a_separator(carets, cli):
    def answer(*arguments):
        status, out, _ = cli(*arguments, "--separator", "^", "--metric", "accuracy", "--json")
        assert status == 0
        return json.loads(out)

    assert answer("evaluate", carets)["metrics"]["accuracy"]["value"] == ACCURACY
    assert (
        answer("compare", carets, "--pred", "old", "--pred", "predicted")["winner"] == "predicted"
    )
    assert answer("monitor", carets, carets)["reference"]["accuracy"]["value"] == ACCURACY


@pytest.mark.parametrize("y_true", [None, "actual"])
def test_a_file_read_as_one_column_points_to_the_separator(carets, y_true):
    with pytest.raises(sw.InputError, match=r"no column .*single column.*separator="):
        sw.evaluate(y_true, data=carets)


def test_one_such_file_among_others_is_pointed_to(carets, cli):
    (carets.parent / "good.csv").write_text("actual,predicted\n0,1\n1,1\n")
    status, _, error = cli("evaluate", carets.parent)
    assert status == 2
    assert "rows.txt has no column 'actual'" in error
    assert "--separator" in error


@pytest.mark.parametrize("y_true", [None, "actual"])
@pytest.mark.parametrize("way", ["frame", "Parquet", "two columns"])
def test_other_tables_do_not_point_to_the_separator(way, y_true, tmp_path):
    frame = pl.DataFrame({"a": TRUTH})
    frame.write_parquet(tmp_path / "a.parquet")
    frame.with_columns(b=1).write_csv(tmp_path / "a.csv")
    tables = {"frame": frame, "Parquet": tmp_path / "a.parquet", "two columns": tmp_path / "a.csv"}
    with pytest.raises(sw.InputError, match="no column") as refusal:
        sw.evaluate(y_true, data=tables[way])
    assert "separator=" not in str(refusal.value)
