import gzip
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.model_selection import PredefinedSplit, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import scorewell as sw

X, Y = make_classification(300, 6, flip_y=0.2, random_state=0)
LOGISTIC, FOLDS = (
    linear_model.LogisticRegression(),
    StratifiedKFold(5, shuffle=True, random_state=0),
)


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
    code = f"from tests.verbs.test_studies import *; Slow.log = {str(log)!r}; {call}"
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


def columns(count):
    return make_pipeline(make_column_transformer(("passthrough", list(range(count)))), LOGISTIC)


def scaled_by(factor):
    return make_pipeline(FunctionTransformer(lambda values: values * factor), LOGISTIC)


def folds(changed):
    return PredefinedSplit(np.where(np.arange(1200) == 600, changed, np.arange(1200) % 2))


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (lambda: {"estimator": columns(40)}, {"estimator": columns(41)}, "estimator"),
        (lambda: {"estimator": scaled_by(1)}, {"estimator": scaled_by(2)}, "estimator"),
        (lambda: {"cv": folds(0)}, {"cv": folds(1)}, "folds"),
        (lambda: {"metric": "f1", "threshold": 0.3}, {"metric": "f1", "threshold": 0.4}, "metric"),
    ],
)
def test_a_study_refuses_a_change_that_a_repr_hides(first, second, cause, tmp_path):
    features = np.random.default_rng(0).normal(size=(1200, 50))
    shared = {"estimator": LOGISTIC, "X": features, "y": features[:, 0] > 0, "cv": 2}
    shared |= {"trials": 1, "estimate": False, "study": tmp_path / "study.db"}
    assert sw.tune(**shared | first()).trials == sw.tune(**shared | first()).trials
    with pytest.raises(sw.InputError, match=f"made for other {cause};"):
        sw.tune(**shared | second)


def test_two_runs_start_one_study_at_once(tmp_path):
    def tuned(_):
        return sw.tune(LOGISTIC, X, Y, trials=3, cv=2, estimate=False, study=tmp_path / "study.db")

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(tuned, range(3)))
    assert [trial.params for trial in tuned(0).trials] == [
        each.params for each in results[0].trials
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["study.db"]


def test_a_released_study_of_boosting_resumes_in_its_own_space(tmp_path):
    stored = (Path(__file__).parents[1] / "formats/1_boosting_study.db.gz").read_bytes()
    (study := tmp_path / "study.db").write_bytes(gzip.decompress(stored))
    features = np.arange(400.0).reshape(200, 2) % 17
    result = sw.tune(
        LGBMRegressor(verbose=-1), features, features[:, 0] ** 2, trials=5, cv=2, study=study
    )
    assert [trial.params.get("n_estimators") for trial in result.trials[:3]] == [None, 60, 120]
    assert (len(result.trials), result.score is None) == (5, False)
    assert "max_bin" not in result.trials[-1].params


def test_a_study_of_boosting_keeps_what_early_stopping_found(tmp_path):
    def tuned():
        model, study = LGBMClassifier(), tmp_path / "study.db"
        return sw.tune(model, X, Y, trials=3, cv=2, estimate=False, study=study)

    first, second = tuned(), tuned()
    assert (first.trials, first.params) == (second.trials, second.params)
