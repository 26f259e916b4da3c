import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import scorewell as sw
from benchmarks.winners import delong, models, winners
from scorewell.inference.paired import holm

TRUTH, SCORES = models(np.random.default_rng(0), 1500, 0.3, [1.5, 1.5, 0.7])


def test_leaderboard_and_contenders():
    result = sw.compare(TRUTH, y_score=SCORES)
    assert (result.winner, set(result.contenders), list(result.models)[2]) == (
        None,
        {"m0", "m1"},
        "m2",
    )
    assert "cannot tell" in result.verdict
    assert result.rows_needed > 0
    assert result.models["m2"]["f1"] == sw.evaluate(TRUTH, y_score=SCORES["m2"])["f1"]
    assert (
        sw.compare(TRUTH, y_score={k: SCORES[k] for k in ("m2", "m0")}, metric="log_loss").winner
        == "m0"
    )


def test_differences_are_a_minus_b():
    result = sw.compare(TRUTH, y_score=SCORES)
    gap, back = result.difference("m0", "m1"), result.difference("m1", "m0")
    assert gap.value == result.models["m0"]["roc_auc"].value - result.models["m1"]["roc_auc"].value
    assert (back.value, back.low, back.high) == (-gap.value, -gap.high, -gap.low)
    assert gap.p_value == pytest.approx(delong(TRUTH, SCORES["m0"], SCORES["m1"]), rel=1e-9)
    losses = [(TRUTH - SCORES[name]) ** 2 for name in ("m0", "m1")]
    assert result.difference("m0", "m1", "brier").p_value == pytest.approx(
        stats.ttest_rel(*losses).pvalue, rel=0.02
    )


def test_accuracy_uses_mid_p_mcnemar():
    right = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [59, 6, 16, 80], axis=0)
    gap = sw.compare(np.ones(161, int), dict(zip("ab", right.T, strict=True))).difference(
        "a", "b", "accuracy"
    )
    assert gap.p_value == pytest.approx(
        2 * stats.binom.cdf(6, 22, 0.5) - stats.binom.pmf(6, 22, 0.5)
    )


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize("metric", ["roc_auc", "f1", "rmse"])
def test_equal_models_seldom_have_a_winner(metric):
    assert winners(metric, 100, 0.3, [1.5] * 2, 400)[0] <= 0.05 + 2 * (0.05 * 0.95 / 400) ** 0.5


def test_identical_models_tie():
    result = sw.compare(TRUTH, y_score={"a": SCORES["m0"], "b": SCORES["m0"]})
    assert (result.winner, result.rows_needed) == (None, None)
    assert {gap.p_value for gap in result.differences} == {1}


def test_regression_and_dropped_rows(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=300)
    preds = {"loose": truth + rng.normal(0, 2, 300), "tight": truth + rng.normal(0, 1, 300)}
    preds["loose"][7] = np.nan
    result = sw.compare(truth, preds, missing="drop", metric="median_absolute_error")
    assert (result.winner, result.models["tight"].rows, result.models["tight"].dropped) == (
        "tight",
        299,
        1,
    )
    result.save(tmp_path / "result.json")
    assert sw.load(tmp_path / "result.json").to_dict() == result.to_dict()


@pytest.fixture
def files(tmp_path):
    frames = {
        k: pl.DataFrame({"id": range(1500), "actual": TRUTH, "score": s}) for k, s in SCORES.items()
    }
    frames["shuffled"] = frames["m2"].sample(fraction=1, shuffle=True, seed=0)
    frames["doubled"] = frames["m2"].with_columns(id=pl.col("id") // 2)
    frames["short"] = frames["m2"][1:]
    for name, frame in frames.items():
        frame.write_csv(tmp_path / f"{name}.csv")
    return lambda *names: [tmp_path / f"{name}.csv" for name in names]


def test_files_pair_by_position_or_key(cli, files):
    by_position = json.loads(cli("compare", *files("m0", "m2"), "--json")[1])
    by_key = json.loads(cli("compare", *files("m0", "shuffled"), "--key", "id", "--json")[1])
    assert by_position["winner"] == by_key["winner"] == "m0"
    assert by_position["differences"][0]["p_value"] == by_key["differences"][0]["p_value"]


@pytest.mark.parametrize(
    ("other", "options", "cause"),
    [
        ("shuffled", [], "--key"),
        ("short", [], "1,500 rows but 'short' has 1,499"),
        ("short", ["--key", "id"], "unmatched key"),
        ("doubled", ["--key", "id"], "duplicate key"),
    ],
)
def test_files_that_do_not_pair_are_refused(other, options, cause, cli, files):
    status, _, error = cli("compare", *files("m0", other), *options)
    assert status == 2
    assert cause in error


@pytest.mark.parametrize(
    ("challenger", "margin", "status", "words"),
    [("m1", 0.05, 0, "PASS"), ("m1", 0.001, 1, "too thin"), ("m2", 0.05, 1, "falls short")],
)
def test_a_challenger_must_be_no_worse(challenger, margin, status, words, cli, files):
    found, out, _ = cli("compare", *files("m0", challenger), "--champion", "m0", "--margin", margin)
    assert found == status
    assert words in " ".join(out.split())


def test_evaluate_exits_1_on_a_failed_requirement(cli, files):
    assert [
        cli("evaluate", *files("m0"), "--require", bar)[0] for bar in ("f1>=0.5", "f1>=0.9", "f1")
    ] == [0, 1, 2]
