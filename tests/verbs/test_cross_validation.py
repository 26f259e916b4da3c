import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from lightgbm import LGBMClassifier
from scipy import sparse, stats
from sklearn import linear_model, svm
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.impute import SimpleImputer
from sklearn.metrics import average_precision_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import scorewell as sw

X, Y = make_classification(300, 6, flip_y=0.2, random_state=0)
LOGISTIC, FOLDS = (
    linear_model.LogisticRegression(),
    StratifiedKFold(5, shuffle=True, random_state=0),
)


def codes(result):
    return {finding.code for finding in result.findings}


@pytest.mark.parametrize("wrap", [np.asarray, sparse.coo_array, pd.DataFrame, pl.DataFrame])
def test_values_are_those_of_out_of_fold_predictions(wrap):
    score = cross_val_predict(LOGISTIC, X, Y, cv=FOLDS, method="predict_proba")[:, 1]
    found, alone = (
        sw.cross_validate(LOGISTIC, wrap(X), Y)["roc_auc"],
        sw.evaluate(Y, y_score=score)["roc_auc"],
    )
    by_fold = cross_val_score(LOGISTIC, X, Y, cv=FOLDS, scoring="roc_auc")
    assert found.value == pytest.approx(by_fold.mean(), abs=1e-4)
    assert (found.high - found.low) / (alone.high - alone.low) == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize(
    "model",
    [LGBMClassifier(n_estimators=10, verbose=-1), make_pipeline(StandardScaler(), svm.SVC())],
)
def test_text_labels_weights_and_groups(model, tmp_path):
    arguments = {
        "groups": np.arange(300) // 5,
        "sample_weight": np.arange(300) % 4,
        "positive": "a",
    }
    result = sw.cross_validate(
        model, X, np.array(["b", "a"])[Y], learning_curve=True, repeats=2, **arguments
    )
    assert (result.rows, len(result.validation.learning_curve)) == (300, 4)
    assert result["roc_auc"].value > 0.7
    result.save(tmp_path / "report.html")


class Spy(RegressorMixin, BaseEstimator):
    """Predicts 1 for a first feature seen in training, plus 2 if it trained on a larger one."""

    def fit(self, X, y):
        self.seen_ = X[:, 0]
        return self

    def predict(self, X):
        return np.isin(X[:, 0], self.seen_) + 2.0 * (X[:, 0] < self.seen_.max())


def test_groups_and_times_do_not_leak():
    keys = np.random.default_rng(0).integers(0, 30, 300)
    assert set(sw.cross_validate(Spy(), keys[:, None], X[:, 0], groups=keys).scatter.predicted) == {
        0,
        2,
    }
    assert set(sw.cross_validate(Spy(), keys[:, None], X[:, 0], time=keys).scatter.predicted) == {0}


def test_overfit_and_underfit():
    assert "overfit" in codes(sw.cross_validate(DecisionTreeClassifier(), X, Y))
    assert "underfit" in codes(sw.cross_validate(linear_model.Ridge(), X, X[:, 0] ** 2))
    assert not {"overfit", "underfit"} & codes(sw.cross_validate(LOGISTIC, X, Y))


def test_estimators_are_compared_by_the_corrected_t_test():
    models = {"logistic": LOGISTIC, "tree": DecisionTreeClassifier(random_state=0)}
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    result = sw.cross_validate(models, X, Y, cv)
    gaps = np.subtract(
        *(cross_val_score(m, X, Y, cv=cv, scoring="roc_auc") for m in models.values())
    )
    expected = 2 * stats.t.sf(gaps.mean() / (gaps.var(ddof=1) * (1 / 10 + 1 / 4)) ** 0.5, 9)
    assert result.difference("logistic", "tree").p_value == pytest.approx(expected)
    assert result.winner == ("logistic" if expected < 0.05 else None)


def test_splits_that_would_mislead():
    with (
        pytest.raises(sw.InputError, match="both sides"),
        pytest.warns(UserWarning, match="groups"),
    ):
        sw.cross_validate(LOGISTIC, X, Y, FOLDS, groups=np.arange(300) // 5)
    assert "roc_auc" not in sw.cross_validate(LOGISTIC, X[:30], Y[:30], LeaveOneOut())
    assert sw.cross_validate({"a": LOGISTIC, "b": LOGISTIC}, X, Y).winner is None


class OwnScale(GaussianNB):
    """Ranks rows as its parent does, on a scale that differs from fit to fit."""

    def predict_proba(self, X):
        scale = 0.05 + 0.9 * (self.theta_[0, 0] * 1e4 % 1)
        chance = scale + super().predict_proba(X)[:, 1] / 100
        return np.column_stack([1 - chance, chance])


@pytest.mark.parametrize("repeats", [1, 2])
def test_no_figure_ranks_one_folds_scores_against_anothers(repeats):
    side, models = np.arange(300) % 2, {"plain": GaussianNB(), "scaled": OwnScale()}
    result = sw.cross_validate(models, X, Y, by={"side": side}, repeats=repeats, metric="roc_auc")
    plain, scaled = result.models["plain"], result.models["scaled"]
    for metric in ("roc_auc", "average_precision"):
        for ours, theirs in zip([plain, *plain.slices], [scaled, *scaled.slices], strict=True):
            expected = theirs[metric].value, theirs[metric].low, theirs[metric].high
            assert (ours[metric].value, ours[metric].low, ours[metric].high) == pytest.approx(
                expected
            )
    assert (result.winner, result.difference("plain", "scaled").value) == (None, pytest.approx(0))
    (curve,) = scaled.curves
    area = np.trapezoid([0, *curve.recall], [0, *curve.false_positive_rate])
    assert area == pytest.approx(scaled["roc_auc"].value, abs=0.002)


def test_the_tables_give_the_figures_again(tmp_path):
    models = {"logistic": LOGISTIC, "tree": DecisionTreeClassifier(max_depth=2)}
    result = sw.cross_validate(models, X, Y, threshold=0.3)
    folds, predictions = (
        result.to_frame(name).filter(model="tree") for name in ("folds", "predictions")
    )
    assert (predictions["row"].to_list(), predictions["actual"].to_list()) == ([*range(300)], [*Y])
    parts = predictions.sort("fold").partition_by("fold")
    by_fold = [average_precision_score(part["actual"], part["prob_1"]) for part in parts]
    tree = result.models["tree"]
    assert folds["average_precision"].to_list() == pytest.approx(by_fold)
    assert tree["average_precision"].value == pytest.approx(np.mean(by_fold))
    assert tree["accuracy"].value == (predictions["actual"] == predictions["predicted"]).mean()
    for gap in result.differences:
        a, b = (result.models[name][gap.metric].value for name in (gap.a, gap.b))
        if gap.metric == "observed_expected":  # Models are compared by its distance from 1.
            a, b = abs(a - 1), abs(b - 1)
        assert gap.value == pytest.approx(a - b)
    result.save(tmp_path / "result.json")
    assert sw.load(tmp_path / "result.json").to_frame("folds").equals(result.to_frame("folds"))
    with pytest.raises(sw.InputError, match="not saved"):
        sw.load(tmp_path / "result.json").to_frame("predictions")


def test_folds_that_are_single_groups_show_how_groups_differ():
    rng, groups = np.random.default_rng(0), np.arange(1600) % 8
    truth = rng.random(1600) < 0.5
    feature = rng.normal(truth * groups / 3)[:, None]
    result = sw.cross_validate(LOGISTIC, feature, truth, LeaveOneGroupOut(), groups)
    areas = result.to_frame("folds")["roc_auc"]
    assert result["roc_auc"].high - result["roc_auc"].low > 2 * 2.36 * areas.std() / 8**0.5


def test_a_difference_in_a_few_rows_is_no_win_though_every_fold_has_it():
    class Slips(GaussianNB):
        def predict(self, X):
            return super().predict(X) ^ (np.arange(len(X)) == 0)

    models, exact = {"a": GaussianNB(), "b": Slips()}, Y[:, None] + X[:, :1] / 100
    assert sw.cross_validate(models, exact, Y, 3, metric="accuracy").winner is None


@pytest.mark.parametrize("cv", [4, TimeSeriesSplit(4)])
def test_time_orders_the_rows_for_any_splitter(cv):
    days = np.random.default_rng(0).integers(0, 23, 300)
    result = sw.cross_validate(Spy(), days[:, None], X[:, 0], cv, time=days)
    assert set(result.scatter.predicted) == {0}
    blocks = sw.cross_validate(Spy(), days[:, None], X[:, 0], KFold(3), time=days)
    assert np.all(
        np.diff(blocks.to_frame("predictions")["fold"].to_numpy()[days.argsort(kind="stable")]) >= 0
    )
    assert any("later than" in note for note in blocks.notes)


def test_groups_stay_whole_in_time():
    days, users = np.arange(300) // 10, np.arange(300) % 10
    for keys, allowed in ((days, {0}), (users, {0, 2})):
        result = sw.cross_validate(Spy(), keys[:, None], X[:, 0], groups=users, time=days)
        assert set(result.scatter.predicted) <= allowed
    with (
        pytest.raises(sw.InputError, match="both sides"),
        pytest.warns(UserWarning, match="groups"),
    ):
        sw.cross_validate(Spy(), X, X[:, 0], TimeSeriesSplit(3), groups=users, time=days)
    with pytest.raises(sw.InputError, match="rows that it trains on"):
        sw.cross_validate(Spy(), X, X[:, 0], [(np.arange(200), np.arange(150, 300))])


def test_a_forest_that_recalls_its_rows_is_not_called_overfit():
    features, truth = make_classification(500, 6, flip_y=0.35, random_state=0)
    result = sw.cross_validate(RandomForestClassifier(50), features, truth)
    assert result.validation.train - result.validation.test > 0.1
    assert "overfit" not in codes(result)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_groups_and_weights_reach_an_inner_search(routing, in_pipeline):
    groups, weights = np.arange(300) // 5, 1 + np.arange(300) % 3
    with sklearn.config_context(enable_metadata_routing=routing):
        inner = linear_model.LogisticRegression()
        if routing:
            inner.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        model = GridSearchCV(inner, {"C": [0.1, 1]}, cv=GroupKFold(2))
        model = make_pipeline(FunctionTransformer(), model) if in_pipeline else model
        result = sw.cross_validate(model, X, Y, 2, groups, sample_weight=weights)
    assert result["roc_auc"].value > 0.8


def test_scikit_learns_configuration_reaches_the_fits():
    frame = pd.DataFrame(X[:, :2], columns=["a", "b"])
    model = make_pipeline(
        SimpleImputer(), make_column_transformer(("passthrough", ["b"])), LOGISTIC
    )
    with sklearn.config_context(transform_output="pandas"):
        assert sw.cross_validate(model, frame, Y, n_jobs=2).rows == 300


def test_a_precomputed_kernel_scores_as_the_kernel_itself():
    given = sw.cross_validate(svm.SVC(kernel="precomputed"), X @ X.T, Y, learning_curve=True)
    expected = sw.cross_validate(svm.SVC(kernel="linear"), X, Y, learning_curve=True)
    assert given["roc_auc"].value == pytest.approx(expected["roc_auc"].value, abs=1e-3)
    assert given.validation.train == pytest.approx(expected.validation.train, abs=1e-3)
    tuned = sw.tune(svm.SVC(kernel="precomputed"), X @ X.T, Y, {"C": [0.01]}, cv=2)
    assert tuned.model.predict(X[:5] @ X.T).shape == (5,)
    with pytest.raises(sw.InputError, match="square"):
        sw.cross_validate(svm.SVC(kernel="precomputed"), X, Y)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(RFECV(LOGISTIC, step=3, cv=GroupKFold(2)), LOGISTIC),
        CalibratedClassifierCV(LOGISTIC, cv=GroupKFold(2)),
    ],
)
def test_groups_reach_a_splitter_anywhere_inside(model):
    assert sw.cross_validate(model, X, Y, 2, np.arange(300) // 5)["roc_auc"].value > 0.8


def test_weights_reach_a_pipeline_inside_a_search():
    search = GridSearchCV(make_pipeline(StandardScaler(), LOGISTIC), {}, cv=2)
    assert sw.cross_validate(search, X, Y, 2, sample_weight=1 + Y)["roc_auc"].value > 0.8


def test_a_column_of_row_numbers_is_refused():
    frame = pd.DataFrame(X[:, :2], columns=["a", "b"]).reset_index()
    with pytest.raises(sw.InputError, match="'index' of X holds row numbers"):
        sw.cross_validate(LOGISTIC, frame, np.sort(Y))
    picking = make_pipeline(make_column_transformer(("passthrough", ["a"])), LOGISTIC)
    assert sw.cross_validate(picking, frame, np.sort(Y))["roc_auc"].value < 0.6


def test_average_precision_allows_for_its_bias_in_small_folds():
    rng, truth = np.random.default_rng(0), np.arange(2000) < 40
    later = rng.random(200_000) < 0.02
    true_area = average_precision_score(later, rng.normal(later))
    for _ in range(5):
        result = sw.cross_validate(
            GaussianNB(),
            rng.normal(truth)[:, None],
            truth,
            20,
            metrics=["average_precision"],
            n_jobs=1,
        )
        assert result["average_precision"].low < true_area < result["average_precision"].value


class _AlwaysFirst(KNeighborsClassifier):
    def predict(self, X):
        return np.full(len(X), self.classes_[0])


@pytest.mark.parametrize("options", [{"positive": "a"}, {"labels": ["c", "a", "b"]}])
@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(2),
        KNeighborsClassifier(2, algorithm="brute"),
        RandomForestClassifier(2, random_state=0),
        ExtraTreesClassifier(2, random_state=0),
        _AlwaysFirst(),
    ],
)
def test_labels_are_the_models_own_even_where_probabilities_tie(model, options):
    rng = np.random.default_rng(0)
    X, y, folds = (
        rng.normal(size=(90, 2)),
        rng.choice(options.get("labels", ["a", "b"]), 90),
        KFold(3),
    )
    result = sw.cross_validate(model, X, y, folds, n_jobs=1, **options)
    expected = cross_val_predict(model, X, y, cv=folds)
    assert result.to_frame("predictions")["predicted"].to_list() == expected.tolist()
