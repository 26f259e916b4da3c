from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import scorewell as sw
from benchmarks import gates
from scorewell.results.values import Finding
from scorewell.verbs.comparison.ranking import rank
from tests.problems import TASKS, problem


@pytest.mark.parametrize(
    ("generate", "size", "names"),
    [
        (gates.two_classes, gates.Size(100, 10), ["roc_auc", "recall", "log_loss"]),
        (gates.amounts, gates.Size(100, 100), ["rmse", "mae", "rmsle", "gamma_deviance"]),
    ],
)
def test_a_near_copy_that_fails_on_a_few_rows_seldom_passes(generate, size, names):
    change = gates.Change(gates.FAILS, failures=2)
    shares = gates.false_passes(generate, change, size, 400, names, seed=0, population=200_000)
    ours, textbook = np.array(list(shares.values())).T
    assert ours.max() <= 0.035
    assert textbook.max() > 0.07  # The case is a hard one.


def test_the_benchmark_measures_the_limits_that_the_gate_uses():
    def draw(rng):
        return gates.two_classes(rng, gates.EQUAL, gates.Size(200, 40))

    new, old = draw(np.random.default_rng(0))
    metrics = gates.tested_metrics(gates.BINARY)
    limits = gates.simulate(draw, metrics, 1, np.random.default_rng(0))
    scores = {"old": old.score, "new": new.score}
    for name in ("roc_auc", "accuracy", "f1", "log_loss"):
        for factor in (0.999, 1.001):
            margin = factor * limits[name][0, 1]
            result = sw.compare(old.truth, y_score=scores, metric=name, margin=margin)
            assert result.passed == (factor > 1)


@pytest.mark.parametrize("task", TASKS)
def test_identical_outputs_pass_by_every_metric(task):
    given = problem(task, 60, 0, weighted=task == "multiclass")
    names = set(sw.evaluate(**given)) - {"max_error", "selection_rate"}
    twice = {
        role: dict.fromkeys("ab", given[role]) for role in ("y_pred", "y_score") if role in given
    }
    for name in names:
        result = sw.compare(**given | twice, metrics=[name], champion="a", margin=0)
        gap = result.difference("b", "a")
        assert (result.passed, result.winner, gap.low, gap.high) == (True, None, 0, 0), name


def test_the_same_labels_from_other_scores_are_not_identical():
    given = problem("binary", 60, 0)
    scores = {"a": given["y_score"], "b": 0.25 + given["y_score"] / 2}
    result = sw.compare(given["y_true"], y_score=scores, metric="accuracy", champion="a")
    assert (result.difference("a", "b").value, result.passed) == (0, False)


def test_batches_see_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr("scorewell.columns.rows.SAMPLE", 50)
    truth = np.tile([0, 1], 2000)
    old = np.where(np.arange(4000) % 5 == 0, 1 - truth, truth)
    swapped = old.copy()
    swapped[[0, 2]] = old[[2, 0]]  # The counts stay the same.
    frame = pl.DataFrame({"y": truth, "old": old, "copy": old, "swapped": swapped})
    shy = pl.when(pl.int_range(4000) % 5 > 0).then("old")
    frame.with_columns(shy=shy).write_parquet(path := tmp_path / "rows.parquet")

    def gate(name):
        options = {"champion": "old", "memory": "300kB", "missing": "drop"}
        return sw.compare("y", ["old", name], data=path, **options).requirements[0]

    assert (gate("copy").outcome, gate("swapped").outcome) == ("met", "too-thin")
    assert "800 more rows unanswered" in gate("shy").message


def skipping(unanswered, old_unanswered=0, **options):
    """The champion is right on 80% of the rows, and the challenger on 90% of those it answers."""
    truth, places = np.tile([0.0, 1.0], 1000), np.arange(2000)
    old, new = (np.where(places % period == 0, 1 - truth, truth) for period in (5, 10))
    new[:unanswered], old[:old_unanswered] = np.nan, np.nan
    return sw.compare(truth, {"old": old, "new": new}, missing="drop", champion="old", **options)


@pytest.mark.parametrize(
    ("unanswered", "margin", "passes"),
    [(0, 0, True), (1, 0, False), (18, 0.01, True), (19, 0.01, False), (600, 0.1, False)],
)
def test_the_margin_allows_its_own_share_of_unanswered_rows(unanswered, margin, passes):
    """On such a row the difference could be -1 and not 0.1: a cost of 1.1 times their share."""
    result = skipping(unanswered, margin=margin)
    assert result.passed == passes
    assert ("unanswered" in result.requirements[0].message) != passes


def test_rows_that_both_leave_unanswered_cost_nothing():
    assert skipping(600, old_unanswered=600).passed


def test_skipping_rows_does_not_make_a_winner():
    few, many = skipping(20), skipping(600)
    assert (few.winner, many.winner) == ("new", None)
    assert "left 20 rows unanswered" in few.verdict
    assert "left 600 rows unanswered" in many.verdict
    worst_case = (0.9 * 1400 - (0.8 * 1400 + 600)) / 2000
    assert many.difference("new", "old").low < worst_case


@pytest.mark.parametrize(("unanswered", "passes"), [(1, True), (300, False)])
def test_unanswered_amounts_count_as_large_errors(unanswered, passes):
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 5, 1000)
    preds = {"old": truth + rng.normal(0, 1.3, 1000), "new": truth + rng.normal(0, 1, 1000)}
    preds["new"][:unanswered] = np.nan
    assert sw.compare(truth, preds, missing="drop", metric="rmse", margin=0.05).passed == passes


def test_a_margin_on_bias_is_on_its_size():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 5, 2000)
    biases = {"old": 1, "mirrored": -1, "worse": -2}
    preds = {name: truth + rng.normal(bias, 1, 2000) for name, bias in biases.items()}
    result = sw.compare(truth, preds, metric="bias", margin=0.3)
    assert [each.outcome for each in result.requirements] == ["met", "falls-short"]
    assert result.difference("worse", "old").value == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("champion", "metric", "outcome"),
    [
        ("good", "roc_auc", "falls-short"),
        ("good", "recall", "falls-short"),
        ("poor", "recall", "too-thin"),
        ("poor", "roc_auc", "met"),
    ],
)
def test_a_goal_that_one_model_cannot_reach(champion, metric, outcome):
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < 0.3
    scores = {"good": expit(rng.normal(5 * truth)), "poor": expit(rng.normal(0.3 * truth))}
    options = {"threshold": "precision>=0.9", "champion": champion, "margin": 0.9}
    (requirement,) = sw.compare(truth, y_score=scores, metric=metric, **options).requirements
    assert requirement.outcome == outcome
    assert ("precision>=0.9" in requirement.message) == (outcome != "met")


@pytest.mark.parametrize("code", ["invalid-predictions", "ordered-rows", "imbalance"])
@pytest.mark.parametrize("place", [1, 2])
def test_findings_that_bear_on_the_ranking_are_shown_for_every_model(code, place):
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 9, 300)
    result = sw.compare(truth, {f"m{i}": truth + rng.normal(0, 1 + i, 300) for i in range(3)})
    models, name = dict(result.models), f"m{place}"
    models[name] = replace(models[name], findings=[Finding(code, "note", "Seen.")])
    metric = gates.REGRESSION.named_metrics()[result.metric]
    again = rank(models, metric, result.differences)
    assert (Finding(code, "note", f"{name!r}: Seen.") in again.findings) == (code != "imbalance")
    assert ("cannot be sure" in again.verdict) == (code == "ordered-rows" and place == 1)
