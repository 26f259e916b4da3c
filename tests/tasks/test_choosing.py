"""Which task an input is, when none is named."""

import numpy as np
import polars as pl
import pytest
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.naive_bayes import GaussianNB

import scorewell as sw
from scorewell.columns import rows as sampling
from scorewell.columns.column import Column
from scorewell.schema.options import Options
from scorewell.tasks.choosing_for_models import needs_classifier

ASKS = r"task='ordinal'.*task='multiclass'"
STARS = np.random.default_rng(0).integers(1, 6, 1000)
OFF_BY_ONE = np.where(STARS == 5, 4, STARS + 1)
RANDOM = np.random.default_rng(1).integers(1, 6, 1000)
HALF_RIGHT = np.where(np.arange(1000) % 2, STARS, RANDOM)
NEARLY = np.where(np.arange(1000) % 3, OFF_BY_ONE, STARS)


def names_other_tasks(result):
    return any("task='ordinal'" in note and "regression" in note for note in result.notes)


def test_whole_numbers_that_are_read_as_classes_say_so():
    assert names_other_tasks(sw.evaluate(STARS, HALF_RIGHT))
    assert names_other_tasks(sw.evaluate(STARS * 1.0, HALF_RIGHT))
    assert not names_other_tasks(sw.evaluate(STARS, HALF_RIGHT, task="multiclass"))
    assert not names_other_tasks(sw.evaluate(STARS % 2, HALF_RIGHT % 2))
    assert not names_other_tasks(sw.evaluate(STARS.astype(str), HALF_RIGHT.astype(str)))


@pytest.mark.parametrize("memory", ["1GB", "50kB"])
def test_it_asks_when_order_would_change_a_verdict_or_a_winner(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", 100)
    columns = {"actual": STARS, "off": OFF_BY_ONE, "half": HALF_RIGHT, "nearly": NEARLY}
    pl.DataFrame(columns).write_csv(tmp_path / "a.csv")
    source = {"data": tmp_path / "a.csv", "memory": memory}
    with pytest.raises(sw.InputError, match=ASKS):
        sw.evaluate(y_pred="off", **source)
    with pytest.raises(sw.InputError, match=f"'nearly' clearly beats 'half'.*{ASKS}"):
        sw.compare(y_pred=["half", "nearly"], **source)
    for task, winner in (("ordinal", "nearly"), ("multiclass", "half")):
        assert sw.compare(y_pred=["half", "nearly"], task=task, **source).winner == winner


def test_it_does_not_ask_when_the_readings_agree():
    assert sw.evaluate(STARS, NEARLY).task == sw.evaluate(STARS, RANDOM).task == "multiclass"
    assert sw.compare(STARS, {"nearly": NEARLY, "random": RANDOM}).winner == "nearly"


@pytest.mark.parametrize(
    "options",
    [
        {"labels": range(1, 6)},
        {"metrics": ["accuracy"]},
        {"require": "f1_macro>=0.5"},
        {"require": "recall>=0.5 for each class"},
    ],
)
def test_it_does_not_ask_when_an_option_says_that_they_are_classes(options):
    assert sw.evaluate(STARS, OFF_BY_ONE, **options).task == "multiclass"


def test_it_does_not_ask_about_a_fitted_classifier():
    model = GaussianNB().fit(STARS[:, None], OFF_BY_ONE)
    assert sw.validate(model, STARS[:, None], STARS, importances=False).task == "multiclass"


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine, datasets.load_digits])
def test_it_does_not_ask_about_the_usual_class_codes(load):
    features, truth = load(return_X_y=True)
    varied = features[:, features.std(0).argsort()[-4:]]
    models = {
        str(i): GaussianNB().fit(varied[:, [i]], truth).predict(varied[:, [i]]) for i in range(4)
    }
    assert sw.compare(truth, models).task == "multiclass"


@pytest.mark.parametrize(
    ("options", "task"),
    [
        ({"metrics": ["rmse"]}, "regression"),
        ({"metrics": ["mae"]}, "regression"),
        ({"require": "mae<=0.5"}, "regression"),
        ({"metrics": ["weighted_kappa"]}, "ordinal"),
        ({"metrics": [make_scorer(cohen_kappa_score, weights="quadratic")]}, "ordinal"),
        ({"metrics": ["mae", "accuracy"]}, "ordinal"),
        ({"metrics": ["mae"], "y_score": np.eye(5)[NEARLY - 1]}, "ordinal"),
        ({"metrics": ["mae"], "labels": range(1, 6)}, "ordinal"),
    ],
)
def test_named_metrics_settle_the_task(options, task):
    assert sw.evaluate(STARS, NEARLY, **options).task == task


def test_named_metrics_settle_what_the_values_leave_open():
    many = np.arange(100) % 50
    assert sw.evaluate(many, many[::-1], metrics=["accuracy"]).task == "multiclass"
    assert sw.evaluate(many, many[::-1], metrics=["rmse"]).task == "regression"
    assert sw.evaluate(STARS / 2, NEARLY / 2, metrics=["qwk"]).task == "ordinal"
    assert sw.compare(STARS, {"a": OFF_BY_ONE, "b": RANDOM}, metric="mae").task == "regression"
    fitted = sw.cross_validate(
        LogisticRegression(), NEARLY[:, None], STARS, metric="qwk", cv=2, n_jobs=1
    )
    assert fitted.task == "ordinal"
    with pytest.raises(sw.InputError, match="'accuracy' needs a"):
        sw.evaluate(STARS / 2, NEARLY / 2, metrics=["accuracy"])


@pytest.mark.parametrize(("metric", "classifier"), [("mae", False), ("qwk", True), ("acc", True)])
def test_a_named_metric_says_what_kind_of_model_to_fit_to_a_file(metric, classifier):
    assert needs_classifier(Column.of(STARS, "y"), Options(metric=metric).declared) == classifier


def test_opposite_winners_are_asked_about_whatever_the_mistakes_are():
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 11, 3000)
    two_off = np.where(truth > 8, truth - 2, truth + 2)
    models = {"two off": two_off, "random": rng.integers(1, 11, 3000)}
    with pytest.raises(sw.InputError, match="as ratings 'two off' clearly beats 'random'"):
        sw.compare(truth, models)
