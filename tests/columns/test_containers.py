from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import scorewell as sw
from tests.problems import TASKS, problem, values

TRUTH, PRED = ["b", "a", "c", "a", "b"], ["b", "c", "c", "a", "a"]
TEXT = [
    tuple,
    np.array,
    lambda x: np.array(x, object),
    lambda x: np.array(x)[:, None],
    pd.Series,
    lambda x: pd.Series(x, dtype=object),
    lambda x: pd.Categorical(x, ["unused", "c", "b", "a"]),
    pl.Series,
    lambda x: pl.Series(x, dtype=pl.Categorical),
    lambda x: pl.Series(x, dtype=pl.Enum(["c", "unused", "a", "b"])),
    pa.array,
    lambda x: pa.chunked_array(
        [pa.array(x[:2]).dictionary_encode(), pa.array(x[2:]).dictionary_encode()]
    ),
]
NUMBERS = [
    list,
    pd.Series,
    lambda x: pd.Series(x).convert_dtypes(),
    lambda x: pd.Series(x).convert_dtypes(dtype_backend="pyarrow"),
    pl.Series,
    pa.array,
    lambda x: np.array(x, object),
    lambda x: np.array(x, ">f8"),
    lambda x: np.repeat(np.array(x), 2)[::2],
]


@pytest.mark.parametrize("wrap", TEXT)
def test_text_in_any_container(wrap):
    result = sw.evaluate(wrap(TRUTH), wrap(PRED))
    assert result.confusion.matrix == [[1, 0, 1], [1, 1, 0], [0, 0, 1]]
    with pytest.raises(sw.InputError, match=r"y_pred has 1 missing value \(at row 4\)"):
        sw.evaluate(wrap(TRUTH), wrap([*PRED[:4], None]))


@pytest.mark.parametrize("wrap", NUMBERS)
def test_numbers_in_any_container(wrap):
    assert sw.evaluate(wrap([0, 1, 1]), y_score=wrap([0.2, 0.1, 0.7]))["roc_auc"].value == 0.5
    with pytest.raises(sw.InputError, match=r"y_true has 1 missing value \(at row 1\)"):
        sw.evaluate(wrap([0, None, 1]), y_score=wrap([0.2, 0.1, 0.7]))


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_columns_of_any_frame(frame):
    data = frame({"label": ["x", "y", "y"], "prob_y": [0.2, 0.1, 0.7], "other": [1, 2, 3]})
    found, named = sw.evaluate(data=data), sw.evaluate("label", y_score="prob_y", data=data)
    assert found["roc_auc"].value == named["roc_auc"].value == 0.5
    assert found.positive == "y"
    assert "'prob_y'" in found.notes[0]


def test_score_columns_are_matched_to_classes_by_name():
    scores = pd.DataFrame({"p_c": [0.1, 0.8], "p_b": [0.1, 0.1], "p_a": [0.8, 0.1]})
    result = sw.evaluate(["a", "c"], y_score=scores)
    assert (result["accuracy"].value, list(result.classes)) == (1, ["c", "b", "a"])


@pytest.mark.parametrize(("positive", "recall"), [("a", 1), ("b", 0.5)])
def test_two_columns_of_probabilities(positive, recall):
    score = [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]]
    result = sw.evaluate(["a", "b", "b"], y_score=score, positive=positive)
    assert (result["roc_auc"].value, result["recall"].value) == (1, recall)


def test_a_float32_score_at_the_threshold_is_positive():
    assert sw.evaluate([1, 0], y_score=np.float32([0.7, 0.1]), threshold=0.7)["recall"].value == 1


@pytest.mark.parametrize("task", TASKS)
def test_the_task_is_inferred_and_the_input_untouched(task):
    arguments = problem(task, 50, 0, weighted=True)
    del arguments["task"]
    for array in arguments.values():
        array.flags.writeable = False
    assert sw.evaluate(**arguments).task == task


def test_dropped_rows_are_counted():
    result = sw.evaluate([1.5, None, 3, 4], [1, 2, np.nan, 5], missing="drop")
    assert (result.rows, result.dropped) == (2, 2)
    assert values(result) == values(sw.evaluate([1.5, 4], [1, 5]))
    assert "Dropped 2 rows" in str(result)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"y_pred": [0, 1]}, "3 rows but y_pred has 2"),
        ({}, "no predictions"),
        ({"y_pred": ["0", "1", "1"]}, "text in both"),
        ({"y_pred": [0, "a", 1]}, "mixes kinds"),
        ({"y_pred": [0, 0, 7]}, "row 2: 7 is not one of"),
        ({"y_pred": "guess"}, "data="),
        ({"y_pred": [[0.2, 0.8]] * 3}, "y_score"),
        ({"y_pred": [0, 1, 1], "positive": 2}, "not one of the classes"),
        ({"y_pred": [0, 1, 1], "threshold": 0.5}, "needs scores"),
        ({"y_pred": [0, 1, 1], "sample_weight": [0, 0, 0]}, "zero in every row"),
        ({"y_pred": [0, 1, 1], "task": "ranking"}, "must be one of"),
        ({"y_score": [0.1, np.inf, 1]}, r"infinite value \(at row 1\)"),
        ({"y_score": ["0.1", "high", "1"]}, "row 1: 'high'"),
        ({"y_score": np.eye(3), "labels": [0, 1]}, "3 columns of scores but 2 classes"),
        ({"y_pred": [0, None, -2], "missing": "drop", "labels": [0, 1]}, "row 2"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.evaluate([0, 1, 1], **arguments)


def test_doubtful_tasks_and_labels_are_refused():
    with pytest.raises(sw.InputError, match="amounts or classes"):
        sw.evaluate(np.arange(100), np.arange(100)[::-1])
    with pytest.raises(sw.InputError, match="only by case or spaces"):
        sw.evaluate(["cat", "dog", "Dog"], ["cat", "dog", "dog"])
    ids = np.arange(100_000).astype(str)
    with pytest.raises(sw.InputError, match="not an id"):
        sw.evaluate(ids, ids)


@pytest.mark.parametrize(
    "wrap", [list, pl.Series, pa.array, lambda x: pd.Series(x, dtype="boolean")]
)
def test_booleans_with_gaps_stay_booleans(wrap):
    flags = wrap([True, False, None, True])
    result = sw.evaluate(flags, [True, False, True, False], by=flags, missing="drop")
    assert result.positive is True
    assert [str(each.value) for each in result.slices] == ["False", "True"]


def test_an_integer_beyond_any_float_is_an_id_but_not_a_score():
    huge = [10**400, 1, 10**400, 1]
    assert len(sw.evaluate([0, 0, 1, 1], [0, 1, 1, 1], by=huge).slices) == 2
    with pytest.raises(sw.InputError, match="y_score has 2 non-numeric values"):
        sw.evaluate([0, 0, 1, 1], y_score=huge)


def test_an_infinite_decimal_is_not_taken_for_a_gap():
    with pytest.raises(sw.InputError, match="y_pred has 1 infinite value"):
        sw.evaluate([1.5, 2.5], [Decimal(1), Decimal("Infinity")], missing="drop")
