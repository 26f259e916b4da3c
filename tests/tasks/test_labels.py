"""The classes are those of the whole input, with one spelling for each."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference

import scorewell as sw
from scorewell.columns import rows as sampling

ROWS = 600
MEMORIES = pytest.mark.parametrize("memory", ["1GB", "40kB"], ids=["whole", "batches"])


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    """An input that fits in the sample is held whole, so these must outgrow it."""
    monkeypatch.setattr(sampling, "SAMPLE", 300)


def guesses(classes, seed=0):
    """True codes, and predictions of which most are right."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=ROWS)
    return truth, np.where(rng.random(ROWS) < 0.7, truth, rng.integers(classes, size=ROWS))


def assert_confusion(result, truth, pred):
    """A prediction that is no true class is in no cell."""
    classes = np.unique(truth)
    expected = reference.confusion_matrix(truth, pred, labels=classes)
    assert result.confusion.matrix == expected.tolist()
    assert result["accuracy"].value == pytest.approx(np.mean(truth == pred))


@pytest.mark.parametrize("column", ["actual", "predicted"])
@pytest.mark.parametrize("way", ["batches", "evaluator"])
def test_a_class_that_only_the_last_batch_has(way, column, tmp_path):
    truth, pred = guesses(3)
    columns = {"actual": truth, "predicted": pred}
    columns[column][-2:] = -1  # It sorts first, so every earlier batch's codes must move.
    if way == "batches":
        pl.DataFrame(columns).write_parquet(tmp_path / "rows.parquet")
        result = sw.evaluate(data=tmp_path, memory="40kB")
    else:
        evaluator = sw.Evaluator()
        evaluator.update(truth[:500], pred[:500])
        evaluator.update(truth[500:], pred[500:])
        result = evaluator.result()
    assert_confusion(result, truth, pred)


def test_a_late_class_that_only_one_model_predicts(tmp_path):
    truth, pred = guesses(3)
    rival = np.append(pred[:-20], [7] * 20)
    pl.DataFrame({"actual": truth, "a": pred, "b": rival}).write_parquet(tmp_path / "rows.parquet")
    result = sw.compare(y_pred=["a", "b"], data=tmp_path, metric="accuracy", memory="40kB")
    gap = reference.accuracy_score(truth, pred) - reference.accuracy_score(truth, rival)
    assert result.difference("a", "b").value == pytest.approx(gap)
    assert_confusion(result.models["b"], truth, rival)


@MEMORIES
def test_a_word_for_a_gap_is_a_class_if_other_files_hold_words(memory, tmp_path):
    (tmp_path / "1.csv").write_text("actual,predicted\n" + "None,None\n" * 300)
    (tmp_path / "2.csv").write_text("actual,predicted\n" + "Low,None\nHigh,High\n" * 150)
    result = sw.evaluate(data=tmp_path, memory=memory)
    assert result.confusion.labels == ["High", "Low", "None"]
    assert result["accuracy"].value == 0.75


@MEMORIES
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("stored", [pl.Int64, pl.String], ids=["numbers", "among words"])
def test_a_whole_number_is_one_label_with_or_without_decimals(stored, suffix, memory, tmp_path):
    truth, pred = guesses(3)
    frame = pl.DataFrame({"actual": truth, "predicted": pred})
    early, late = frame[:300].cast({"actual": pl.Float64}), frame[300:].cast(stored)
    if stored == pl.String:
        late = late.select(pl.all().replace("2", "other"))
        truth, pred = (
            np.append(c[:300], np.where(c[300:] == 2, 3, c[300:])) for c in (truth, pred)
        )
    for name, part in (("early", early), ("late", late)):
        getattr(part, f"write_{suffix}")(tmp_path / f"{name}.{suffix}")
    assert_confusion(sw.evaluate(data=tmp_path, memory=memory), truth, pred)


def test_an_evaluator_takes_integers_and_then_floats():
    truth, pred = guesses(3)
    evaluator = sw.Evaluator()
    evaluator.update(truth[:300], pred[:300].astype(float))
    evaluator.update(truth[300:].astype(float), pred[300:])
    assert_confusion(evaluator.result(), truth, pred)


@MEMORIES
@pytest.mark.parametrize("column", ["actual", "predicted"])
@pytest.mark.parametrize("truths", [["No", "Yes"], ["FALSE", "TRUE"]], ids="/".join)
def test_truths_in_one_column_and_a_third_word_in_the_other(truths, column, memory, tmp_path):
    words = np.array([*truths, "Unsure"])
    truth, pred = guesses(2)
    codes = {"actual": truth, "predicted": pred}
    codes[column][-5:] = 2
    pl.DataFrame({name: words[each] for name, each in codes.items()}).write_csv(tmp_path / "a.csv")
    result = sw.evaluate(data=tmp_path, task="multiclass", memory=memory)
    if column == "actual":
        assert result.confusion.labels == sorted(words)
        assert_confusion(result, words[truth], words[pred])
    else:  # The third word is a stray, which with two classes counts as the wrong one.
        labels = [str(label).upper() for label in result.confusion.labels]
        assert labels == [word.upper() for word in truths]
        assert_confusion(result, truth, np.where(pred == 2, 1 - truth, pred))


def test_predicted_dates_for_true_numbers_are_refused():
    days = np.array(["2024-01-01", "2024-01-02"], "datetime64[D]")
    with pytest.raises(sw.InputError, match="y_true with y_pred mixes kinds of label"):
        sw.evaluate([0, 1], days)


@pytest.mark.parametrize("labels", [[], [[0, 1]]])
def test_labels_must_list_classes(labels):
    with pytest.raises(sw.InputError, match="labels= is empty or nested"):
        sw.evaluate([0, 1], [0, 1], labels=labels)


def test_a_truth_that_the_other_column_never_abbreviates(tmp_path):
    (tmp_path / "a.csv").write_text("actual,predicted\nyes,Y\nyes,Y\nyes,Y\nno,Y\n")
    assert sw.evaluate(data=tmp_path, positive="Y")["precision"].value == 0.75
