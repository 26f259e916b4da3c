"""Marks and judges' scores, which come with no true values."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

import scorewell as sw
from scorewell.columns import rows as sampling
from tests.engine.test_one_answer import assert_same


def marks(rate, rows=1000, seed=0):
    return np.random.default_rng(seed).random(rows) < rate


def answers(rows=600, seed=0, rate=0.8):
    """Three samples of each prompt, far apart. The model is poor at law."""
    rng = np.random.default_rng(seed)
    prompt = np.arange(rows) % (rows // 3)
    topic = np.array(["law", "maths", "code", "prose"])[prompt % 4]
    right = rng.random(rows) < np.where(topic == "law", rate / 2, rate)
    return pl.DataFrame(
        {
            "prompt_id": prompt,
            "topic": topic,
            "correct": np.where(right, "C", "I"),
            "old": rng.random(rows) < 0.5,
            "rating": rng.integers(1, 6, rows),
            "weight": rng.choice([0, 1, 2.5], rows),
        }
    )


def codes(result):
    return [finding.code for finding in result.findings]


def limits(result):
    return result["mean_grade"].low, result["mean_grade"].high


@pytest.mark.parametrize(
    "grades",
    [
        [True, True, True, False],
        [1, 1.0, 1, 0],
        ["C", "C", "C", "I"],
        ["Pass", " pass", "PASSED", "fail"],
        ["correct", True, 1, "no"],
        pl.Series([["C", "C"], ["C", "I"]]),
        pl.Series([[True], [True, False]]),
        [["C", "C", "C"], ["C", "I"]],
        [["yes", "yes"], ["yes", "no"], ["yes", "yes"], ["no", "yes"]],
    ],
)
def test_marks_are_read_however_they_are_written(grades):
    result = sw.evaluate(grade=grades)
    assert (result.task, result["mean_grade"].value) == ("graded", 0.75)


def test_marks_get_the_interval_and_the_test_of_accuracy():
    old, new, ones = marks(0.7), marks(0.75, seed=1), np.ones(1000, bool)
    wilson = proportion_confint(old.sum(), 1000, method="wilson")
    assert limits(sw.evaluate(grade=old)) == pytest.approx(wilson)
    ours = sw.compare(grade={"old": old, "new": new}).difference("new", "old")
    theirs = sw.compare(ones, {"old": old, "new": new}, metric="accuracy").difference("new", "old")
    assert ours.method == "mid-p McNemar"
    assert (ours.low, ours.p_value) == pytest.approx((theirs.low, theirs.p_value))


@pytest.mark.parametrize("right", [0, 1, 17, 30])
def test_prompts_whose_samples_agree_get_the_exact_interval_of_the_prompts(right):
    grades = (np.arange(30) < right).repeat(8)
    result = sw.evaluate(grade=grades, cluster=np.arange(240) // 8)
    assert limits(result) == pytest.approx(proportion_confint(right, 30, method="beta"))


@pytest.mark.parametrize("prompts", [30, 1000])
def test_prompts_that_recur_in_time_still_count_once_each(prompts):
    rows = np.arange(6000)
    result = sw.evaluate(grade=np.ones(6000), cluster=rows % prompts, time=rows)
    assert 1 - limits(result)[0] == pytest.approx(1 - 0.025 ** (1 / prompts), rel=0.15)


def test_intervals_hold_for_thirty_scores_that_are_nearly_all_top():
    """A score is 5 or else 1, so every sample can be listed with its chance."""
    found = np.array([limits(sw.evaluate(grade=[1] * k + [5] * (30 - k))) for k in range(16)])
    for rate in np.linspace(0.001, 0.2, 100):
        covers = (found[:, 0] <= 5 - 4 * rate) & (5 - 4 * rate <= found[:, 1])
        assert binom.pmf(range(16), 30, rate) @ covers >= 0.95


def test_a_matrix_or_a_column_of_lists_is_a_cluster_for_each_row():
    grades = np.random.default_rng(0).integers(1, 6, (50, 4))
    long = sw.evaluate(grade=grades.ravel(), cluster=np.arange(200) // 4)
    for result in (sw.evaluate(grade=grades), sw.evaluate(data=pl.DataFrame({"grade": grades}))):
        assert result["mean_grade"].value == pytest.approx(grades.mean())
        assert limits(result) == pytest.approx(limits(long))


def test_the_verdict_gives_the_rate_and_invents_no_baseline():
    result = sw.evaluate(grade=marks(0.7))
    assert result["mean_grade"].baseline is None
    assert str(result["mean_grade"]) in result.verdict
    assert "baseline" not in str(result)
    assert not result.findings


def test_a_baseline_is_tested_row_by_row():
    old = marks(0.6)
    new = old | marks(0.04, seed=1)
    assert sw.evaluate(grade=new, baseline=old).verdict.startswith("The model beats the baseline")
    assert "no-better-than-baseline" in codes(sw.evaluate(grade=old, baseline=new))


def test_equal_grades_on_few_prompts_do_not_show_that_a_model_is_no_worse():
    def passes(prompts):
        grades = dict.fromkeys(["old", "new"], np.ones(8 * prompts))
        return sw.compare(grade=grades, cluster=np.arange(8 * prompts) // 8, margin=0.03).passed

    assert (passes(30), passes(400)) == (False, True)


def test_models_whose_grades_suggest_different_scales_are_compared_on_the_wider():
    result = sw.compare(grade={"poor": [0, 1] * 50, "good": [4, 5, 5, 5] * 25})
    gap = result.difference("good", "poor")
    assert result.winner == "good"
    assert gap.low < 4.25 < gap.high


def test_grades_and_prompts_are_found_and_said():
    frame = answers()
    result = sw.evaluate(data=frame)
    assert "Rows with the same 'prompt_id' count as samples of one prompt." in result.notes
    assert limits(result) == limits(sw.evaluate(grade=frame["correct"], cluster=frame["prompt_id"]))
    assert sw.evaluate(data=frame, cluster=False)["mean_grade"].method == "Wilson"
    assert sw.evaluate(data=frame.head(200)).notes == ["Columns found: grade= 'correct'."]
    rated = sw.evaluate(data=frame.drop("correct"), task="graded")
    assert rated["mean_grade"].value == frame["rating"].mean()


def test_a_table_with_true_values_is_not_taken_for_grades():
    rows = {"label": [0, 1] * 5, "prediction": [0, 1] * 5, "correct": [1] * 10}
    assert sw.evaluate(data=rows).task == "binary"
    assert sw.evaluate(data={"response": ["text"] * 10, "passed": [1] * 10}).task == "graded"
    for rows in ({"grade": [3, 4], "predicted": [3, 5]}, {"correct": ["A", "B"]}, {"score": [1]}):
        with pytest.raises(sw.InputError, match="no column is clearly the true values"):
            sw.evaluate(data=rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_true": [1, 0], "grade": [1, 0]}, "leave out y_true="),
        ({"y_true": [1, 0], "y_pred": [1, 0], "task": "graded"}, "scores as grade="),
        ({"grade": [1, 0], "task": "binary"}, "grade= does not apply to a binary task"),
        ({"grade": [1, 0], "positive": 1}, "positive= does not apply to a graded task"),
        ({"grade": [1, -1], "ignore": -1}, "ignore= names a true label"),
        ({"grade": ["C", "P"]}, r"1 unreadable grade \(at row 1: 'P'\)"),
        ({"grade": [["C", "C", "I"], ["?"]]}, r"at row 1: '\?'"),
        ({"grade": ["C", "F", "C"]}, "letter grades"),
        ({"grade": ["A", "B", "C"], "missing": "wrong"}, "letter grades"),
        ({"grade": [1, None]}, "1 missing value"),
        ({"grade": [1, np.inf]}, "1 infinite value"),
        ({"grade": np.ones((2, 2, 2))}, "a row for each prompt"),
        ({"data": {"grade": [1], "correct": [1]}}, "could each be the grades"),
        ({"data": {"x": [1]}, "task": "graded"}, "no column is clearly the grades"),
    ],
)
def test_bad_input_is_refused_with_its_cure(arguments, message):
    with pytest.raises(sw.InputError, match=message):
        sw.evaluate(**arguments)


def test_a_missing_grade_can_count_as_the_lowest():
    result = sw.evaluate(grade=[5, 4, None, "timeout"] * 10, missing="wrong")
    assert (result.rows, result["mean_grade"].value) == (40, 2.25)
    assert "no usable answer in 20 rows (50%)" in result.findings[0].message
    assert sw.evaluate(grade=[[1, np.nan], [1, 1]], missing="wrong")["mean_grade"].value == 0.75
    dropped = sw.evaluate(grade=[1, None] * 200, missing="drop", require="mean_grade>=0.9")
    assert (dropped.dropped, dropped.passed) == (200, False)


def test_a_weak_topic_is_found_and_an_even_model_is_left_alone():
    frame = answers(1500)
    result = sw.evaluate(data=frame, by="topic", features="topic")
    assert [gap.group for gap in result.gaps if gap.flagged] == ["law"]
    (weak,) = result.weak_slices
    assert weak.description == "topic = law"
    assert weak.error.value == pytest.approx(result.group("topic", "law")["mean_grade"].value)
    assert not sw.evaluate(data=frame, grade="rating", by="topic", features="topic").findings


def test_samples_that_nobody_declared_are_noticed_but_sorted_marks_are_not():
    assert codes(sw.evaluate(grade=marks(0.6, 200).repeat(5))) == ["ordered-rows"]
    assert codes(sw.evaluate(grade=np.sort(marks(0.6)))) == []


def test_an_own_metric_is_given_the_grades():
    good = sw.Metric.from_loss("good", lambda grade, _: grade >= 4, better="higher")
    found = sw.evaluate(grade=[5, 4, 3, 1] * 10, metrics=[good])["good"]
    assert (found.value, found.baseline) == (0.5, None)


@pytest.mark.parametrize(
    ("verb", "arguments"),
    [
        (sw.evaluate, {"by": "topic", "baseline": "old", "sample_weight": "weight"}),
        (sw.compare, {"grade": ["correct", "old"], "cluster": False}),
    ],
)
def test_batches_give_the_result_of_a_frame(verb, arguments, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", 300)
    answers().write_csv(tmp_path / "rows.csv")
    batched = verb(data=tmp_path / "rows.csv", memory="40kB", **arguments)
    assert_same(batched, verb(data=answers(), **arguments))


def test_files_with_several_samples_are_paired_by_their_prompts(tmp_path, cli):
    old, new = answers(rate=0.6), answers(seed=1)
    old.write_csv(tmp_path / "old.csv")
    new.reverse().write_parquet(tmp_path / "new.parquet")
    files = [str(tmp_path / name) for name in ("old.csv", "new.parquet")]
    command = ["compare", *files, "--key", "prompt_id", "-o", str(tmp_path / "out.json")]
    assert cli(*command, "--grade", "correct")[0] == 0
    found = sw.load(tmp_path / "out.json").difference("new", "old")
    grades = {"old": old["correct"], "new": new["correct"]}
    expected = sw.compare(grade=grades, cluster=old["prompt_id"]).difference("new", "old")
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


def test_the_result_is_saved_with_the_share_of_each_grade(tmp_path):
    result = sw.evaluate(grade=[5, 5, 4, 1] * 10)
    result.save(tmp_path / "result.json")
    assert sw.load(tmp_path / "result.json") == result
    shares = dict(zip(result.grades.grade, result.grades.share, strict=True))
    assert {grade: share for grade, share in shares.items() if share} == {1: 0.25, 4: 0.25, 5: 0.5}


def test_the_monitor_waits_for_grades_that_come_late(tmp_path):
    words = np.where(marks(0.8, 2000), "pass", "fail")
    sw.profile({"passed": words}).save(tmp_path / "usual.json")
    logs = {"id": np.arange(1500), "passed": [*words[:500], *[None] * 1000]}
    waiting = sw.monitor(tmp_path / "usual.json", logs, every=500)
    assert ([each.labelled for each in waiting.windows], waiting.alerts) == ([500, 0, 0], [])
    late = {"id": np.arange(500, 1000), "passed": np.where(marks(0.5, 500), "pass", "fail")}
    result = sw.monitor(tmp_path / "usual.json", logs, every=500, key="id", outcomes=late)
    assert [each.labelled for each in result.windows] == [500, 500, 0]
    assert [(each.window, each.subject) for each in result.alerts] == [(1, "mean_grade")]
    result.save(tmp_path / "page.html")  # It has no column to draw the drift of.
    assert "mean grade fell" in (tmp_path / "page.html").read_text()


def test_the_monitor_counts_a_blank_grade_as_wrong_if_told_to():
    reference, logs = {"grade": [5, 4] * 200, "x": [0, 1] * 200}, {"x": [0, 1] * 100}
    result = sw.monitor(reference, logs | {"grade": [5, None] * 100}, missing="wrong", every=200)
    assert result.windows[0].metrics["mean_grade"].value == 2.5
    assert sw.monitor(reference, logs, missing="wrong", every=200).windows[0].labelled == 0
