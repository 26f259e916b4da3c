"""Logits, ignored labels, numbered and one-hot classes, and tensors with leading axes."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, log_softmax, softmax
from sklearn import metrics as sk
from sklearn.naive_bayes import GaussianNB

import scorewell as sw
from tests.problems import values

close = partial(pytest.approx, rel=1e-9, nan_ok=True)


def batch(shape, classes, lead=2.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=shape)
    return truth, rng.normal(size=(*truth.shape, classes)) + lead * np.eye(classes)[truth]


def figures(result):
    found = [(each.value, each.low, each.high, each.baseline) for each in result.metrics.values()]
    return np.nan_to_num(np.array(found, float), nan=-9).ravel().tolist()


@pytest.mark.parametrize("classes", [1, 2, 4])
def test_logits_give_what_their_probabilities_give(classes):
    truth, logits = batch(400, max(classes, 2))
    chances = softmax(logits, 1)
    if classes == 1:
        logits, chances = logits[:, 1] - logits[:, 0], chances[:, 1]
    ours = sw.evaluate(truth, y_score=logits, logits=True)
    plain = sw.evaluate(truth, y_score=chances)
    assert figures(ours) == close(figures(plain))
    assert ours.verdict == plain.verdict
    assert ours.curves[0].threshold == close(plain.curves[0].threshold)
    assert "logits=True" in sw.evaluate(truth, y_score=logits).notes[-1]


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [2, 3])
def test_extreme_logits_keep_their_ranks_and_their_losses(classes, kind):
    truth, logits = batch(300, classes, lead=1)
    logits = (2000 * logits).astype(kind)
    result, exact = sw.evaluate(truth, y_score=logits, logits=True), logits.astype(float)
    odds = [exact[:, c] - np.logaddexp.reduce(np.delete(exact, c, 1), 1) for c in range(classes)]
    area = np.mean([sk.roc_auc_score(truth == c, each) for c, each in enumerate(odds)])
    assert result["roc_auc"].value == close(area)
    loss = -log_softmax(exact, 1)[np.arange(300), truth].mean()
    assert result["log_loss"].value == pytest.approx(loss, rel=1e-6)


def test_the_top_rows_are_found_among_saturated_scores():
    logits = np.arange(100.0, 300)
    result = sw.evaluate(logits >= 280, y_score=logits, logits=True, metrics=["precision@20"])
    assert result["precision@20"].value == 1


def test_a_masked_class_has_no_probability():
    truth, logits = batch(200, 3)
    masked = np.column_stack([logits, np.full(200, -np.inf)])
    ours, plain = (sw.evaluate(truth, y_score=each, logits=True) for each in (masked, logits))
    assert values(ours) == close(values(plain))
    masked[0] = -np.inf
    with pytest.raises(sw.InputError, match="1 missing value"):
        sw.evaluate(truth, y_score=masked, logits=True)


def test_probabilities_are_not_taken_for_logits():
    truth, logits = batch(50, 3)
    with pytest.raises(sw.InputError, match="probabilities already"):
        sw.evaluate(truth, y_score=softmax(logits, 1), logits=True)


@pytest.mark.parametrize("memory", ["1GB", "20kB"])
@pytest.mark.parametrize(("label", "given"), [(-100, -100), (-100, "-100"), ("pad", "pad")])
def test_ignored_rows_are_dropped_and_counted(tmp_path, label, given, memory):
    truth, logits = batch(300, 3)
    kept, names = np.arange(300) % 3 > 0, ["a", "b", "c"] if label == "pad" else [0, 1, 2]
    logits[~kept] = np.nan
    table = pl.DataFrame(logits, [f"logit_{name}" for name in names])
    table = table.with_columns(target=np.where(kept, np.take(names, truth), label))
    table.write_csv(path := tmp_path / "rows.csv")
    result = sw.evaluate(data=path, logits=True, ignore=given, memory=memory)
    assert (result.rows, result.dropped) == (200, 100)
    assert [note for note in result.notes if "Dropped" in note] == [
        "Dropped 100 rows whose true label is the one to ignore."
    ]
    plain = sw.evaluate(truth[kept], y_score=logits[kept], logits=True)
    assert figures(result) == close(figures(plain))
    assert [each.code for each in result.findings] == [each.code for each in plain.findings]


@pytest.mark.parametrize("shape", [(60,), (6, 10)])
def test_padding_without_the_option_is_refused(shape):
    truth, logits = batch(shape, 4)
    truth[..., 0] = -100
    for answers in ({"y_score": logits}, {"y_pred": logits.argmax(-1)}):
        with pytest.raises(sw.InputError, match="ignore=-100"):
            sw.evaluate(truth, **answers)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_top_k_breaks_ties_as_scikit_learn_does(k):
    truth, logits = batch(300, 8)
    logits, weight = logits.round(), np.arange(1, 301)
    name, options = f"top_{k}_accuracy", {"y_score": logits, "sample_weight": weight}
    expected = sk.top_k_accuracy_score(truth, k=k, **options)
    for declared in (True, False):
        estimate = sw.evaluate(truth, logits=declared, metrics=[name], **options)[name]
        assert estimate.low < estimate.value == close(expected)
    assert estimate.baseline == close(np.sort(np.bincount(truth, weight))[-k:].sum() / weight.sum())


def test_top_k_decides_comparisons_and_gates():
    truth, good = batch(400, 8)
    models = {"good": good, "poor": batch(400, 8, lead=0.5)[1]}
    result = sw.compare(truth, y_score=models, metric=sk.top_k_accuracy_score)
    assert (result.winner, result.metric) == ("good", "top_2_accuracy")
    assert sw.evaluate(truth, y_score=good, require="top_3_accuracy>=0.8").passed
    with pytest.raises(sw.InputError, match="more than 8 classes"):
        sw.evaluate(truth, y_score=good, metrics=["top_8_accuracy"])


@pytest.mark.parametrize("first", [0, 1])
def test_labels_number_the_columns_though_classes_are_absent(first):
    truth, logits = batch(60, 50)
    truth[:2] = 0, 49
    result = sw.evaluate(truth + first, logits.argmax(1) + first, y_score=logits, logits=True)
    assert result["accuracy"].value == np.mean(truth == logits.argmax(1))
    assert result["top_5_accuracy"].value == sk.top_k_accuracy_score(
        truth, logits, k=5, labels=range(50)
    )
    assert result.confusion.strays is None


def test_labels_that_count_from_one_are_not_misread():
    truth, logits = batch(200, 4)
    kept = truth < 3
    with pytest.raises(sw.InputError, match="from 1"):
        sw.evaluate(truth[kept] + 1, y_score=logits[kept])
    named = pd.DataFrame(logits[kept], columns=["p1", "p2", "p3", "p4"])
    right = np.mean(truth[kept] == logits[kept].argmax(1))
    assert sw.evaluate(truth[kept] + 1, y_score=named)["accuracy"].value == right


@pytest.mark.parametrize("classes", [2, 4])
def test_one_hot_rows_are_classes(classes):
    truth, logits = batch(200, classes)
    hot, chances, pred = np.eye(classes), softmax(logits, 1), logits.argmax(1)
    plain = sw.evaluate(truth, y_score=chances)
    assert figures(sw.evaluate(hot[truth], y_score=chances)) == figures(plain)
    for given in (hot[truth], truth):
        assert figures(sw.evaluate(given, hot[pred])) == figures(sw.evaluate(truth, pred))
    named = sw.evaluate(hot[truth], hot[pred], labels=[*"xyab"[:classes]], metrics="accuracy")
    assert {each.label: each.rows for each in named.per_class}["y"] == np.sum(truth == 1)
    with pytest.raises(sw.InputError, match="soft labels"):
        sw.evaluate(0.9 * hot[truth] + 0.1 / classes, y_score=chances)


def test_one_hot_columns_are_named_by_their_headings(tmp_path):
    truth, logits = batch(300, 3)
    hot, scores = ["is_dog", "is_cat", "is_owl"], ["p_dog", "p_cat", "p_owl"]
    table = pl.DataFrame(np.hstack([np.eye(3)[truth], softmax(logits, 1)]), [*hot, *scores])
    table.write_parquet(path := tmp_path / "rows.parquet")
    result = sw.evaluate(hot, y_score=scores[::-1], data=path, memory="20kB")
    assert {c.label: c.rows for c in result.per_class}["dog"] == np.sum(truth == 0)
    assert result["accuracy"].value == np.mean(truth == logits.argmax(1))


@pytest.mark.parametrize("shape", [(12, 9), (12, 3, 3)])
def test_leading_axes_are_rows_and_each_sequence_is_a_cluster(shape):
    truth, logits = batch(shape, 4)
    weight, group = np.arange(1.0, 13), np.arange(108).reshape(shape) % 2
    flat = sw.evaluate(
        truth.ravel(),
        y_score=logits.reshape(-1, 4),
        cluster=np.arange(12).repeat(9),
        sample_weight=weight.repeat(9),
        by=group.ravel(),
    )
    hot = np.eye(4)[truth]
    second = np.moveaxis(logits, -1, 1)
    for labels, scores in (
        (truth, logits),
        (truth, second),
        (truth[:, None], second),
        (hot, logits),
    ):
        result = sw.evaluate(labels, y_score=scores, sample_weight=weight, by=group)
        assert figures(result) == close(figures(flat))
        assert [each.rows for each in result.slices] == [54, 54]


def test_sequences_of_labels_and_of_single_scores():
    truth, logits = batch((10, 8), 2)
    cluster, odds = np.arange(10).repeat(8), logits[..., 1] - logits[..., 0]
    for role, given in (("y_pred", logits.argmax(-1)), ("y_score", expit(odds))):
        flat = sw.evaluate(truth.ravel(), **{role: given.ravel()}, cluster=cluster)
        assert figures(sw.evaluate(truth, **{role: given}, task="binary")) == figures(flat)


def test_faults_in_a_tensor_are_pointed_at():
    truth, logits = batch((5, 7), 4)
    with pytest.raises(sw.InputError, match=r"\(7, 5, 4\).*classes last"):
        sw.evaluate(truth, y_score=logits.swapaxes(0, 1))
    logits[3, 2, 1] = np.nan
    with pytest.raises(sw.InputError, match=r"index \[3, 2\]"):
        sw.evaluate(truth, y_score=logits)


def test_a_stream_keeps_the_sequences_of_its_batches_apart():
    parts = [batch((4, length), 3, seed=length) for length in (5, 9)]
    stream = sw.Evaluator(logits=True, ignore=2)
    for truth, logits in parts:
        stream.update(truth, y_score=logits)
    flat = sw.evaluate(
        np.concatenate([truth.ravel() for truth, _ in parts]),
        y_score=np.concatenate([logits.reshape(-1, 3) for _, logits in parts]),
        cluster=np.arange(8).repeat([5] * 4 + [9] * 4),
        logits=True,
        ignore=2,
    )
    assert figures(stream.result()) == close(figures(flat))


def test_a_saved_profile_remembers_both_options(tmp_path):
    def table(seed, padded):
        truth, logits = batch(900, 2, lead=1, seed=seed)
        kept, odds = np.arange(900) % padded > 0, logits[:, 1] - logits[:, 0]
        return {"actual": np.where(kept, truth, -100), "score": np.where(kept, odds, np.nan)}

    watched = {"metrics": ["log_loss"]}
    sw.profile(table(0, 30), logits=True, ignore=-100, **watched).save(path := tmp_path / "p.json")
    logs = table(1, 3)
    result = sw.monitor(path, logs, every=600)
    kept = logs["actual"] >= 0
    expected = sk.log_loss(logs["actual"][kept], expit(logs["score"][kept]))
    assert result.windows[0].metrics["log_loss"].value == close(expected)
    assert not result.alerts


@pytest.mark.parametrize("given", ["logits", "probabilities"])
def test_a_vocabulary_gives_what_its_few_real_classes_give(given):
    truth, logits = batch((10, 12), 8)
    wide = np.pad(logits, [(0, 0), (0, 0), (0, 5000)], constant_values=-np.inf)
    scores = (
        {"y_score": wide, "logits": True} if given == "logits" else {"y_score": softmax(wide, 2)}
    )
    result = sw.evaluate(truth, **scores)
    assert list(result.metrics) == ["accuracy", "log_loss", "brier", "top_5_accuracy"]
    plain = sw.evaluate(truth, y_score=logits, logits=True, metrics=list(result.metrics))
    assert figures(result) == close(figures(plain))
    assert result.calibration.error == close(plain.calibration.error)
    useless = sw.evaluate(truth[::-1], **scores)
    assert "no-better-than-baseline" in [each.code for each in useless.findings]
    with pytest.raises(sw.InputError, match="at most 5,000 columns"):
        sw.evaluate(truth, **scores, metrics=["roc_auc"])


def test_many_sparse_classes_are_judged_by_accuracy():
    truth, logits = batch(150, 200, lead=3)
    for answers in ({"y_score": logits}, {"y_pred": logits.argmax(1), "task": "multiclass"}):
        result = sw.evaluate(truth, **answers)
        assert result.headline == "accuracy"
        assert [each.code for each in result.findings] == ["absent-class"]
        assert len(result.findings[0].message) < 150


@pytest.mark.parametrize("classes", [1, 2, 4])
def test_recalibrate_takes_logits_if_they_were_evaluated(classes):
    truth, logits = batch(600, max(classes, 2), lead=0.5)
    logits = 3 * (logits[:, 1] - logits[:, 0] if classes == 1 else logits)
    chances = expit(logits) if classes == 1 else softmax(logits, 1)
    ours = sw.evaluate(truth, y_score=logits, logits=True).recalibrate(logits)
    assert ours == pytest.approx(sw.evaluate(truth, y_score=chances).recalibrate(chances))


def test_validate_knows_that_an_ignored_label_is_no_class():
    truth, features = batch(120, 3)
    model, kept = GaussianNB().fit(features, truth), np.arange(120) % 4 > 0
    result = sw.validate(model, features, np.where(kept, truth, -100), ignore=-100)
    assert [each.label for each in result.per_class] == [0, 1, 2]
    assert result["accuracy"].value == model.score(features[kept], truth[kept])


def test_a_torch_batch_has_its_own_cross_entropy():
    torch = pytest.importorskip("torch")
    truth, logits = map(torch.tensor, batch((6, 9), 5))
    truth[:, 7:], logits = -100, logits.movedim(-1, 1).half().requires_grad_()
    result = sw.evaluate(truth, y_score=logits, logits=True, ignore=-100)
    loss = torch.nn.functional.cross_entropy(logits.double(), truth).item()
    assert result["log_loss"].value == pytest.approx(loss, rel=1e-6)
