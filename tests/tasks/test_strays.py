"""Predictions that are no class."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference

import scorewell as sw
from scorewell.columns import rows as sampling

TOPICS = ["billing", "refund", "shipping"]


def answered(classes, rows=300, strays=12):
    rng = np.random.default_rng(0)
    truth = rng.choice(classes, rows)
    answers = np.where(rng.random(rows) < 0.8, truth, rng.choice(classes, rows)).astype(object)
    answers[:strays] = [f"Sure! Answer {i} is {'very ' * 30}long" for i in range(strays)]
    return truth, answers


def invalid(result):
    (finding,) = (each for each in result.findings if each.code == "invalid-predictions")
    return finding


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("labels", [None, TOPICS])
def test_strays_are_mistakes_of_one_kind(weighted, labels):
    truth, answers = answered(TOPICS)
    weight = np.linspace(0.3, 2, 300) if weighted else None
    result = sw.evaluate(truth, answers, sample_weight=weight, labels=labels)
    pooled = np.where(np.isin(answers, TOPICS), answers, "stray")
    rows = {"y_true": truth, "y_pred": pooled, "sample_weight": weight}
    expected = {
        "accuracy": reference.accuracy_score(**rows),
        "mcc": reference.matthews_corrcoef(**rows),
        "kappa": reference.cohen_kappa_score(truth, pooled, sample_weight=weight),
        "f1_macro": reference.f1_score(**rows, labels=TOPICS, average="macro"),
        "precision_weighted": reference.precision_score(**rows, labels=TOPICS, average="weighted"),
    }
    assert {name: result[name].value for name in expected} == pytest.approx(expected)
    matrix = reference.confusion_matrix(**rows)[:3]
    assert np.column_stack([result.confusion, result.confusion.strays]) == pytest.approx(matrix)
    assert result.confusion.shares(TOPICS) == pytest.approx(matrix[:, :3] / matrix.sum(1)[:, None])
    assert [each.label for each in result.per_class] == TOPICS
    assert "absent-class" not in [finding.code for finding in result.findings]
    finding = invalid(result)
    assert finding.severity == "warning"
    assert "12 rows (4" in finding.message
    assert "9 others" in finding.message
    assert len(finding.message) < 400


def test_the_printed_matrix_has_one_column_for_all_strays():
    result = sw.evaluate(TOPICS * 4, ["Hm", "Well", "shipping", *TOPICS * 3])
    lines = [line.split() for line in repr(result).splitlines()]
    assert ["refund", "0", "3", "0", "1"] in lines
    assert "(no class)" in result._repr_html_()


def test_thousands_of_distinct_strays_are_a_problem_and_not_too_many_classes():
    result = sw.evaluate(*answered(TOPICS, 12_000, 6000))
    assert result.confusion.labels == TOPICS
    assert invalid(result).severity == "problem"


def test_strays_that_differ_only_by_case_are_not_refused():
    assert sw.evaluate(TOPICS * 2, [*TOPICS, "Sure", "sure", "shipping"])["accuracy"].value == 4 / 6


def test_with_two_classes_a_stray_is_the_wrong_class():
    truth = ["yes"] * 4 + ["no"] * 4
    result = sw.evaluate(truth, ["yes", "yes", "yes", "Hmm", "no", "no", "Well", "Maybe"])
    cells = result.confusion
    assert result.task == "binary"
    assert (cells.tp, cells.fn, cells.tn, cells.fp) == (3, 1, 2, 2)


def test_a_word_among_a_files_numbers_does_not_change_the_task(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("actual,predicted\n" + "0,0\n1,1\n" * 10 + "1,I cannot say\n")
    result = sw.evaluate(data=path)
    assert (result.task, result.positive, result.confusion.fn) == ("binary", 1, 1)
    assert "'I cannot say'" in invalid(result).message


@pytest.mark.parametrize(
    ("truth", "pred", "cause"),
    [
        (["spam", "ham", "ham"], ["spam", "not spam", "not spam"], "'not spam' is not one of"),
        ([0, 1, 0, 1], [-1, 1, -1, 1], "-1 is not one of"),
        ([0, 1, 0, 1, 1], [0, 1, 20, 80, 95], "20 is not one of"),
        (TOPICS, ["Billing", "refund", "Sure!"], "only by case"),
        (TOPICS, ["b", "r", "s"], "spell the classes alike"),
    ],
)
def test_labels_that_are_spelt_differently_are_refused(truth, pred, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.evaluate(truth, pred)


@pytest.mark.parametrize("classes", [["no", "yes"], TOPICS])
def test_scores_mean_the_same_beside_strays(classes):
    truth, answers = answered(classes, strays=250)
    odds = np.random.default_rng(1).random((300, len(classes))) + (truth[:, None] == classes) / 2
    score = odds / odds.sum(1, keepdims=True)
    score = score[:, 1] if len(classes) == 2 else score
    result = sw.evaluate(truth, answers, y_score=score, features={"row": np.arange(300)})
    assert result["log_loss"].value == pytest.approx(reference.log_loss(truth, score))
    assert result["accuracy"].value == np.mean(truth == answers)


def test_a_score_that_may_be_a_confidence_is_not_guessed_at():
    truth, answers = answered(["no", "yes"])
    with pytest.raises(sw.InputError, match="probability of the predicted label"):
        sw.evaluate(truth, answers, y_score=np.linspace(0.5, 1, 300))


def test_a_threshold_replaces_the_strays_too():
    truth, answers = answered(["no", "yes"])
    result = sw.evaluate(truth, answers, y_score=(truth == "yes") * 0.8, threshold=0.5)
    assert "invalid-predictions" not in [finding.code for finding in result.findings]


def test_a_class_with_a_column_of_scores_is_no_stray():
    result = sw.evaluate([0, 1, 2, 2], [0, 1, 2, 3], y_score=np.eye(4))
    assert result.confusion.labels == [0, 1, 2, 3]
    assert result.confusion.strays is None


@pytest.mark.parametrize(("task", "classes"), [("binary", ["no", "yes"]), ("multiclass", TOPICS)])
def test_a_stream_may_start_with_strays(task, classes):
    truth, answers = answered(classes)
    evaluator = sw.Evaluator(task, labels=classes)
    for rows in (slice(5), slice(5, None)):
        evaluator.update(truth[rows], answers[rows])
    assert evaluator.result().metrics == sw.evaluate(truth, answers).metrics


def test_batches_agree_with_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", 1000)  # A smaller input would be held whole.
    truth, answers = answered([f"topic {i}" for i in range(300)], rows=3000, strays=200)
    rows = pl.DataFrame({"actual": truth, "predicted": answers.tolist(), "half": [0, 1] * 1500})
    for start in range(0, 3000, 1000):
        rows[start : start + 1000].write_parquet(tmp_path / f"{start}.parquet")
    ours = sw.evaluate(data=tmp_path, by="half", memory="200kB")
    whole = sw.evaluate(data=rows, by="half")
    assert (ours.confusion, invalid(ours)) == (whole.confusion, invalid(whole))
    for part, expected in zip([ours, *ours.slices], [whole, *whole.slices], strict=True):
        assert "small classes" in part["f1_macro"].method
        for name, estimate in expected.metrics.items():
            assert (part[name].low, part[name].high) == pytest.approx((estimate.low, estimate.high))


def test_rows_with_no_answer_are_reported():
    truth, answers = answered(TOPICS, strays=0)
    answers[:90] = None
    finding = invalid(sw.evaluate(truth, answers, missing="drop"))
    assert finding.severity == "problem"
    assert "no answer for 90 rows (30" in finding.message


def test_monitoring_counts_strays_as_the_reference_did():
    truth, answers = answered(TOPICS, strays=60)
    rows = pl.DataFrame({"actual": truth, "predicted": answers.tolist()})
    (window,) = sw.monitor(rows, rows).windows
    assert window.metrics["accuracy"].value == pytest.approx(np.mean(truth == answers))


@pytest.mark.parametrize("labels", [None, ["a", "b", "c"]])
@pytest.mark.parametrize(
    ("logits", "lowest", "named"), [(False, 0, "zeros"), (True, -np.inf, "-inf")]
)
def test_the_cure_for_a_class_that_has_no_scores_works(labels, logits, lowest, named):
    truth, scores = ["a", "b", "c", "d"], np.eye(3)[[0, 1, 2, 2]] * (2 if logits else 1)
    with pytest.raises(sw.InputError, match=f"never saw a class, give it a column of {named} "):
        sw.evaluate(truth, y_score=scores, labels=labels, logits=logits)
    widened = np.column_stack([scores, np.full(4, lowest)])
    assert (
        sw.evaluate(truth, y_score=widened, labels=truth, logits=logits)["accuracy"].value == 0.75
    )
