"""Predictions and true values in separate tables give the result of the joined table."""

import numpy as np
import pandas as pd
import pytest
from polars.testing import assert_frame_equal

import scorewell as sw

N = 400
SIZES = pytest.mark.parametrize("memory", ["1GiB", "60kB"])


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    p = rng.random(N).round(6)
    return pd.DataFrame(
        {
            "id": rng.permutation(N),
            "target": (rng.random(N) < p).astype(int),
            "score": p,
            "pred": (p > 0.5).astype(int),
            "region": rng.choice(["north", "south"], N),
            "w": rng.integers(1, 4, N),
        }
    )


def saved(answers, outcomes, **how):
    answers.to_csv("answers.csv", index=False)
    outcomes.to_csv("outcomes.csv", index=False, **how)
    return {"data": "answers.csv", "outcomes": "outcomes.csv", "key": "id"}


def assert_same(ours, theirs):
    assert_frame_equal(ours.to_frame(), theirs.to_frame())


@SIZES
def test_kaggles_layout(rows, memory):
    answers = rows[["id", "score"]].rename(columns={"score": "Survived"})
    outcomes = rows[["id", "target", "region"]].rename(columns={"target": "Survived"})[::-1]
    ours = sw.evaluate(**saved(answers, outcomes), memory=memory)
    assert_same(ours, sw.evaluate(rows.target, y_score=rows.score))


@SIZES
@pytest.mark.parametrize("as_frame", [None, "data", "outcomes"])
def test_other_columns_stand_in_either_table(rows, memory, as_frame):
    outcomes = rows[["id", "target", "region"]].astype({"id": float})[::-1]
    tables = {"data": rows[["id", "score", "w"]].astype({"id": str}), "outcomes": outcomes}
    given = saved(*tables.values(), sep=";", decimal=".") | {
        k: tables[k] for k in tables if k == as_frame
    }
    named = {"by": "region", "sample_weight": "w", "y_score": "score"}
    ours, joined = sw.evaluate(**given, **named, memory=memory), sw.evaluate(data=rows, **named)
    assert_same(ours, joined)
    assert_frame_equal(ours.to_frame("gaps"), joined.to_frame("gaps"))


@SIZES
def test_several_targets_with_their_own_decimal_marks(rows, memory):
    truth = pd.DataFrame({"id": rows.id, "a": rows.score + rows.w, "b": rows.score * 3})
    guess = truth.assign(a=truth.a + rows.score, b=truth.b - rows.pred)
    given = saved(guess, truth[::-1], sep=";", decimal=",")
    ours = sw.evaluate(["a", "b"], **given, memory=memory)
    assert ours["mae"].value == pytest.approx((rows.score.mean() + rows.pred.mean()) / 2)


@SIZES
@pytest.mark.parametrize(
    ("answers", "outcomes", "message", "unanswered"),
    [
        (range(N), range(3, N), r"answers.csv has 3 unmatched keys \(first at line 2:", False),
        (range(N - 3), range(N), r"outcomes.csv has 3 unmatched keys \(first at line 399:", True),
        (
            [*range(N), 5, 6, 7],
            range(N),
            r"answers.csv has 3 duplicate keys \(first at line 402",
            True,
        ),
        (
            range(N),
            [*range(N), 5, 6, 7],
            r"outcomes.csv has 3 duplicate keys \(first at line 402",
            False,
        ),
    ],
)
def test_rows_that_do_not_pair(rows, memory, answers, outcomes, message, unanswered):
    given = saved(rows.loc[answers, ["id", "pred", "w"]], rows.loc[outcomes, ["id", "target"]])
    given |= {"memory": memory, "sample_weight": "w"}
    with pytest.raises(sw.InputError, match=message):
        sw.evaluate(**given)
    result = sw.evaluate(**given, missing="drop", metrics=["accuracy"])
    assert (result.rows, result.dropped) == (N - 3, 3)
    assert any("has 3 " in note for note in result.notes)
    bar = f"accuracy>={result['accuracy'].low - 1e-4}"
    assert sw.evaluate(**given, missing="drop", require=bar).passed is not unanswered


@SIZES
def test_an_outcome_with_no_prediction_can_be_a_mistake(rows, memory):
    given = saved(rows[["id", "pred"]][:-50], rows[["id", "target"]])
    result = sw.evaluate(**given, missing="wrong", memory=memory)
    assert result["accuracy"].value == pytest.approx((rows.pred == rows.target)[:-50].sum() / N)


@SIZES
def test_a_bad_cell_is_named_by_its_own_file_and_line(rows, memory):
    outcomes = rows[["id", "target"]][::-1].astype(object)
    outcomes.iloc[8, 1] = None
    with pytest.raises(sw.InputError, match=r"of outcomes.csv has 1 missing value \(at line 10\)"):
        sw.evaluate(**saved(rows[["id", "score"]], outcomes), memory=memory)


def test_a_copy_of_the_truth_is_not_taken_for_a_prediction(rows):
    given = {"outcomes": rows[["id", "target"]], "key": "id"}
    with pytest.raises(sw.InputError, match="predicted or a copy"):
        sw.evaluate(data=rows[["id", "target", "score"]], **given)
    assert_same(sw.evaluate(data=rows, **given), sw.evaluate(data=rows))
    named = sw.evaluate(data=rows[["id", "target", "score"]], y_score="score", **given)
    assert named["accuracy"].value == (rows.pred == rows.target).mean()


def test_comparing_columns_or_submissions(rows, cli):
    rows["noisy"] = (rows.score + np.random.default_rng(1).random(N)) / 2
    joined = sw.compare("target", y_score=["score", "noisy"], data=rows)
    given = saved(rows[["id", "score", "noisy"]], rows[["id", "target"]][::-1])
    assert_same(sw.compare(y_score=["score", "noisy"], **given, memory="60kB"), joined)
    for name, step in (("score", 1), ("noisy", -1)):
        rows[["id", name]][::step].to_csv(f"{name}.csv", index=False, header=["id", "target"])
    joining = ["--outcomes", "outcomes.csv", "--key", "id"]
    assert cli("compare", "score.csv", "noisy.csv", *joining, "-o", "out.json")[0] == 0
    assert_same(sw.load("out.json"), joined)


@pytest.mark.parametrize("target", ["answers.json", "outcomes.json"])
def test_neither_input_is_overwritten(rows, cli, target):
    rows[["id", "score"]].to_json("answers.json", orient="records")
    rows[["id", "target"]].to_json("outcomes.json", orient="records")
    joining = ["--outcomes", "outcomes.json", "--key", "id"]
    assert cli("evaluate", "answers.json", *joining, "-o", target)[0] == 2
    assert len(pd.read_json(target)) == N


def test_tables_with_no_key_in_common(rows):
    outcomes = rows[["id", "target"]].assign(id=rows.id + N)
    with pytest.raises(sw.InputError, match="no row has both"):
        sw.evaluate(data=rows[["id", "score"]], outcomes=outcomes, key="id", missing="drop")


def test_outcomes_and_key_need_each_other(rows):
    with pytest.raises(sw.InputError, match="needs key="):
        sw.evaluate(data=rows, outcomes=rows)
    with pytest.raises(sw.InputError, match="outcomes="):
        sw.evaluate(data=rows, key="id")
