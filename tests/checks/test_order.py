"""Findings on rows whose errors follow one another."""

import numpy as np
import pytest
from scipy.special import expit

import scorewell as sw
from tests.summaries.test_periods import lingering


def codes(result):
    return {finding.code for finding in result.findings}


def arguments(task, rng, noise):
    signal = 2 * rng.normal(size=len(noise))
    if task == "amounts":
        return {"y_true": signal + noise, "y_pred": signal}
    if task == "classes":
        actual = rng.integers(3, size=len(noise))
        return {"y_true": actual, "y_pred": (actual + (noise > 0.6)) % 3}
    actual = (signal + 1.7 * noise > 0).astype(int)
    if task == "labels":
        return {"y_true": actual, "y_pred": (signal > 0).astype(int)}
    return {"y_true": actual, "y_score": expit(signal)}


TASKS = ["amounts", "classes", "labels", "scores"]


@pytest.mark.parametrize("rows", [1000, 30_000])
@pytest.mark.parametrize("task", TASKS)
def test_errors_in_order_make_the_verdict_unsure(task, rows):
    rng = np.random.default_rng(0)
    given = arguments(task, rng, lingering(rng, rows))
    result = sw.evaluate(**given)
    assert "ordered-rows" in codes(result)
    assert "cannot be sure" in result.verdict
    assert "ordered-rows" not in codes(sw.evaluate(**given, time=np.arange(rows)))


def test_long_runs_of_faintly_alike_rows_are_seen():
    rng = np.random.default_rng(0)
    noise = 0.2 * rng.normal(size=40).repeat(5000) + rng.normal(size=200_000)
    assert "ordered-rows" in codes(sw.evaluate(**arguments("amounts", rng, noise)))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("folds", [1, 5])
@pytest.mark.parametrize("keys", [(), (0,), (1,), (0, 1), (1, 0)])
def test_sorting_is_no_dependence(task, folds, keys):
    rng = np.random.default_rng(0)
    given = arguments(task, rng, rng.normal(size=2000))
    columns = list(given.values())
    fold = np.arange(2000) % folds
    order = np.lexsort([*(columns[key] for key in keys), fold])
    assert "ordered-rows" not in codes(sw.evaluate(**{k: v[order] for k, v in given.items()}))


@pytest.mark.parametrize("task", ["amounts", "scores"])
def test_errors_that_linger_make_no_false_findings_in_time(task):
    rng, alarms = np.random.default_rng(0), {"time": 0, "none": 0}
    for _ in range(40):
        given = arguments(task, rng, lingering(rng, 1500, 0.95))
        given["features"] = {"slow": lingering(rng, 1500, 0.98), "month": np.arange(1500) // 125}
        for name, time in (("time", np.arange(1500)), ("none", None)):
            found = codes(sw.evaluate(**given, time=time))
            alarms[name] += bool(found - {"autocorrelated", "ordered-rows", "too-few-rows"})
    assert alarms["time"] <= 4
    assert alarms["none"] >= 20


def test_a_real_pattern_is_still_found_in_time():
    rng = np.random.default_rng(0)
    age, signal = rng.normal(size=(2, 1500))
    actual = 3 * signal + lingering(rng, 1500) + 0.4 * age**2
    result = sw.evaluate(actual, 3 * signal + 0.4, features={"age": age}, time=np.arange(1500))
    assert {"nonlinear", "autocorrelated"} <= codes(result)


def test_counts_in_order_are_not_taken_for_a_table_of_counts():
    rng = np.random.default_rng(0)
    predicted = rng.integers(200, size=3000)
    actual = predicted + np.rint(20 * lingering(rng, 3000))
    assert "ordered-rows" in codes(sw.evaluate(actual, predicted, task="regression"))
