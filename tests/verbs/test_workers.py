import os
import time
import warnings

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import scorewell as sw
from scorewell.verbs.models import workers
from scorewell.verbs.models.workers import Workers

X, Y = make_classification(300, 6, flip_y=0.2, random_state=0)


def processes_of(large):
    return set(Workers(2).run_apart([lambda _: os.getpid()] * 2, large))


@pytest.fixture
def running():
    assert os.getpid() not in processes_of(large=True)


def test_small_calls_start_processes_only_when_they_keep_coming(monkeypatch):
    monkeypatch.setattr(workers, "active_children", list)
    monkeypatch.setattr(Workers, "_seconds_on_threads", 0.0)
    monkeypatch.setattr(workers, "START_UP", 0.0)
    assert [os.getpid() in processes_of(large=False) for _ in range(2)] == [True, False]


def test_running_processes_are_used_unless_a_backend_is_named(running):
    assert os.getpid() not in processes_of(large=False)
    with joblib.parallel_config(backend="threading"):
        assert processes_of(large=True) == {os.getpid()}


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_processes_give_the_result_of_one_thread(running, n_jobs):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    apart, alone = (sw.cross_validate(model, X, Y, n_jobs=each) for each in (n_jobs, 1))
    assert apart.to_dict() == alone.to_dict()


def test_weights_are_routed_inside_processes(running):
    weight = np.where(Y == 1, 5.0, 1.0)
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        model = make_pipeline(scaler, LogisticRegression().set_fit_request(sample_weight=True))
        found = sw.cross_validate(model, X, Y, KFold(3), sample_weight=weight, n_jobs=2)
        expected = cross_val_predict(
            model, X, Y, cv=KFold(3), params={"sample_weight": weight}, method="predict_proba"
        )
    assert np.allclose(found.to_frame("predictions")["prob_1"], expected[:, 1])


def test_warning_filters_reach_a_named_backend():
    def warns(_):
        try:
            warnings.warn("old", FutureWarning, stacklevel=1)
        except FutureWarning:
            return "raised"

    with warnings.catch_warnings(action="error"), joblib.parallel_config(backend="loky"):
        assert Workers(2).run([warns, warns]) == ["raised", "raised"]


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_failure_does_not_wait_for_every_process(n_jobs):
    with pytest.raises(ZeroDivisionError):
        Workers(n_jobs).run_apart([lambda _: 1 / 0] * 2 + [lambda _: time.sleep(3600)], large=True)


def test_a_pipeline_transforms_held_out_rows_once():
    sizes = []

    def noted(rows):
        sizes.append(len(rows))
        return rows

    last = make_pipeline(None, "passthrough", LogisticRegression())
    sw.cross_validate(make_pipeline(FunctionTransformer(noted), last), X, Y)
    assert sizes.count(len(Y) // 5) == 5
