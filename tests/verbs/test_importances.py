"""The loss when a feature is shuffled: its value, its interval and where it is shown."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression

import scorewell as sw
from benchmarks import importances as simulation
from scorewell.verbs.validation import importances

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
AMOUNT = X @ [2, 0.5, 0] + rng.normal(size=600)
FLAG = (AMOUNT > 0) * 1
LINE, LOGISTIC = LinearRegression().fit(X, AMOUNT), LogisticRegression().fit(X, FLAG)


class Weighing:
    def __init__(self, *weights):
        self.weights = np.array(weights)

    def predict(self, rows):
        return rows @ self.weights


def values(result):
    return [result.importances[place].value for place in range(3)]


@pytest.mark.parametrize(
    ("model", "y", "scoring"),
    [
        (LINE, AMOUNT, "neg_root_mean_squared_error"),
        (LINE, AMOUNT, "r2"),
        (LOGISTIC, FLAG, "roc_auc"),
        (LOGISTIC, FLAG, "neg_log_loss"),
        (LOGISTIC, FLAG, "f1"),
    ],
)
def test_agrees_with_scikit_learn(model, y, scoring):
    weight = np.where(X[:, 0] > 1, 5.0, 1.0)
    options = {"scoring": scoring, "n_repeats": 10, "sample_weight": weight, "random_state": 0}
    expected = permutation_importance(model, X, y, **options)
    found = values(sw.validate(model, X, y, metric=scoring, sample_weight=weight))
    assert (np.abs(found - expected.importances_mean) <= 2 * expected.importances_std).all()


@pytest.mark.parametrize("design", [simulation.independent, simulation.clustered])
def test_intervals_are_as_wide_as_the_values_vary(design):
    value, low, high = simulation.simulate(design, "rmse", 1000, runs=100)
    truth = simulation.true_importances(design, "rmse", 400_000)
    assert ((low <= truth) & (truth <= high)).mean() >= 0.92
    assert (high - low).mean(0) / (2 * 1.96 * value.std(0)) == pytest.approx(1.1, abs=0.25)


def test_the_interval_allows_for_the_values_that_a_row_lends():
    """For y = x, the loss in MSE is twice x's variance, whose own variance is 8 over the rows."""
    x = np.random.default_rng(1).normal(size=(20_000, 1))
    found = sw.validate(Weighing(1.0), x, x[:, 0], metric="mse").importances[0]
    assert (found.high - found.low) / (2 * 1.96) == pytest.approx((8 / 20_000) ** 0.5, rel=0.15)


def test_a_feature_that_only_breaks_ties_has_no_importance():
    rare = (AMOUNT > 3) * 1
    found = sw.validate(Weighing(1, 0, 1e-12), X, rare, metric="average_precision")
    assert found.importances[2].value == 0


def test_rows_that_do_not_count_are_not_shuffled():
    weight, y = np.ones(600), AMOUNT.copy()
    weight[50:100], y[:50] = 0, np.nan
    found = sw.validate(LINE, X, y, sample_weight=weight, missing="drop")
    assert found.importances == sw.validate(LINE, X[100:], AMOUNT[100:]).importances


@pytest.mark.parametrize("metric", ["bias", "median_absolute_error", "max_error", "relative_mae"])
def test_every_kind_of_metric(metric):
    found = sw.validate(LINE, X, AMOUNT, metric=metric, time=np.arange(600)).importances[0]
    assert (found.low is None) == (metric == "max_error")
    assert abs(found.value) < 0.01 if metric == "bias" else found.value > 0.5


def test_many_rows_and_features_are_bounded(monkeypatch):
    monkeypatch.setattr(importances, "MOST_ROWS", 300)
    monkeypatch.setattr(importances, "MOST_FEATURES", 2)
    thin = sparse.csr_matrix(X * (np.abs(X) > [0, 2, 1]))
    found = sw.validate(LINE, thin, AMOUNT)
    assert set(found.importances) == {"x0", "x2"}
    assert found.notes == [
        "Only 2 of the 3 features were shuffled.",
        "Features were shuffled in a random 300 rows.",
    ]
    rare = (AMOUNT > 3) * 1
    assert "random" not in " ".join(sw.validate(LOGISTIC, X, rare).notes)


def test_a_feature_that_the_model_cannot_take_shuffled_is_undefined():
    class Strict:
        def predict(self, rows):
            if (rows[:, 0] > rows[:, 1]).any():
                raise ValueError("it ends before it starts")
            return rows[:, 2]

    found = sw.validate(Strict(), X[:, [0, 0, 0]], AMOUNT).importances
    assert "ends before it starts" in found[0].undefined
    assert next(iter(found)) == "x2"


def test_they_can_be_switched_off():
    found = sw.validate(LINE, X, AMOUNT, importances=False)
    assert (found.importances, found.importance_metric) == ({}, None)
    assert "shuffled" not in repr(found)


@pytest.mark.parametrize("model", [LINE, {"line": LINE, "other": Weighing(1, 0, 0)}])
def test_they_are_saved_and_shown(model, tmp_path):
    result = sw.validate(model, X, AMOUNT)
    own = result if model is LINE else result.models["line"]
    for name in ("r.json", "r.md", "r.html"):
        result.save(tmp_path / name)
    loaded = sw.load(tmp_path / "r.json")
    assert loaded.to_frame("importances").equals(result.to_frame("importances"))
    assert values(loaded if model is LINE else loaded.models["line"]) == values(own)
    page = (tmp_path / "r.html").read_text()
    for text in (repr(loaded), (tmp_path / "r.md").read_text(), page):
        assert str(own.importances["x0"]) in text
    assert "How much worse RMSE gets</p>" in page
