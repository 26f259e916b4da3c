"""What columns of scores mean: which class each is for, and whether it is a probability."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics as reference

import scorewell as sw

ROWS = 400


def chances(classes, seed=0):
    """True codes, and a column of probabilities for each class."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(classes, size=ROWS)
    return codes, softmax(rng.normal(size=(ROWS, classes)) + 1.5 * np.eye(classes)[codes], axis=1)


def area(codes, scores):
    if scores.shape[1] == 2:
        return pytest.approx(reference.roc_auc_score(codes, scores[:, 1]))
    return pytest.approx(reference.roc_auc_score(codes, scores, multi_class="ovr"))


@pytest.mark.parametrize("named", [False, True], ids=["found", "named"])
@pytest.mark.parametrize(
    ("target", "classes", "heading"),
    [
        ("target", [0, 1, 2], "P_target{}"),
        ("target", [1, 2, 10], "P_target{}"),
        ("churn", [0, 1], "P (churn={})"),
        ("pet", ["cat", "dog", "fish"], "prob_{}"),
        ("pet", ["cat", "dog", "fish"], "{}"),
    ],
)
def test_the_class_in_a_heading_outranks_its_position(target, classes, heading, named):
    codes, scores = chances(len(classes))
    backwards = {heading.format(label): scores[:, i] for i, label in enumerate(classes)}
    backwards = dict(reversed(backwards.items()))
    data = {target: np.array(classes)[codes], **backwards}
    result = sw.evaluate(target, y_score=list(backwards) if named else None, data=data)
    assert result["roc_auc"].value == area(codes, scores)
    assert result["log_loss"].value == pytest.approx(reference.log_loss(codes, scores))


def test_headings_that_contradict_labels_are_refused():
    codes, scores = chances(3)
    data = {"actual": codes, "p2": scores[:, 2], "p0": scores[:, 0], "p1": scores[:, 1]}
    with pytest.raises(sw.InputError, match="not in the order of labels="):
        sw.evaluate(data=data, y_score=["p2", "p0", "p1"], labels=[0, 1, 2])


def test_an_evaluator_reads_the_headings_of_each_batch():
    codes, scores = chances(3)
    pets = np.array(["cat", "dog", "fish"])
    frame = pd.DataFrame(scores, columns=pets)
    evaluator = sw.Evaluator()
    evaluator.update(pets[codes[:150]], y_score=frame[["fish", "cat", "dog"]][:150])
    evaluator.update(pets[codes[150:]], y_score=frame[["dog", "fish", "cat"]][150:])
    result = evaluator.result()
    assert result["roc_auc"].value == area(codes, scores)
    assert result["accuracy"].value == reference.accuracy_score(codes, scores.argmax(1))


def test_monitor_reads_the_logs_in_the_order_of_labels():
    def rows(codes, scores):
        return {"actual": codes, "left": scores[:, 1], "right": scores[:, 0]}

    before, after = chances(2), chances(2, seed=1)
    result = sw.monitor(
        rows(*before), rows(*after), y_score=["left", "right"], labels=[1, 0], every=ROWS
    )
    assert result.reference["roc_auc"].value == area(*before)
    assert result.windows[0].metrics["roc_auc"].value == area(*after)
    assert result.alerts == []


def with_confidence(codes, scores):
    """The columns that PyCaret writes."""
    return pd.DataFrame(
        {"target": codes, "prediction_label": scores.argmax(1), "prediction_score": scores.max(1)}
    )


@pytest.mark.parametrize(
    "names",
    [
        {},
        {"y_score": "prediction_score"},
        {"y_true": "target", "y_pred": "prediction_label", "y_score": "prediction_score"},
    ],
    ids=["found", "score named", "all named"],
)
@pytest.mark.parametrize("way", ["frame", "file", "batches"])
def test_the_probability_of_the_predicted_class(way, names, tmp_path):
    codes, scores = chances(2)
    frame, path = with_confidence(codes, scores), tmp_path / "rows.parquet"
    frame.sort_values("prediction_label").to_parquet(path, index=False)
    memory = "30kB" if way == "batches" else "1GB"
    result = sw.evaluate(data=frame if way == "frame" else path, memory=memory, **names)
    assert result["roc_auc"].value == area(codes, scores)
    assert result["log_loss"].value == pytest.approx(reference.log_loss(codes, scores))
    assert any("probability of the predicted class" in note for note in result.notes)


def test_the_probability_of_the_predicted_class_as_arrays():
    codes, scores = chances(2)
    result = sw.evaluate(codes, scores.argmax(1), y_score=scores.max(1))
    assert result["roc_auc"].value == area(codes, scores)


def test_compare_reads_each_models_score_for_what_it_is():
    codes, scores = chances(2)
    plain = pd.DataFrame({"target": codes, "score": scores[:, 1]})
    result = sw.compare(data={"plain": plain, "confident": with_confidence(codes, scores)})
    assert result.models["confident"]["roc_auc"].value == area(codes, scores)
    assert result.difference("plain", "confident").value == 0


def test_monitor_reads_the_probability_of_the_predicted_class():
    before, after = chances(2), chances(2, seed=1)
    result = sw.monitor(with_confidence(*before), with_confidence(*after), every=ROWS)
    assert result.reference["roc_auc"].value == area(*before)
    assert result.windows[0].metrics["roc_auc"].value == area(*after)


@pytest.mark.parametrize("y_score", [None, "prediction_score"])
def test_with_many_classes_that_probability_ranks_nothing(y_score):
    codes, scores = chances(3)
    result = sw.evaluate(data=with_confidence(codes, scores), y_score=y_score)
    assert result["accuracy"].value == reference.accuracy_score(codes, scores.argmax(1))
    assert "roc_auc" not in result.metrics


def test_a_high_probability_of_the_positive_class_is_not_turned_round():
    codes, scores = chances(2)
    high = 0.5 + scores[:, 1] / 2
    result = sw.evaluate(codes, (high > 0.75).astype(int), y_score=high)
    assert result["roc_auc"].value == area(codes, scores)


@pytest.mark.parametrize("classes", [2, 4])
def test_logits_are_ranked_by_their_softmax(classes):
    codes, scores = chances(classes)
    offsets = np.random.default_rng(1).normal(0, 5, (ROWS, 1))
    result = sw.evaluate(codes, y_score=np.log(scores) + offsets)
    assert result["roc_auc"].value == area(codes, scores)
    assert result["accuracy"].value == reference.accuracy_score(codes, scores.argmax(1))
    assert "log_loss" not in result.metrics


@pytest.mark.parametrize("way", ["names", "matrix", "evaluator"])
def test_two_probabilities_that_do_not_add_up_are_two_models(way):
    codes, scores = chances(2)
    data = {"actual": codes, "forest": scores[:, 1], "tree": scores[:, 1] ** 2}
    matrix, evaluator = np.column_stack([data["forest"], data["tree"]]), sw.Evaluator()
    evaluator.update(codes, y_score=matrix)
    attempts = {
        "names": lambda: sw.evaluate(data=data, y_score=["forest", "tree"]),
        "matrix": lambda: sw.evaluate(codes, y_score=matrix),
        "evaluator": evaluator.result,
    }
    with pytest.raises(sw.InputError, match=r"do not add up to 1.*use compare"):
        attempts[way]()


@pytest.mark.parametrize(("shape", "last"), [(ROWS, "the confusion matrix"), ((ROWS, 3), "F1")])
def test_scores_alone_say_what_a_threshold_would_add(shape, last):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=shape)
    result = sw.evaluate(truth, y_score=rng.normal(truth))
    assert f"Pass threshold= for precision, recall and {last}." in result.notes
