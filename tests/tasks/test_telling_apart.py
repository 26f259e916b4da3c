"""Inputs that lie on the border between two tasks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_squared_error

import scorewell as sw

ROWS = 300
rng = np.random.default_rng(3)
AMOUNTS = rng.normal(50, 10, (ROWS, 2))
GUESSES = AMOUNTS + rng.normal(0, 3, (ROWS, 2))
LABELS = rng.integers(0, 2, ROWS)
SCORES = 1 / (1 + np.exp(-rng.normal(2 * LABELS - 1)))
MARKS = (SCORES > 0.5) == LABELS


@pytest.mark.parametrize("task", [None, "ordinal"])
def test_ranges_cut_by_pandas_are_classes(task):
    truth, pred = (pd.cut(each[:, 0], [0, 45, 55, 200]) for each in (AMOUNTS, GUESSES))
    result = sw.evaluate(truth, pred, task=task)
    assert result["accuracy"].value == pytest.approx(np.mean(truth == pred))


def test_a_scale_from_minus_100_to_100_has_no_padding():
    assert sw.evaluate([-100, 0, 100] * 9, [-100, 0, 0] * 9).rows == 27


def test_counts_predicted_by_fractions_are_several_amounts():
    assert sw.evaluate(AMOUNTS.round().astype(int), GUESSES).task == "multioutput"


def test_a_metric_of_amounts_settles_matrices_of_whole_numbers():
    truth, pred = AMOUNTS.round(), GUESSES.round()
    found = sw.evaluate(truth, pred, metrics=["mse"])["mse"].value
    assert found == pytest.approx(mean_squared_error(truth, pred))


def test_a_matrix_for_regression_is_pointed_to_its_task():
    with pytest.raises(sw.InputError, match="task='multioutput'"):
        sw.evaluate(AMOUNTS, GUESSES, task="regression")


def test_perfect_amounts_beat_the_baseline():
    codes = [finding.code for finding in sw.evaluate(AMOUNTS, AMOUNTS).findings]
    assert codes == ["suspiciously-perfect"]


def test_predicted_lists_make_single_true_labels_sets():
    result = sw.evaluate([["a"], ["b"]] * 9, [["b", "a"], ["b"]] * 9)
    assert result["precision_micro"].value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("truth", "pred", "task"),
    [
        ([[1, 2, 0], [0, 1]], [[2, 1, 0], [0, 1]], "multiclass"),
        ([["O", "B", "O"], ["O", "O"]], [["B", "O", "O"], ["O", "O"]], None),
        ([["O", "B", "O"], ["O", "O", "B"]], [["B", "O", "O"], ["O", "O", "B"]], None),
    ],
)
def test_a_taggers_lists_are_not_scored_as_sets(truth, pred, task):
    with pytest.raises(sw.InputError, match="sequences of classes"):
        sw.evaluate(truth * 9, pred * 9, task=task)
    assert sw.evaluate(truth * 9, pred * 9, task="multilabel")["accuracy"].value == 1


def test_logits_in_place_of_predictions_are_pointed_to_scores():
    with pytest.raises(sw.InputError, match="pass the logits as y_score"):
        sw.evaluate(np.ones((8, 4), int), np.ones((8, 4, 3)), logits=True, ignore=-100)


@pytest.mark.parametrize(
    ("columns", "task"),
    [
        ({"response": LABELS, "pred": SCORES > 0.5}, "binary"),
        ({"response": LABELS, "score": SCORES}, "binary"),
        ({"response": AMOUNTS[:, 0], "fitted": GUESSES[:, 0]}, "regression"),
        ({"response": [f"It is {i}" for i in range(ROWS)], "confidence": SCORES}, "graded"),
    ],
)
def test_a_predicted_response_is_the_truth_even_beside_marks(columns, task):
    assert sw.evaluate(data=columns | {"correct": MARKS}).task == task


def test_a_feature_called_passed_is_no_grade_beside_probabilities():
    logs = {"score": SCORES, "passed": LABELS}
    assert "performance holds" not in sw.monitor(logs, logs).verdict
    with pytest.raises(sw.InputError, match="grade='passed'"):
        sw.evaluate(data=logs)


@pytest.mark.parametrize("labels", [None, ["low", "mid", "high"]])
def test_ratings_that_trail_in_mae_get_a_verdict(labels):
    truth, pred = rng.choice(3, ROWS, p=[0.85, 0.1, 0.05]), rng.choice(3, ROWS)
    if labels:
        truth, pred = np.array(labels)[truth], np.array(labels)[pred]
    result = sw.evaluate(truth, pred, task="ordinal", labels=labels, metrics=["mae"])
    assert "no better than the baseline" in result.verdict


def test_a_gate_in_percent_is_refused_for_marks_but_a_judges_scale_may_be_wider():
    with pytest.raises(sw.InputError, match="runs from 0 to 1"):
        sw.evaluate(grade=MARKS, require="mean_grade>=80")
    assert not sw.evaluate(grade=[2, 4] * 20, require="mean_grade>=7").passed


def test_answers_that_are_all_wrong_are_not_recommended():
    assert "use it" not in sw.evaluate(grade=[0] * 500).verdict


@pytest.mark.parametrize("seed", [0, 1])
def test_a_weak_slice_is_found_whichever_seed_drew_its_feature(seed):
    feature = np.random.default_rng(seed).random(2000)
    marks = np.random.default_rng(9).random(2000) < np.where(feature > 0.7, 0.4, 0.9)
    assert sw.evaluate(grade=marks, features={"length": feature}).weak_slices


def test_columns_found_unasked_count_towards_memory(tmp_path, monkeypatch):
    from scorewell.engine import large

    levels = {f"q{level / 20:g}": GUESSES[:, 0] + level for level in range(1, 20)}
    pd.DataFrame({"actual": AMOUNTS[:, 0]} | levels).to_parquet(path := tmp_path / "a.parquet")
    calls, read = [], large.read_in_batches
    monkeypatch.setattr(large, "read_in_batches", lambda *args: calls.append(1) or read(*args))
    assert sw.evaluate(data=path, memory=3 * 8 * ROWS * len(levels)).task == "quantile"
    assert calls


def test_targets_are_paired_past_the_name_of_a_model():
    names = ["price", "days", "forest_price", "forest_days"]
    rows = dict(zip(names, [*AMOUNTS.T, *GUESSES.T], strict=True))
    result = sw.evaluate(["price", "days"], ["forest_days", "forest_price"], data=rows)
    assert result["r2"].value == pytest.approx(sw.evaluate(AMOUNTS, GUESSES)["r2"].value)


def test_a_models_name_in_a_list_stands_for_its_quantiles():
    rows = {"y": AMOUNTS[:, 0], "ets_p10": GUESSES[:, 0] - 4, "ets_p90": GUESSES[:, 0] + 4}
    assert "coverage_80" in sw.evaluate("y", ["ets"], data=rows, task="quantile")
