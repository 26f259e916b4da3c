"""Requirements on every group and on every class."""

import numpy as np
import polars as pl
import pytest

import scorewell as sw

TRUTH = np.arange(2000) % 2
REGION = np.where(np.arange(2000) < 200, "north", "south")
PRED = np.where((REGION == "north") & (np.arange(2000) % 4 == 1), 0, TRUTH)


def outcome(bar, truth=TRUTH, pred=PRED, **options):
    (requirement,) = sw.evaluate(truth, pred, require=bar, **options).requirements
    return requirement


@pytest.mark.parametrize(
    ("bar", "expected"),
    [
        ("recall>=0.8", "met"),
        ("recall>=0.8 in every group", "falls-short"),
        ("sensitivity >= 0.45 for each group", "too-thin"),
        ("fnr<0.7 IN ALL GROUPS", "met"),
    ],
)
def test_every_group_must_clear_the_bar(bar, expected):
    found = outcome(bar, by={"region": REGION})
    assert found.outcome == expected
    assert ("where region is 'north'" in found.message) == ("group" in bar.lower())


@pytest.mark.parametrize(
    ("bar", "rows"),
    [("recall", slice(0, 40, 2)), ("accuracy", slice(1001, 1201, 2)), ("recall", [1])],
)
def test_a_group_that_cannot_show_it_does_not_pass(bar, rows):
    group = np.zeros(2000, int)
    group[rows] = 1
    assert outcome(f"{bar}>=0.5 in every group", by=group).outcome == "too-thin"


def test_unanswered_rows_could_hide_a_group():
    pred = np.where(REGION == "north", np.nan, PRED)
    found = outcome("recall>0.8 in every group", pred=pred, by=REGION, missing="drop")
    assert (found.outcome, "200 unanswered" in found.message) == ("too-thin", True)


def test_every_class_must_clear_the_bar():
    truth = np.array(["ant", "bee", "cat"] * 200)
    pred = np.where((truth == "cat") & (np.arange(600) % 2 == 0), "ant", truth)
    failed = outcome("recall>=0.8 for each class", truth, pred)
    assert (failed.outcome, "0.500" in failed.message) == ("falls-short", True)
    assert "for class 'cat'" in failed.message
    assert outcome("precision>=0.5 for each class", truth, pred).outcome == "met"
    unseen = outcome("recall>=0.2 for each class", truth, pred, labels=[*truth[:3], "dog"])
    assert unseen.outcome == "too-thin"


@pytest.mark.parametrize(
    ("bar", "options", "message"),
    [
        ("recall>=0.8 in every group", {}, "needs groups"),
        ("accuracy>=0.8 for each class", {}, "no value for each class"),
        ("recall>=0.8 for each class", {"task": "regression"}, "needs classes"),
        ("recall>=0.8 in some groups", {}, "may go on with 'in every group'"),
    ],
)
def test_a_bar_that_cannot_apply_is_refused(bar, options, message):
    with pytest.raises(sw.InputError, match=message):
        outcome(bar, **options)


def test_on_the_command_line(cli, tmp_path):
    pl.DataFrame({"actual": TRUTH, "predicted": PRED, "region": REGION}).write_csv(
        tmp_path / "a.csv"
    )
    bar = "recall>=0.8 in every group"
    status, output, _ = cli("evaluate", tmp_path / "a.csv", "--by", "region", "--require", bar)
    assert (status, f"FAIL {bar}" in output) == (1, True)


def test_a_metric_that_never_has_an_interval_is_not_said_to_need_more_rows():
    predicted, errors = np.random.default_rng(0).normal(size=(2, 200))
    result = sw.evaluate(predicted + errors, predicted, require="max_error<=1000")
    assert not result.passed
    assert result.verdict.endswith("Require a metric that has an interval.")
