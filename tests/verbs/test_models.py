import gzip
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import optuna
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse, stats
from sklearn import linear_model, svm
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_classification, make_regression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import scorewell as sw
from scorewell.verbs.models.spaces import BUILT_IN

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
    assert found.value == pytest.approx(roc_auc_score(Y, score), abs=1e-4)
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


@pytest.mark.parametrize("name", [name for names in BUILT_IN for name in names.split()])
def test_built_in_spaces_fit_inside_pipelines(name):
    from lightgbm import LGBMRegressor
    from sklearn.utils import all_estimators

    kinds = dict(all_estimators()) | {"LGBMRegressor": lambda: LGBMRegressor(verbose=-1)}
    model = make_pipeline(StandardScaler(), (kinds.get(name) or kinds[f"{name}Regressor"])())
    result = sw.tune(model, X[:60], Y[:60], trials=4, cv=2, estimate=False)
    assert [trial.error for trial in result.trials[:2]] == [None, None]
    assert not any("InvalidParameter" in (trial.error or "") for trial in result.trials)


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
    assert balanced.calibration_error > 5 * moved.calibration_error


class Slow(linear_model.Ridge):
    """Notes each fit in the file that `log` names."""

    log = None
    interrupt_at = None

    def fit(self, X, y):
        if self.interrupt_at == self.alpha:
            raise KeyboardInterrupt
        if self.log:
            with open(self.log, "a") as log:
                print(self.alpha, file=log)
            time.sleep(0.03)
        return super().fit(X, y)


def test_an_interrupt_returns_the_best_so_far(monkeypatch):
    monkeypatch.setattr(Slow, "interrupt_at", 30)
    result = sw.tune(Slow(1e6), X, Y, {"alpha": [10, 30, 1]}, method="grid", n_jobs=1)
    assert (result.interrupted, result.params, result.score) == (True, {"alpha": 10}, None)
    assert result.model.coef_.shape == (6,)


def test_a_killed_run_resumes(tmp_path, monkeypatch):
    study, log = tmp_path / "a study?.db", tmp_path / "fits.txt"
    call = f"sw.tune(Slow(), X, Y, trials=25, estimate=False, study={str(study)!r})"
    code = f"from tests.verbs.test_models import *; Slow.log = {str(log)!r}; {call}"
    log.touch()
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        while process.poll() is None and len(set(log.read_text().split())) < 9:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    *finished, _ = dict.fromkeys(log.read_text().split())
    log.write_text("")
    monkeypatch.setattr(Slow, "log", log)
    result = sw.tune(Slow(), X, Y, trials=25, estimate=False, study=study)
    alphas = [str(trial.params.get("alpha", 1.0)) for trial in result.trials]
    assert (alphas[: len(finished)], len(set(alphas))) == (finished, 25)
    assert len(set(log.read_text().split()) & set(finished)) <= 1  # The final fit may be one.
    for change, cause in (
        ({"y": 1 - Y}, "data"),
        ({"metric": "mae"}, "metric"),
        ({"space": {"alpha": [1]}}, "space"),
    ):
        with pytest.raises(sw.InputError, match=f"made for other {cause}"):
            sw.tune(Slow(), X, **{"y": Y, **change}, estimate=False, study=study)


def test_another_file_is_not_taken_for_a_study(tmp_path):
    (path := tmp_path / "rows.csv").write_text("y,p\n" * 100)
    with pytest.raises(sw.InputError, match="cannot be used as a study"):
        sw.tune(LOGISTIC, X, Y, study=path)
    assert path.read_text() == "y,p\n" * 100


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_tuning_a_file_with_mixed_features(model, cli, tmp_path):
    zones = [None if i % 7 == 0 else "abc"[i % 3] for i in range(300)]
    frame = (
        pl.DataFrame(np.where(X > 1.5, np.nan, X))
        .with_row_index()
        .with_columns(zone=pl.Series(zones))
    )
    frame.with_columns(y=pl.Series(np.array(["no", "yes"])[Y])).write_csv(
        path := tmp_path / "data.csv"
    )
    saving = ["--predictions", tmp_path / "held.csv", "--save-model", tmp_path / "model.joblib"]
    status, out, _ = cli("tune", path, "--model", model, "--trials", 2, "--json", *saving)
    assert status == 0
    assert "Left out as ids: 'index'." in json.loads(out)["notes"]
    again = sw.evaluate(data=tmp_path / "held.csv")["roc_auc"].value
    assert again == pytest.approx(json.loads(out)["evaluation"]["metrics"]["roc_auc"]["value"])
    assert set(joblib.load(tmp_path / "model.joblib").predict(frame)) == {"no", "yes"}


def test_pima_from_file_to_report(reference, cli, tmp_path):
    arguments = [
        "--truth",
        "diabetes",
        "--model",
        "logistic",
        "--trials",
        5,
        "-o",
        tmp_path / "r.html",
    ]
    status, out, _ = cli("tune", reference / "imbalanced/pima_diabetes.csv", *arguments)
    assert (status, out[:18]) == (0, "Expect ROC AUC 0.8")
    assert "Search history" in (tmp_path / "r.html").read_text()


def test_without_the_extra_the_install_command_is_named():
    code = "import sys; sys.modules['optuna'] = None; import scorewell; scorewell.tune"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'scorewell[models]'" in done.stderr


def test_splits_that_would_mislead():
    with (
        pytest.raises(sw.InputError, match="both sides"),
        pytest.warns(UserWarning, match="groups"),
    ):
        sw.cross_validate(LOGISTIC, X, Y, FOLDS, groups=np.arange(300) // 5)
    assert "roc_auc" not in sw.cross_validate(LOGISTIC, X[:30], Y[:30], LeaveOneOut())
    assert sw.cross_validate({"a": LOGISTIC, "b": LOGISTIC}, X, Y).winner is None


def test_a_released_study_resumes(tmp_path):
    stored = (Path(__file__).parents[1] / "formats/1_study.db.gz").read_bytes()
    (study := tmp_path / "study.db").write_bytes(gzip.decompress(stored))
    saved, features = (
        sw.load(Path(__file__).parents[1] / "formats/1_tuning.json"),
        np.arange(60.0).reshape(30, 2) % 7,
    )
    space = {"alpha": [0.1, 10, 1000]}
    result = sw.tune(
        linear_model.Ridge(), features, features[:, 0] ** 2, space, method="grid", study=study
    )
    assert (result.trials[:3], len(result.trials)) == (saved.trials, 4)


def test_a_gain_that_cannot_be_tested_is_not_called_a_gain():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 2))
    y = 3 * X[:, 0] + rng.normal(size=120)
    groups = np.arange(120) % 4
    result = sw.tune(linear_model.Ridge(alpha=500), X, y, {"alpha": [0.1]}, groups=groups, cv=2)
    assert result.gain.value < 0
    assert result.gain.p_adjusted is None
    assert "Tuning helped" not in result.verdict
