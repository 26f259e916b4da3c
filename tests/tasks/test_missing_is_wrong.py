"""With `missing="wrong"`, a missing or unusable predicted label is a mistake."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk

import scorewell as sw
from scorewell.columns import rows as sampling
from tests.engine.test_one_answer import assert_same

PETS = ["cat", "dog", "eel", "cat"]


@pytest.mark.parametrize(
    ("truth", "pred", "task", "accuracy"),
    [
        (["yes", "no", "yes", "no"], ["yes", "no", "I cannot say", None], "binary", 0.5),
        (["yes", "no", "yes", "no"], ["yes", "maybe", "yes", "maybe"], "binary", 0.5),
        (["yes", "no", "yes", "no"], ["eh", "um", "eh", "um"], "binary", 0),
        (["yes", "no", "yes", "no"], [None] * 4, "binary", 0),
        ([1, 0, 1, 0], [1, 0, np.nan, 0], "binary", 0.75),
        ([1, 0, 1, 0], [1, "unsure", None, 0.0], "binary", 0.5),
        ([10, 20, 30, 10], [np.nan] * 4, "multiclass", 0),
        (PETS, ["cat", "Dog ", None, "cat"], "multiclass", 0.5),
        (PETS, ["a", "b", "c", "d"], "multiclass", 0),
    ],
)
def test_the_classes_are_the_true_ones(truth, pred, task, accuracy):
    result = sw.evaluate(truth, pred, missing="wrong")
    assert (result.task, result["accuracy"].value) == (task, accuracy)
    assert (result.rows, result.dropped, set(result.classes)) == (4, 0, set(truth))


def test_a_missing_rating_counts_as_the_farthest():
    result = sw.evaluate([1, 2, 3, 4, 5], [1, 2, 3, 4, None], task="ordinal", missing="wrong")
    assert (result["accuracy"].value, result["mae"].value) == (0.8, 0.8)


def test_the_metrics_are_those_of_an_answer_that_is_no_class():
    pred = ["cat", None, "eel", "?"] * 10 + PETS * 10
    result = sw.evaluate(PETS * 20, pred, missing="wrong")
    filled = [label or "?" for label in pred]
    expected = sk.f1_score(PETS * 20, filled, labels=PETS[:3], average="macro")
    assert result["f1_macro"].value == pytest.approx(expected)
    (message,) = (each.message for each in result.findings if each.code == "invalid-predictions")
    assert "no usable answer in 10 rows (12%)" in message
    assert "In 10 rows (12%) the prediction is no true class: '?'" in message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_true": [1, None], "y_pred": [1, 0]}, "y_true has 1 missing value"),
        ({"y_pred": [1, 0], "sample_weight": [1, None]}, "sample_weight has 1 missing value"),
        ({"y_pred": [1, 0], "cluster": ["a", None]}, "cluster has 1 missing value"),
        ({"y_true": [1.5, 2], "y_pred": [1, None]}, "regression task.*missing='drop'"),
        ({"y_score": [0.2, 0.9]}, "is for predicted labels.*missing='drop'"),
        ({"y_score": [0.2, None]}, "y_score has 1 missing value.*missing='drop'"),
        ({"y_pred": [0.2, 0.9]}, "these look like scores"),
        ({"y_pred": [1, None], "y_score": [0.6, 0.9]}, "probability of the predicted label"),
    ],
)
def test_what_cannot_be_a_mistake_is_refused(arguments, message):
    with pytest.raises(sw.InputError, match=message):
        sw.evaluate(**{"y_true": [1, 0]} | arguments, missing="wrong")


def test_every_model_keeps_every_row_and_gates_need_no_allowance():
    truth = PETS * 100
    models = {"old": [None] * 40 + truth[40:], "new": truth[:-2] + [None] * 2}
    result = sw.compare(truth, models, missing="wrong", margin=0, require="accuracy>=0.98")
    assert (result.rows, result.winner, result.passed) == (400, "new", True)
    assert result.difference("new", "old").value == pytest.approx(38 / 400)


def test_batches_give_the_result_of_a_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", 300)
    frame = pl.DataFrame({"actual": PETS * 150, "predicted": [None] * 200 + ["cat", "?"] * 200})
    frame.write_csv(tmp_path / "rows.csv")
    batched = sw.evaluate(data=tmp_path / "rows.csv", missing="wrong", memory="40kB")
    assert_same(batched, sw.evaluate(data=frame, missing="wrong"))


def test_a_saved_profile_counts_the_unusable_answers_of_later_logs(tmp_path):
    reference = {"actual": PETS * 100, "predicted": PETS * 100}
    sw.profile(reference, missing="wrong", metrics=["accuracy"]).save(tmp_path / "usual.json")
    logs = reference | {"predicted": ["cat", None, "?", "cat"] * 100}
    (window,) = sw.monitor(tmp_path / "usual.json", logs, every=400).windows
    assert window.metrics["accuracy"].value == 0.5
    with pytest.raises(sw.InputError, match="made with another missing="):
        sw.monitor(sw.profile(reference), logs, missing="wrong")


def test_a_missing_grade_is_first_offered_as_a_mistake():
    with pytest.raises(sw.InputError, match=r"pass missing='wrong' to count .* missing='drop'"):
        sw.evaluate(grade=[1, 0, None, 1])
