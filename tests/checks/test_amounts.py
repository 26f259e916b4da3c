"""Counts, claims and prices: their true means are left alone, and their faults are named."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import scorewell as sw
from benchmarks.faults import FAMILIES, amounts, classifier, named_in_amounts, regressor
from scorewell.checks.amount_ranking import GINI_INDEX, ranked
from scorewell.checks.spread import Spread
from scorewell.columns.rows import Observations
from scorewell.kernels.projections import add_broken_line
from scorewell.wording import number, percent
from tests.problems import rows_of

KEYS = ("y_true", "y_pred")


def messages(result, code):
    return [finding.message for finding in result.findings if finding.code == code]


def severities(result):
    return {(finding.code, finding.severity) for finding in result.findings}


@pytest.mark.parametrize("family", FAMILIES)
def test_true_means_are_left_alone(family):
    assert named_in_amounts(family, 600, None, 40) <= 0.05
    result = sw.evaluate(**amounts(family, np.random.default_rng(0), 50_000, weighted=True))
    assert severities(result) == {("heteroscedastic", "note")}


def test_a_tail_that_is_a_little_longer_than_the_fitted_one_holds_no_outliers():
    rng = np.random.default_rng([0, 1_000_000, 3])
    amounts("lognormal", rng, 1_000_000)  # The next draw has a third more far rows than expected.
    given = amounts("lognormal", rng, 1_000_000, weighted=True, described=False)
    assert not messages(sw.evaluate(**given), "outliers")


@pytest.mark.parametrize("family", FAMILIES)
def test_planted_faults_are_named(family):
    assert named_in_amounts(family, 3000, "outliers", 4) == 1
    for fault in ("underpriced", "overpriced"):
        assert named_in_amounts(family, 50_000, fault, 1) == 1


@pytest.mark.parametrize("family", ["Poisson", "gamma", "lognormal"])
def test_a_noisier_slice_is_named(family):
    assert named_in_amounts(family, 30_000, "noisier", 1) == 1


@pytest.mark.parametrize("family", FAMILIES)
def test_prices_that_are_far_too_low_are_one_problem(family):
    given = amounts(family, np.random.default_rng(0), 10_000, "too low", weighted=True)
    result = sw.evaluate(**given, metrics=["rmse", "observed_expected"])
    (message,) = messages(result, "biased")
    assert ("biased", "problem") in severities(result)
    actual, predicted = (np.average(given[key], weights=given["sample_weight"]) for key in KEYS)
    assert message.startswith(f"Predictions are {percent(1 - predicted / actual)} too low")
    assert f"{result['observed_expected']} times" in message
    assert result.verdict.startswith("Do not use")


def test_predicting_no_claims_at_all_is_a_problem_though_mae_likes_it():
    given = amounts("Tweedie", np.random.default_rng(0), 5000, described=False)
    true, none = sw.evaluate(**given), sw.evaluate(**given | {"y_pred": np.zeros(5000)})
    assert none["mae"].value < true["mae"].value
    assert ("biased", "problem") in severities(none)
    assert "MAE would reward predicting too little" in " ".join(true.notes)


@pytest.mark.parametrize("change", [np.random.default_rng(1).permutation, lambda p: 0 * p + 1])
def test_useless_prices_still_lose_to_the_baseline(change):
    given = amounts("Tweedie", np.random.default_rng(0), 20_000, described=False)
    result = sw.evaluate(**given | {"y_pred": change(given["y_pred"])})
    assert ("no-better-than-baseline", "problem") in severities(result)


def few_claims(seed):
    rng = np.random.default_rng(seed)
    price = np.exp(-2.5 + 0.5 * rng.normal(size=1500))
    return rng.gamma(rng.poisson(price), 2000), 2000 * price


def test_true_prices_are_shown_to_rank_on_too_few_claims_to_show_smaller_errors():
    results = [sw.evaluate(*few_claims(seed)) for seed in range(20)]
    assert sum(bool(messages(each, "no-better-than-baseline")) for each in results) <= 3
    assert sum("ranks the rows better than the baseline" in each.verdict for each in results) >= 5


def test_prices_that_barely_vary_and_are_noise_are_not_said_to_rank():
    rng = np.random.default_rng(0)
    claims = (few_claims(seed)[0] for seed in range(40))
    results = [sw.evaluate(each, each.mean() * rng.lognormal(0, 0.01, 1500)) for each in claims]
    assert sum(not messages(each, "no-better-than-baseline") for each in results) <= 3


def test_the_gini_index_is_the_area_of_the_lorenz_curve():
    rng = np.random.default_rng(0)
    pred, weight = rng.integers(1, 9, 500).astype(float), rng.uniform(0.1, 1, 500)
    rows = rows_of("regression", rng.gamma(1, pred), pred, weight=weight)
    by_price = pd.DataFrame({"weight": weight, "amount": weight * rows.truth}).groupby(pred).sum()
    across, up = np.vstack([[0, 0], by_price.cumsum() / by_price.sum()]).T
    area = np.diff(across) @ (up[1:] + up[:-1]) / 2
    assert GINI_INDEX.values(ranked(Observations(rows), 0)).item() == pytest.approx(1 - 2 * area)


@pytest.mark.parametrize("metric", ["mae", "wape", "rmsle"])
def test_a_metric_that_rewards_underpricing_does_not_condemn_true_prices(metric):
    given = amounts("Tweedie", np.random.default_rng(0), 10_000, described=False)
    result = sw.evaluate(**given, metrics=[metric])
    assert not messages(result, "no-better-than-baseline")
    assert "rewards predicting too little" in " ".join(result.notes)
    given["y_pred"] = np.random.default_rng(1).permutation(given["y_pred"])
    assert ("no-better-than-baseline", "problem") in severities(
        sw.evaluate(**given, metrics=[metric])
    )


def test_cheap_prices_that_win_by_mae_are_called_unfit():
    given = amounts("Tweedie", np.random.default_rng(0), 10_000, described=False)
    prices = {"fair": given["y_pred"], "cheap": 0.6 * given["y_pred"]}
    result = sw.compare(given["y_true"], prices, metric="mae")
    assert result.winner == "cheap"
    assert "But 'cheap' is unfit to use as it is: predictions are" in result.verdict
    assert "MAE would reward predicting too little" in " ".join(result.notes)


def test_one_refund_does_not_change_what_the_verdict_counts():
    claims, price = few_claims(0)
    claims[0] = -50
    assert "in total for every 100 that occur" in sw.evaluate(claims, price).verdict


@pytest.mark.parametrize(("column", "value"), [("y_pred", 1e5), ("y_true", -1e5)])
def test_a_wild_prediction_or_refund_is_an_outlier(column, value):
    given = amounts("Tweedie", np.random.default_rng(0), 3000, described=False)
    given[column][7] = value
    assert "(worst: row 7)" in messages(sw.evaluate(**given), "outliers")[0]


def picked(frame, description):
    return frame.eval(re.sub(r" = (\w+)", r" == '\1'", description.replace("the prediction", "p")))


def frame_of(given):
    weight = given.get("sample_weight")
    frame = pd.DataFrame(given["features"]).assign(y=given["y_true"], p=given.get("y_pred"))
    return frame.assign(w=1.0 if weight is None else weight)


def mean(frame, column):
    return np.average(frame.eval(column), weights=frame.w)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("fault", ["noisier", "underpriced", "overpriced"])
def test_a_weak_slices_figures_can_be_recomputed(fault, weighted):
    given = amounts("gamma", np.random.default_rng(2), 10_000, fault, weighted)
    result, frame = sw.evaluate(**given), frame_of(given)
    assert result.weak_slices
    for weak, message in zip(result.weak_slices, messages(result, "weak-slice"), strict=True):
        inside = picked(frame, weak.description)
        here, rest = frame[inside], frame[~inside]
        assert (weak.share, weak.error.value, weak.elsewhere) == pytest.approx(
            (inside.mean(), mean(here, "abs(y - p)"), mean(rest, "abs(y - p)"))
        )
        assert (weak.actual, weak.predicted) == pytest.approx((mean(here, "y"), mean(here, "p")))
        known = {number(mean(part, of)) for part in (here, rest) for of in ("y", "p", "abs(y - p)")}
        figures = re.sub(r"\[.*?\]|\S+%", "", message.replace(weak.description, ""))
        assert len(quoted := re.findall(r"\d+\.\d+", figures)) == 4
        assert set(quoted) <= known
        assert percent(inside.mean()) in message
    side = {"noisier": "Errors are larger", "underpriced": "too low", "overpriced": "too high"}
    assert side[fault] in messages(result, "weak-slice")[0]


def test_a_weak_slice_of_classes_can_be_recomputed():
    given = classifier(np.random.default_rng(0), 5000, "weak-slice")
    weak = sw.evaluate(**given).weak_slices[0]
    inside, score = picked(frame_of(given), weak.description), given["y_score"]
    wrong, doubt = given["y_true"] != (score >= 0.5), np.minimum(score, 1 - score)
    assert (weak.error.value, weak.elsewhere, weak.expected) == pytest.approx(
        (wrong[inside].mean(), wrong[~inside].mean(), doubt[inside].mean())
    )


def bent(rng):
    given = amounts("gamma", rng, 5000, weighted=True)
    given["y_pred"] = given["y_pred"] * np.exp(0.2 * given["features"]["x2"])
    return given


def with_wild_rows(rng, fault):
    given = regressor(rng, 3000, fault)
    given["y_true"][:10] += 50
    return given


@pytest.mark.parametrize(
    ("make", "code", "figure"),
    [
        (lambda rng: amounts("lognormal", rng, 5000), "heteroscedastic", "abs(y - p)"),
        (lambda rng: with_wild_rows(rng, "heteroscedastic"), "heteroscedastic", "abs(y - p)"),
        (lambda rng: with_wild_rows(rng, "nonlinear"), "nonlinear", "y - p"),
        (bent, "biased", None),
    ],
)
def test_a_patterns_figures_can_be_recomputed(make, code, figure):
    given = make(np.random.default_rng(0))
    message, frame = messages(sw.evaluate(**given), code)[-1], frame_of(given)
    quoted = re.findall(r"(\S+) where (.+?)(?:, but|\. )", message)
    assert len(quoted) == 2
    for text, description in quoted:
        part = frame[picked(frame, description)]
        assert text == number(mean(part, figure) if figure else mean(part, "y") / mean(part, "p"))


def test_the_outliers_figures_can_be_recomputed():
    given = regressor(np.random.default_rng(0), 3000, "outliers")
    (message,) = messages(sw.evaluate(**given), "outliers")
    count, limit, share = re.search(r"(\d+) rows .* beyond (\S+) make up (\S+)", message).groups()
    errors = np.abs(given["y_true"] - given["y_pred"])
    far = errors[errors > float(limit)]
    assert (int(count), share) == (len(far), percent(far @ far / (errors @ errors)))

    given = amounts("gamma", np.random.default_rng(0), 3000, "outliers", weighted=True)
    (message,) = messages(sw.evaluate(**given), "outliers")
    rows = [int(row) for row in re.findall(r"row (\d+)", message)[:-1]]
    squares = given["sample_weight"] * (given["y_true"] - given["y_pred"]) ** 2
    assert f"make up {percent(squares[rows].sum() / squares.sum())} of" in message
    truth, pred = (number(given[key][rows[0]]) for key in KEYS)
    assert f"is {truth} and the prediction {pred}." in message


@pytest.mark.parametrize("task", ["amounts", "classes"])
def test_weak_slices_are_a_small_part_of_the_rows(task):
    rng = np.random.default_rng(0)
    x, z, pred = rng.random((3, 20_000))
    truth = pred + rng.normal(0, 0.1 + x)
    if task == "classes":
        pred = pred > 0.5
        truth = pred ^ (rng.random(20_000) < 0.5 * x)
    found = sw.evaluate(truth, pred, features={"x": x, "z": z}).weak_slices
    inside = [picked(pd.DataFrame({"x": x, "z": z}), weak.description) for weak in found]
    assert 0 < np.any(inside, axis=0).mean() <= 0.5


def test_the_expected_spread_follows_the_prediction_and_the_exposure():
    rng = np.random.default_rng(0)
    pred, weight = rng.lognormal(5, 1, 20_000), rng.uniform(0.1, 1, 20_000)
    deviation = 0.05 * pred / weight**0.5
    rows = rows_of("regression", rng.normal(pred, deviation), pred, weight=weight)
    ratios = Spread(rows).size(rows) / (deviation * (2 / np.pi) ** 0.5)
    assert np.quantile(ratios, [0.01, 0.99]) == pytest.approx(1, abs=0.2)


def test_a_broken_line_is_numpys():
    keys, knots, heights = np.linspace(-2, 5, 50), np.array([0.0, 1, 3]), np.array([2.0, -1, 4])
    add_broken_line(keys, knots, heights, out := np.ones(50))
    assert out == pytest.approx(1 + np.interp(keys, knots, heights))


@pytest.mark.parametrize(
    ("name", "truth", "pred"),
    [
        ("poisson_deviance", 0, -1),
        ("poisson_deviance", -1, -1),
        ("tweedie_deviance", 1, 0),
        ("tweedie_deviance", -1, 1),
        ("gamma_deviance", 0, 1),
        ("gamma_deviance", -1, -1),
        ("rmsle", -1, 1),
        ("rmsle", 1, -2),
    ],
)
def test_outside_its_domain_a_metric_is_undefined(name, truth, pred):
    result = sw.evaluate([truth, 1.5, 2, 3, 4, 5], [pred, 1, 2, 3.5, 4, 6], metrics=[name])
    assert np.isnan(result[name].value)
    assert "a prediction is" in result[name].undefined


@pytest.mark.parametrize(
    ("power", "name"), [(0, "mse"), (1, "poisson_deviance"), (1.5, "tweedie_deviance")]
)
def test_a_tweedie_scorer_goes_by_its_power(power, name):
    truth, pred = [0, 1.5, 2, 0, 4, 5], [1, 1, 2, 3.5, 4, 6]
    scorer = sk.make_scorer(sk.mean_tweedie_deviance, greater_is_better=False, power=power)
    expected = sk.mean_tweedie_deviance(truth, pred, power=power)
    assert sw.evaluate(truth, pred, metrics=[scorer])[name].value == pytest.approx(expected)


def test_a_deviance_prefers_the_true_prices_and_is_the_same_in_batches():
    given = amounts("Tweedie", np.random.default_rng(0), 6000)
    truth, pred, names = given["y_true"], given["y_pred"], ["tweedie_deviance", "rmsle"]
    assert sw.compare(truth, {"true": pred, "low": 0.6 * pred}, metric=names[0]).winner == "true"
    stream, whole = sw.Evaluator(metrics=names), sw.evaluate(truth, pred, metrics=names)
    for part in np.split(np.arange(6000), 3):
        stream.update(truth[part], pred[part])
    for name in names:
        ours, theirs = stream.result()[name], whole[name]
        assert (ours.low, ours.baseline) == pytest.approx((theirs.low, theirs.baseline))
