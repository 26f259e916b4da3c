"""Rows with any number of labels."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn import metrics as sk

import scorewell as sw
from scorewell.columns import rows as sampling
from tests.engine.test_one_answer import answer, assert_same, differences, follows_outline
from tests.problems import values

NAMES = ["ant", "bee", "cat", "dog"]
NAMED = {"task": "multilabel"}


def drawn(rows=400, seed=0, shift=1.5):
    rng = np.random.default_rng(seed)
    truth = rng.random((rows, 4)) < [0.55, 0.3, 0.2, 0.1]
    return truth, expit(rng.normal(shift * (2 * truth - 1), 1.3))


def as_lists(marks, names=NAMES):
    return [[name for name, mark in zip(names, row, strict=True) if mark] for row in marks]


def joined(marks, delimiter="|"):
    return [delimiter.join(row) for row in as_lists(marks)]


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    "form",
    [
        lambda marks: marks.astype(float),
        sparse.csr_matrix,
        lambda marks: pd.DataFrame(marks, columns=NAMES),
        lambda marks: [str(row) for row in marks.astype(int).tolist()],
        as_lists,
        lambda marks: as_lists(marks, [3, 10, 7, 0]),
        lambda marks: [set(row) for row in as_lists(marks)],
        lambda marks: pd.Series([row[::-1] + row for row in as_lists(marks)]),
        lambda marks: pl.Series(as_lists(marks)),
        lambda marks: pl.Series(as_lists(marks)).to_arrow(),
        lambda marks: pl.Series(as_lists(marks)).to_pandas(use_pyarrow_extension_array=True),
        lambda marks: pl.Series(as_lists(marks, range(4))),
        lambda marks: [str(row) for row in as_lists(marks, ["a, b", "it's", 'a "c"', "d|e"])],
        lambda marks: [json.dumps(row) for row in as_lists(marks, ["é", "😀", "a/b", "d"])],
        lambda marks: [str(np.array(row)) for row in as_lists(marks)],
    ],
)
def test_every_form_is_found_unasked(form):
    truth, score = drawn()
    found = sw.evaluate(form(truth), form(score > 0.5))
    assert values(found) == pytest.approx(values(sw.evaluate(truth, score > 0.5)))


@pytest.mark.parametrize(
    ("delimiter", "names"),
    [("|", ["a, b", "c", "d", "e"]), (";", NAMES), (", ", NAMES), (",", "1234")],
)
def test_delimited_text_in_a_file_keeps_its_empty_rows(delimiter, names, tmp_path):
    truth, score = drawn()
    cells = [[delimiter.join(row) for row in as_lists(m, names)] for m in (truth, score > 0.5)]
    pd.DataFrame({"labels": cells[0], "predicted": cells[1]}).to_csv(tmp_path / "a", index=False)
    found = sw.evaluate(data=tmp_path / "a", **NAMED)
    assert values(found) == pytest.approx(values(sw.evaluate(truth, score > 0.5)))


def test_lists_that_have_one_length_are_sets_too():
    truth = [[5], [2, 7], [], [2]]
    assert sw.evaluate(truth, [[5, 2], [7, 2], [2, 5], [2, 7]])["accuracy"].value == 0.25
    assert sw.evaluate(truth, [[], [], [], []])["recall_micro"].value == 0


@pytest.mark.parametrize("labels", [["a", "b", "a|b"], ["a, b", "b, a", "c"], ["a;b", "b;c", "d"]])
def test_text_that_looks_like_sets_is_asked_about(labels):
    with pytest.raises(sw.InputError, match="task='multilabel' or task='multiclass'"):
        sw.evaluate(labels, labels)
    with pytest.raises(sw.InputError, match="task='multilabel' if they are rows with no label"):
        sw.evaluate([*labels, None], [*labels, None])
    assert sw.evaluate(labels, labels, task="multiclass").task == "multiclass"


@pytest.mark.parametrize(
    "labels",
    [
        ["Paris, Texas", "Paris", "Seattle, Washington", "Washington, DC"],
        ["animal|cat", "animal|dog", "plant|oak"],
        ["[0, 10]", "[11, 20]", "[21, 30]"],
    ],
)
def test_ordinary_names_are_classes(labels):
    assert sw.evaluate(labels, labels).task == "multiclass"


def test_columns_are_matched_by_heading_or_by_labels():
    truth, score = drawn()
    expected = values(sw.evaluate(truth, y_score=score))
    columns = {f"prob_{name}": score[:, code] for code, name in reversed([*enumerate(NAMES)])}
    marks = pd.DataFrame(truth, columns=NAMES)
    for found in (
        sw.evaluate(data={"target": as_lists(truth), **columns}),
        sw.evaluate(marks, y_score=pd.DataFrame(columns)),
        sw.evaluate(marks.add_prefix("true_"), y_score=pd.DataFrame(columns)),
        sw.evaluate(as_lists(truth), y_score=score[:, ::-1], labels=NAMES[::-1]),
        sw.evaluate(truth, y_score=np.log(score / (1 - score)), logits=True, labels=NAMES),
    ):
        assert values(found) == pytest.approx(expected)
        assert found.classes["bee"].rows == truth[:, 1].sum()


def test_huge_logits_keep_their_order_and_take_a_rule():
    truth, score = drawn()
    result = sw.evaluate(truth, y_score=100 * score, logits=True, threshold="f1")
    assert result["roc_auc"].value == pytest.approx(sk.roc_auc_score(truth, score))
    assert result.classes[0]["roc_auc"].value == pytest.approx(
        sk.roc_auc_score(truth[:, 0], score[:, 0])
    )


@pytest.mark.parametrize("extra", ["sample_weight", "cluster", "time"])
def test_each_label_has_the_figures_of_a_binary_task(extra):
    truth, score = drawn()
    given = {extra: 1 + np.arange(len(truth)) // 4}
    label = sw.evaluate(truth, y_score=score, **given).classes[2]
    alone = sw.evaluate(truth[:, 2], y_score=score[:, 2], **given)
    for name, found in label.metrics.items():
        assert found.value == pytest.approx(alone[name].value)
        assert (found.low, found.high) == pytest.approx((alone[name].low, alone[name].high), 0.01)


def test_each_baseline_is_the_score_of_a_constant_answer():
    truth, score = drawn()
    result = sw.evaluate(truth, y_score=score)
    sets = [np.tile([code >> bit & 1 for bit in range(4)], (len(truth), 1)) for code in range(16)]
    assert {name: result[name].baseline for name in ("f1_micro", "hamming_loss", "accuracy")} == {
        "f1_micro": pytest.approx(max(sk.f1_score(truth, each, average="micro") for each in sets)),
        "hamming_loss": pytest.approx(min(sk.hamming_loss(truth, each) for each in sets)),
        "accuracy": pytest.approx(sk.accuracy_score(truth, sets[1])),
    }
    assert result["f1_macro"].baseline == pytest.approx(
        sk.f1_score(truth, sets[15], average="macro")
    )
    assert result["average_precision"].baseline == pytest.approx(truth.mean())


def test_errors_that_follow_the_rows_are_noticed_unless_sorting_explains_them():
    truth, score = drawn(2000)
    order = np.lexsort((score > 0.5).T)
    assert "ordered-rows" not in codes(sw.evaluate(truth[order], y_score=score[order]))
    score[:500] = score[500:1000]
    assert "ordered-rows" in codes(sw.evaluate(truth, y_score=score))


def test_a_row_is_the_unit_of_an_interval():
    truth, score = (each[:, :1] for each in drawn())
    few, many = (sw.evaluate(truth.repeat(n, 1), y_score=score.repeat(n, 1)) for n in (2, 10))
    for name in ("f1_micro", "f1_macro", "hamming_loss", "roc_auc"):
        width = few[name].high - few[name].low
        assert many[name].high - many[name].low == pytest.approx(width, rel=0.05)


def test_macro_averages_leave_out_labels_with_no_true_rows():
    result = sw.evaluate([["a"], ["a", "b"], []], [["a", "c"], ["a", "b"], []])
    assert (result["f1_macro"].value, result["precision_micro"].value) == (1, 0.75)
    assert "absent-class" in codes(result)


def test_thresholds_are_chosen_for_each_label_without_optimism():
    truth, score = drawn(2000)
    score[:, 1] /= 10
    result = sw.evaluate(truth, y_score=score, threshold="recall>=0.8")
    fresh, later = drawn(20_000, seed=1)
    later[:, 1] /= 10
    flagged = later >= [each.threshold for each in result.per_class]
    assert (sk.recall_score(fresh, flagged, average=None) > 0.8).all()
    assert result.classes[1].threshold < 0.1 < result.classes[0].threshold

    rng = np.random.default_rng(0)
    truth, noise = rng.random((100, 60)) < 0.15, rng.random((100, 60))
    result = sw.evaluate(truth, y_score=noise, threshold="f1")
    assert result["f1_macro"].value < result["f1_macro"].baseline
    assert "goal-out-of-reach" in codes(sw.evaluate(truth, y_score=noise, threshold="ppv>=0.9"))


def test_failing_labels_are_named_and_come_first(tmp_path):
    truth, score = drawn(3000)
    assert codes(sw.evaluate(truth, y_score=score)) == []
    score[:, 1] /= 3
    score[:, 2] = np.roll(score[:, 2], 1)
    for given in ({"y_score": score}, {"y_pred": score > 0.5}):
        result = sw.evaluate(truth, **given, labels=NAMES)
        messages = {finding.code: finding.message for finding in result.findings}
        assert "the label 'bee'." in messages["unpredicted-labels"]
        assert "the label 'cat'." in messages["chance-labels"]
    lines = [line.split()[0] for line in str(result).splitlines() if line.strip()]
    assert [name for name in lines if name in NAMES][:2] == ["bee", "cat"]
    result.save(tmp_path / "result.json")
    assert_same(sw.load(tmp_path / "result.json"), result)


def test_compared_models_share_their_labels():
    truth, score = drawn()
    good = as_lists(score > 0.5)
    stray = [[*good[0], "eel"], *good[1:]]
    result = sw.compare(as_lists(truth), {"good": good, "stray": stray})
    losses = [result.models[name]["hamming_loss"].value for name in ("good", "stray")]
    assert losses[1] - losses[0] == pytest.approx(1 / (5 * len(truth)))


def frame_of(seed=0, shift=1.5, rows=600):
    truth, score = drawn(rows, seed, shift)
    rng = np.random.default_rng(seed)
    columns = {"actual": joined(truth), "new": joined(score > 0.5), "old": joined(score > 0.95)}
    columns |= {f"prob_{name}": score[:, code] for code, name in enumerate(NAMES)}
    columns |= {"shop": rng.choice(["east", "west"], rows), "weight": rng.choice([0, 1, 2], rows)}
    return pl.DataFrame(columns).sort("actual", maintain_order=True)


@pytest.mark.parametrize("lists", [False, True])
def test_batches_give_the_same_answer(lists, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", 300)
    frame = frame_of()
    options = {"y_pred": "new", "y_score": [f"prob_{name}" for name in NAMES], "by": "shop"}
    options |= {"sample_weight": "weight"}
    if lists:
        split = pl.col("actual", "new").str.extract_all(r"\w+")
        (frame := frame.with_columns(split)).write_parquet(tmp_path / "rows")
    else:
        frame.write_csv(tmp_path / "rows")
        options |= NAMED | {"baseline": "old"}
    expected = answer(sw.evaluate(data=frame, **options))
    found = answer(sw.evaluate(data=tmp_path / "rows", memory="80kB", **options))
    differing = differences(found, expected).items()
    assert {path: v for path, v in differing if not follows_outline(path, v, expected)} == {}


def test_a_stream_may_meet_new_labels():
    frame, stream = frame_of(), sw.Evaluator("multilabel")
    for part in frame.iter_slices(150):
        stream.update(part["actual"], part["new"])
    assert_same(stream.result(), sw.evaluate(frame["actual"], frame["new"], **NAMED))


def test_a_saved_profile_notices_a_fall_in_late_outcomes(tmp_path):
    def logs(seed, shift):
        return frame_of(seed, shift, 2000).with_row_index("id")

    options = {"y_pred": "new", "features": ["shop"], "key": "id"}
    sw.profile(logs(0, 1.5), **options, **NAMED).save(tmp_path / "profile.json")
    for shift, falls in ((1.5, False), (0.7, True)):
        later = logs(1, shift)
        result = sw.monitor(
            tmp_path / "profile.json", later.drop("actual"), outcomes=later["id", "actual"]
        )
        assert ("performance" in {alert.kind for alert in result.alerts}) == falls


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_pred": np.full((400, 4), 0.3)}, "neither 0 nor 1.*y_score="),
        ({"y_score": np.ones((400, 3))}, "3 columns but there are 4 labels"),
        ({"y_pred": np.ones((400, 4)), "threshold": 0.3}, "threshold= needs scores"),
        ({"y_pred": [["ant"], ["bee", "ant"]] * 200}, "name them in order in labels="),
        ({"y_score": np.ones((400, 4)), "costs": {"fp": 1, "fn": 2}}, "costs= does not apply"),
        ({"y_pred": [[0, 1, 1, 0], [0, 1, 1]] * 200}, "rows of equal length"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(sw.InputError, match=message):
        sw.evaluate(drawn()[0], **arguments)
