import pickle
import subprocess
import sys

import numpy as np
import optuna
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import stats
from sklearn import linear_model, svm
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    PredefinedSplit,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import scorewell as sw
from scorewell.verbs.models.tuning import clock, estimate, search, timetable, trials, verb
from scorewell.verbs.models.tuning.spaces import BUILT_IN

X, Y = make_classification(300, 6, flip_y=0.2, random_state=0)
LOGISTIC, FOLDS = (
    linear_model.LogisticRegression(),
    StratifiedKFold(5, shuffle=True, random_state=0),
)


def test_grid_search_agrees_with_scikit_learn():
    space, model = (
        {"n_neighbors": [1, 9, 25], "weights": ["uniform", "distance"]},
        KNeighborsClassifier(),
    )
    result = sw.tune(model, X, Y, space, method="grid", estimate=False)
    assert (
        result.params
        == GridSearchCV(model, space, cv=FOLDS, scoring="roc_auc").fit(X, Y).best_params_
    )
    assert (len(result.trials), result.trials[0].params, result.score) == (7, {}, None)
    assert result.model.n_samples_fit_ == 300


@pytest.mark.parametrize("method", ["bayes", "random", "halving"])
def test_searches_go_the_metrics_own_way_and_repeat(method, tmp_path):
    features, target = make_regression(200, 5, noise=5, random_state=0)
    space = {
        "alpha": stats.loguniform(1e-2, 1e4),
        "tol": optuna.distributions.FloatDistribution(1e-5, 1e-3),
        "max_iter": [None],
    }
    first, second = (
        sw.tune(
            linear_model.Ridge(500), features, target, space, method=method, trials=12, n_jobs=jobs
        )
        for jobs in (1, 2)
    )
    assert first.params == second.params
    assert first.params["alpha"] < 10
    assert first.score.low < 5 < first.score.high
    assert "Tuning helped" in first.verdict
    assert "stopped" in {trial.state for trial in first.trials}
    for name in ("result.json", "report.html"):
        first.save(tmp_path / name)
    assert sw.load(tmp_path / "result.json").to_dict() == first.to_dict()


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_spaces_fit_inside_pipelines(name, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    kinds = dict(sklearn.utils.all_estimators()) | {
        "LGBM": LGBMRegressor,
        "XGB": XGBClassifier,
        "CatBoost": lambda: CatBoostClassifier(n_estimators=20, max_depth=2),
    }
    model = make_pipeline(StandardScaler(), (kinds.get(name) or kinds[f"{name}Regressor"])())
    result = sw.tune(model, X[:60], Y[:60], trials=3, cv=2, estimate=False)
    assert [trial.error for trial in result.trials[:2]] == [None, None]
    assert not any("InvalidParameter" in (trial.error or "") for trial in result.trials)
    assert (capfd.readouterr().out, list(tmp_path.iterdir())) == ("", [])


def test_a_small_space_is_not_searched_twice():
    result = sw.tune(
        LOGISTIC, X, Y, {"C": [0.1, 10], "fit_intercept": [True, False]}, estimate=False
    )
    assert len(result.trials) == len({str(trial.params) for trial in result.trials}) == 5


def test_failed_fits_are_recorded():
    result = sw.tune(LOGISTIC, X, Y, {"C": [-1, 5]}, method="grid", estimate=False)
    assert [trial.state for trial in result.trials] == ["complete", "failed", "complete"]
    with pytest.raises(sw.InputError, match=r"every fit failed.*NaN"):
        sw.tune(LOGISTIC, X * np.nan, Y, trials=3)
    with pytest.raises(sw.InputError, match="logisticregression__C"):
        sw.tune(make_pipeline(LOGISTIC), X, Y, {"C": [1]})


def test_large_data_is_scored_on_a_hold_out_and_imbalance_is_weighed():
    features, truth = make_classification(12_000, 5, weights=[0.93], class_sep=0.6, random_state=0)
    result = sw.tune(LOGISTIC, features, truth, trials=4)
    assert (result.metric, result.evaluation.rows) == ("average_precision", 2400)
    plain, balanced, moved = result.remedies
    assert plain.recall < balanced.recall == pytest.approx(moved.recall, abs=0.01)
    assert len(moved.name.removeprefix("threshold moved to ")) <= len("0.012345")
    assert balanced.calibration_error > 5 * moved.calibration_error


def test_without_the_extra_the_install_command_is_named():
    code = "import sys; sys.modules['optuna'] = None; import scorewell; scorewell.tune"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'scorewell[models]'" in done.stderr


def test_a_gain_that_cannot_be_tested_is_not_called_a_gain():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 2))
    y = 3 * X[:, 0] + rng.normal(size=120)
    groups = np.arange(120) % 4
    result = sw.tune(linear_model.Ridge(alpha=500), X, y, {"alpha": [0.1]}, groups=groups, cv=2)
    assert result.gain.value < 0
    assert result.gain.p_adjusted is None
    assert "Tuning helped" not in result.verdict


def rare_outcomes(seed, rows=3000):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 8))
    return features, (rng.random(rows) < 1 / (1 + np.exp(3.2 - features[:, :3].sum(1) / 2))) * 1


def test_the_score_the_evaluation_and_the_folds_are_one_estimate():
    result = sw.tune(DecisionTreeClassifier(), X, Y, trials=3, cv=3)
    found = result.evaluation[result.metric]
    assert (result.score.value, result.score.low) == (found.value, found.low)
    assert result.to_frame("folds")[result.metric].mean() == pytest.approx(found.value)
    assert result.to_frame("predictions")["row"].to_list() == [*range(300)]


@pytest.mark.parametrize("seed", range(3))
def test_a_gain_in_ranks_that_is_not_clear_does_not_spoil_the_probabilities(seed):
    features, truth = rare_outcomes(seed)
    space = {"C": [1e-6, 1e-5]}
    result = sw.tune(LOGISTIC, features, truth, space, metric="roc_auc", estimate=False, seed=seed)
    assert result.params == {}


def test_class_weights_stay_for_a_clear_gain_in_a_metric_of_labels():
    features, truth = rare_outcomes(0)
    result = sw.tune(LOGISTIC, features, truth, metric="balanced_accuracy", trials=3, cv=3)
    assert result.params["class_weight"] == "balanced"
    assert result.score.value > 0.65
    assert "Tuning helped" in result.verdict


def test_settings_that_do_harm_on_held_out_rows_are_not_returned():
    class Flatters(linear_model.Ridge):
        """With little penalty it is good only on as few rows as an inner fold has, or on half."""

        def fit(self, X, y):
            return super().fit(X, y * (self.alpha > 1 or len(y) not in range(220, 300)))

    features, target = make_regression(300, 3, noise=5, random_state=0)
    cv = [(np.arange(100), np.arange(100, 150)), (np.arange(250), np.arange(250, 300))]
    result = sw.tune(Flatters(50), features, target, {"alpha": [0.1]}, cv=cv)
    assert (result.params, result.model.alpha) == ({}, 50)


def test_a_failed_inner_search_is_not_scored_as_tuned():
    class NeedsRows(linear_model.Ridge):
        def fit(self, X, y):
            if self.alpha < 1 and len(y) < 200:
                raise ValueError("too few rows")
            return super().fit(X, y)

    result = sw.tune(NeedsRows(1e4), X, X[:, 0], {"alpha": [0.1]})
    assert (result.params, result.score, result.gain) == ({"alpha": 0.1}, None, None)
    assert any("too few rows" in note for note in result.notes)


@pytest.mark.parametrize("method", ["grid", "bayes"])
def test_a_list_of_grids(method):
    model = Pipeline([("model", GaussianNB())])
    grids = [
        {"model": [LOGISTIC], "model__C": [0.01, 1]},
        {"model": [DecisionTreeClassifier(random_state=0)], "model__max_depth": [1, 2, 3]},
    ]
    result = sw.tune(model, X, Y, grids, method=method, metric="neg_log_loss", estimate=False)
    assert sorted(len(trial.params) for trial in result.trials) == [0, 2, 2, 2, 2, 2]
    if method == "grid":
        expected = GridSearchCV(model, grids, cv=FOLDS, scoring="neg_log_loss").fit(X, Y)
        values = [trial.value for trial in result.trials[1:]]
        assert values == pytest.approx(-expected.cv_results_["mean_test_score"])


@pytest.mark.parametrize(
    ("cv", "tested"),
    [
        (PredefinedSplit(np.arange(300) % 3), 300),
        (PredefinedSplit(np.where(np.arange(300) < 200, -1, 0)), 100),
        (KFold(3).split(X), 300),
    ],
)
def test_folds_that_name_their_rows_can_be_nested(cv, tested):
    result = sw.tune(svm.SVC(gamma=100), X, Y, {"gamma": [0.1]}, cv=cv)
    assert (result.evaluation.rows, result.params) == (tested, {"gamma": 0.1})
    assert result.score.value > 0.75


@pytest.mark.parametrize("estimate", [True, False])
def test_the_model_predicts_by_the_threshold_that_costs_choose(estimate):
    features, truth = rare_outcomes(0)
    labels, costs = np.array(["paid", "late"])[truth], {"fp": 1, "fn": 10}
    result = sw.tune(
        LOGISTIC, features, labels, costs=costs, positive="late", trials=2, cv=3, estimate=estimate
    )
    assert (result.metric, result.threshold) == ("cost", pytest.approx(1 / 11, abs=0.05))
    flagged = result.model.predict_proba(features)[:, 0] >= result.threshold
    assert np.array_equal(result.model.predict(features) == "late", flagged)


BOOSTERS = {
    "n_estimators": LGBMClassifier(n_estimators=3),
    "max_iter": HistGradientBoostingClassifier(max_iter=3),
    "iterations": CatBoostClassifier(iterations=3, learning_rate=0.01, cat_features=["kind"]),
}


@pytest.mark.parametrize(
    ("rounds", "model"),
    [*BOOSTERS.items(), ("n_estimators", XGBClassifier(n_estimators=1, enable_categorical=True))],
)
@pytest.mark.parametrize("seconds", [None, 600])
def test_boosting_finds_its_rounds_and_ends_with_a_slower_fit(rounds, model, seconds):
    frame = pd.DataFrame(X, columns=[*"abcdef"]).assign(
        kind=pd.Categorical(np.array([*"xyz"])[np.arange(300) % 3])
    )
    labels, options = np.array(["no", "yes"])[Y], {"trials": 2, "cv": 2, "estimate": False}
    result = sw.tune(
        model,
        frame,
        labels,
        metric="log_loss",
        sample_weight=1 + np.arange(300) % 2,
        seconds=seconds,
        **options,
    )
    tried = result.trials[1].params
    assert 5 < tried[rounds] < 300
    assert result.params["learning_rate"] < tried["learning_rate"] / 3
    assert result.params[rounds] > 3 * tried[rounds]
    assert set(pickle.loads(pickle.dumps(result.model)).predict(frame).ravel()) == {"no", "yes"}


def test_early_stopping_keeps_to_the_callers_ranges():
    space = {
        "n_estimators": stats.randint(200, 400),
        "learning_rate": stats.uniform(0.02, 0.05),
        "num_leaves": [4, 8],
    }
    result = sw.tune(LGBMClassifier(), X, Y, space, cv=2, estimate=False)
    for params in (result.params, *(trial.params for trial in result.trials[1:])):
        assert params.keys() == space.keys()
        assert 200 <= params["n_estimators"] < 400
        assert 0.02 <= params["learning_rate"] <= 0.07


class Paced(RegressorMixin, BaseEstimator):
    """Its fits move a clock of its own, by the rows to some power."""

    now, fitted_rows = 0.0, ()

    def __init__(self, shift=1.0, n_estimators=1, power=1):
        self.shift, self.n_estimators, self.power = shift, n_estimators, power

    def fit(self, X, y):
        Paced.now += self.n_estimators * (len(y) / 10_000) ** self.power
        Paced.fitted_rows += (len(y),)
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        Paced.now += 1e-3
        return X[:, 0] + self.shift


@pytest.fixture
def paced(monkeypatch):
    monkeypatch.setattr(Paced, "now", 0.0)
    monkeypatch.setattr(Paced, "fitted_rows", ())
    for module in (clock, estimate, search, timetable, trials, verb):
        monkeypatch.setattr(module, "monotonic", lambda: Paced.now)

    def tuned(rows, power=1, **options):
        features = np.random.default_rng(0).normal(size=(rows, 2))
        space = {"shift": stats.uniform(-1, 2), "n_estimators": [1, 2, 40]}
        return sw.tune(Paced(power=power), features, features.sum(1), space, n_jobs=1, **options)

    return tuned


@pytest.mark.parametrize(
    ("rows", "seconds"), [(1000, 5), (1000, 20), (10_000, 3), (10_000, 30), (40_000, 40)]
)
@pytest.mark.parametrize("power", [1, 2])
def test_fits_are_chosen_to_end_within_the_seconds(rows, seconds, power, paced):
    seconds *= (rows / 10_000) ** (power - 1)
    result = paced(rows, power, seconds=seconds, trials=15)
    assert Paced.now <= 1.1 * seconds
    assert len(result.trials) > 1


def test_it_says_when_there_was_no_time_to_learn(paced):
    result = paced(1000, seconds=0.2)
    assert (result.params, result.gain) == ({}, None)
    assert "nothing was learnt" in result.verdict


def test_plenty_of_rows_get_a_hold_out_and_growing_samples(paced):
    result = paced(40_000, trials=12, estimate=False)
    complete = [trial for trial in result.trials if trial.state == "complete"]
    assert Paced.fitted_rows.count(8_000) == 12
    assert Paced.fitted_rows.count(32_000) == len(complete) < 10
    assert abs(result.params["shift"]) < 0.2


def test_class_weights_in_the_callers_space_are_not_kept_for_a_ranking():
    space = {"max_depth": [2], "class_weight": [None, "balanced"]}
    result = sw.tune(
        DecisionTreeClassifier(max_depth=1),
        *rare_outcomes(2),
        space,
        estimate=False,
        metric="roc_auc",
    )
    assert max(result.trials, key=lambda trial: trial.value).params["class_weight"] == "balanced"
    assert result.params.get("class_weight") is None


def test_a_setting_that_leads_when_time_runs_out_is_kept(paced):
    result = paced(1000, seconds=1.0, estimate=False, cv=5)
    assert result.trials[-1].value < result.trials[0].value
    assert result.params


def test_own_settings_that_had_no_time_are_tried_on_resuming(tmp_path):
    shared = {"cv": 2, "study": tmp_path / "study.db", "estimate": False}
    assert sw.tune(LGBMClassifier(), X, Y, seconds=1e-6, **shared).trials[0].state == "stopped"
    assert sw.tune(LGBMClassifier(), X, Y, trials=2, **shared).trials[0].value > 0.8


@pytest.mark.parametrize(
    ("params", "features", "space"),
    [
        ({"boosting_type": "goss"}, X, None),
        ({"metric": "None"}, X, None),
        ({}, X.tolist(), None),
        (
            {},
            X,
            {
                "n_estimators": stats.randint(5, 9),
                "learning_rate": stats.uniform(),
                "boosting_type": ["dart"],
            },
        ),
    ],
)
def test_lightgbm_in_its_less_usual_forms(params, features, space):
    result = sw.tune(
        LGBMClassifier(**params), features, Y + 1, space, positive=2, trials=2, cv=2, estimate=False
    )
    assert result.trials[1].value > 0.75


def test_a_booster_that_needs_rows_to_watch_is_refused_at_once():
    with pytest.raises(sw.InputError, match="early_stopping_rounds"):
        sw.tune(XGBClassifier(early_stopping_rounds=5), X, Y)


def test_few_groups_still_get_a_score():
    assert (
        sw.tune(
            linear_model.Ridge(1e4), X, X[:, 0], trials=2, groups=np.arange(300) % 5
        ).score.value
        < 0.5
    )


def test_nearly_equal_settings_have_a_narrow_gain():
    gain = sw.tune(linear_model.Ridge(2), X, X[:, 0] + Y, {"alpha": [1]}).gain
    assert gain.high - gain.low < 0.01


def test_an_f_beta_scorer():
    scorer = make_scorer(fbeta_score, beta=2)
    result = sw.tune(LOGISTIC, X, Y, metric=scorer, trials=1, estimate=False)
    expected = cross_val_score(LOGISTIC, X, Y, cv=FOLDS, scoring=scorer).mean()
    assert (result.metric, result.trials[0].value) == ("f2", pytest.approx(expected))
