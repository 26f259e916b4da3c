"""A fitted model on test rows gives what `evaluate` gives for its predictions."""

import inspect
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import scorewell as sw
from scorewell import InputError
from scorewell.columns.rows import Rows
from scorewell.tasks.multiclass import Multiclass

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 3))
AMOUNT = 2 * X[:, 0] + 0.5 * X[:, 1] + rng.normal(size=400)
FLAG = (AMOUNT > 0) * 1
KIND = np.array(["low", "mid", "top"])[np.digitize(AMOUNT, [-1, 1])]
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
LOGISTIC = LogisticRegression().fit(X, FLAG)


class Plain:
    def __init__(self, **methods):
        vars(self).update(methods)


def figures(result):
    """All but what only `validate` has, and the record of the call."""
    bare = replace(result, importances={}, importance_metric=None, notes=[], options={})
    return bare.to_dict()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"threshold": 0.3, "by": X[:, 2] > 0, "require": "sensitivity>=0.5"},
        {"threshold": "precision>=0.8", "cluster": np.arange(400) // 5},
        {"threshold": "precision>=0.9999", "metrics": ["f1"]},
        {"costs": {"fp": 1, "fn": 5}, "sample_weight": np.arange(400) % 3},
        {"time": np.arange(400), "metrics": ["accuracy"], "positive": 0},
    ],
)
def test_it_is_what_evaluate_gives(options):
    pred, scores = LOGISTIC.predict(X), LOGISTIC.predict_proba(X)
    expected = sw.evaluate(FLAG, pred, y_score=scores, features=X, **options)
    found = sw.validate(LOGISTIC, X, FLAG, **options)
    assert figures(found) == figures(expected)
    assert found.options == expected.options
    assert next(iter(found.importances)) == "x0"


def test_it_takes_every_option_that_suits_it():
    def names(verb):
        return set(inspect.signature(verb).parameters)

    of_predictions = {"y_true", "y_pred", "y_score", "grade", "data", "key", "outcomes"}
    of_files = {"encoding", "separator", "sheet", "date_order", "memory", "scheduler"}
    assert (names(sw.evaluate) | names(sw.compare)) - names(
        sw.validate
    ) == of_predictions | of_files


def test_regression_and_several_classes():
    line, kinds = LinearRegression().fit(X, AMOUNT), LogisticRegression().fit(X, KIND)
    expected = sw.evaluate(AMOUNT, line.predict(X), features=X)
    assert figures(sw.validate(line, X, AMOUNT)) == figures(expected)
    assert sw.validate(LinearRegression().fit(X, FLAG), X, FLAG).task == "regression"
    expected = sw.evaluate(KIND, kinds.predict(X), y_score=kinds.predict_proba(X), features=X)
    assert figures(sw.validate(kinds, X, KIND)) == figures(expected)


def test_several_models_are_compared():
    models = {"stump": DecisionTreeClassifier(max_depth=1).fit(X, FLAG), "logistic": LOGISTIC}
    found = sw.validate(models, X, FLAG, champion="stump", metric="neg_log_loss")
    pred = {name: model.predict(X) for name, model in models.items()}
    scores = {name: model.predict_proba(X) for name, model in models.items()}
    expected = sw.compare(FLAG, pred, y_score=scores, champion="stump", metric="log_loss")
    assert (found.differences, found.requirements) == (expected.differences, expected.requirements)
    assert found.models["stump"].importance_metric == "log_loss"
    assert found.models["stump"].importances["x2"].value == 0
    assert found.to_frame("importances").height == 6


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_frames_with_categories_gaps_and_columns_that_the_model_does_not_take(library):
    frame = library(
        {
            "size": np.where(X[:, 2] > 1, np.nan, X[:, 1]),
            "sign": np.where(X[:, 0] > 0, "plus", "minus"),
            "shop": np.arange(400) // 10,
            "sold": FLAG,
        }
    )
    if library is pd.DataFrame:
        frame = frame.astype({"sign": "category"}).set_axis(np.arange(400)[::-1])
    else:
        frame = frame.cast({"sign": pl.Categorical})
    steps = make_column_transformer((SimpleImputer(), ["size"]), (OneHotEncoder(), ["sign"]))
    steps.set_output(transform="default")
    model = make_pipeline(steps, LogisticRegression()).fit(frame[["size", "sign"]], FLAG)
    found = sw.validate(model, frame, "sold", by="sign", cluster="shop")
    assert list(found.importances) == ["sign", "size"]
    assert "clusters" in found.importances["sign"].method
    assert [group.value for group in found.slices] == ["minus", "plus"]


def test_every_form_of_the_same_rows_gives_the_same_importances():
    thin = np.where(np.abs(X) > 0.7, X, 0)
    model = Plain(predict=lambda rows: _dense(rows) @ [2, 0.5, 0])
    expected = [each.value for each in sw.validate(model, thin, AMOUNT).importances.values()]
    forms = (pd.DataFrame, pl.DataFrame, sparse.csr_matrix, sparse.coo_array, np.ndarray.tolist)
    for form in forms:
        found = sw.validate(model, form(thin), AMOUNT).importances
        assert [each.value for each in found.values()] == pytest.approx(expected)


def _dense(rows):
    return rows.toarray() if sparse.issparse(rows) else np.asarray(rows)


def test_names_that_repeat_or_are_numbers():
    model = Plain(predict=lambda rows: rows.to_numpy() @ [2, 0.5, 0])
    twice = sw.validate(model, FRAME.set_axis(["a", "a", "b"], axis=1), AMOUNT)
    assert list(twice.importances) == ["a", "a (2)", "b"]
    numbered = sw.validate(model, pd.DataFrame(X.round()), AMOUNT, by=2, importances=[1])
    assert list(numbered.importances) == ["1"]
    assert numbered.importances[1].value > 0
    assert numbered.slices[0].column == "2"
    thin = sw.validate(LOGISTIC, sparse.csr_matrix(X.round()), FLAG, by=[0, 2])
    assert {group.column for group in thin.slices} == {"x0", "x2"}


def test_columns_of_any_type_can_be_shuffled():
    frame = FRAME.assign(
        tags=[[1, 2]] * 400, mixed=[1, "a"] * 200, day=pd.date_range("2020", periods=400), no=None
    )
    found = sw.validate(Plain(predict=lambda rows: 2 * rows["a"]), frame, AMOUNT)
    assert [name for name, loss in found.importances.items() if loss.value != 0] == ["a"]


def test_texts_have_no_importances():
    texts = [f"{'good' if flag else 'bad'} film" for flag in FLAG]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, FLAG)
    found = sw.validate(model, texts, FLAG)
    assert (found["accuracy"].value, found.importances) == (1, {})


def test_the_columns_are_searched_for_weak_slices():
    noisy = AMOUNT + np.where(X[:, 2] > 0.5, 8 * np.random.default_rng(1).normal(size=400), 0)
    model = LinearRegression().fit(FRAME, AMOUNT)
    assert sw.validate(model, FRAME, noisy).weak_slices[0].description.startswith("c > ")
    assert sw.validate(model, FRAME, noisy, features=False).weak_slices == []


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_a_model_that_changes_its_input_is_given_copies(form):
    def fitted(copy):
        steps = make_pipeline(StandardScaler(copy=copy), LogisticRegression())
        return steps.fit(3 * X + 1, FLAG)

    rows = form(3 * X + 1)
    assert sw.validate(fitted(False), rows, FLAG) == sw.validate(fitted(True), rows, FLAG)
    assert np.array_equal(rows, 3 * X + 1)


def test_classes_that_only_one_side_has():
    common = KIND != "mid"
    found = sw.validate(LogisticRegression().fit(X, KIND), X[common], KIND[common])
    assert (found.task, found.classes["mid"].rows) == ("multiclass", 0)
    for model in (LogisticRegression(), LinearSVC()):
        found = sw.validate(model.fit(X[common], KIND[common]), X, KIND)
        assert found.classes["mid"]["recall"].value == 0
        assert "not fitted on the classes 'mid'" in " ".join(found.notes)
    assert sw.validate(LOGISTIC, X[FLAG == 1], FLAG[FLAG == 1])["roc_auc"].undefined


@pytest.mark.parametrize("positive", [0, 1])
def test_decision_values_are_for_the_positive_class(positive):
    model = LinearSVC().fit(X, FLAG)
    found = sw.validate(model, X, FLAG, positive=positive, threshold=0)
    assert found["roc_auc"].value == pytest.approx(roc_auc_score(FLAG, model.decision_function(X)))
    assert found["accuracy"].value == pytest.approx(model.score(X, FLAG))


def test_models_with_one_method():
    area = pytest.approx(roc_auc_score(FLAG, LOGISTIC.decision_function(X)))
    for model in (
        Plain(decision_function=LOGISTIC.decision_function),
        Plain(predict_proba=LOGISTIC.predict_proba),
        Plain(predict=lambda rows: LOGISTIC.predict_proba(rows)[:, 1:]),
        Plain(predict_proba=lambda rows: LOGISTIC.predict_proba(rows)[:, ::-1], classes_=[1, 0]),
    ):
        found = sw.validate(model, X, FLAG)
        assert found["roc_auc"].value == area
        assert found.importances["x0"].low > 0.2
    labels = sw.validate(Plain(predict=LOGISTIC.predict), X, FLAG)
    assert (labels.importance_metric, labels.importances["x0"].low > 0.2) == ("accuracy", True)


def test_a_label_that_only_shuffling_brings_out_is_a_mistake():
    rows = np.column_stack([FLAG, FLAG])
    found = sw.validate(
        Plain(predict=lambda x: np.where(x[:, 0] == x[:, 1], x[:, 0], 7)), rows, FLAG
    )
    assert found.importances["x0"].value == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("classes", [3, 4])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda svc: svc,
        lambda svc: GridSearchCV(make_pipeline(StandardScaler(), svc), {"svc__C": [1]}, cv=2),
        lambda svc: RFE(svc, n_features_to_select=2),
        OneVsRestClassifier,
    ],
)
def test_one_against_one_scores_are_not_read_as_classes(wrap, classes):
    truth = np.digitize(AMOUNT, [-1, 1, 2][: classes - 1])
    task = Multiclass(classes=tuple(range(classes)))
    ovo, ovr = (
        wrap(SVC(kernel="linear", decision_function_shape=shape)).fit(X, truth)
        for shape in ("ovo", "ovr")
    )
    scores = [task.predict(model, X, Rows(task, truth)).score for model in (ovo, ovr)]
    assert scores[0] == pytest.approx(scores[1])
    areas = [sw.validate(model, X, truth)["roc_auc"].value for model in (FrozenEstimator(ovo), ovr)]
    assert areas[0] == pytest.approx(areas[1])


def booster(library):
    module = pytest.importorskip(library)
    if library == "catboost":
        settings = {"iterations": 5, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
        return module.CatBoostClassifier(**settings), module.CatBoostRegressor(**settings)
    if library == "xgboost":
        settings = {"n_estimators": 5, "n_jobs": 1}
        return module.XGBClassifier(**settings), module.XGBRegressor(**settings)
    settings = {"n_estimators": 5, "verbose": -1, "n_jobs": 1}
    return module.LGBMClassifier(**settings), module.LGBMRegressor(**settings)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_boosters(library):
    with pytest.raises(InputError, match="not fitted"):
        sw.validate(booster(library)[0], FRAME, FLAG)
    for truth in (FLAG, FLAG == 1, np.digitize(AMOUNT, [-1, 1])):
        model = booster(library)[0].fit(FRAME, truth)
        found = sw.validate(model, FRAME, truth)
        assert found["accuracy"].value == np.mean(model.predict_proba(FRAME).argmax(1) == truth)
        assert next(iter(found.importances)) == "a"
    task = Multiclass(classes=(0, 1, 2))
    assert task.predict(model, FRAME, Rows(task, truth)).pred.shape == (400,)
    words = Multiclass(classes=("low", "mid", "top"))
    with pytest.raises(InputError, match="code y as it was coded"):
        words.predict(model, FRAME, Rows(words, truth), sw.Metric("m", len, "ranks"))
    assert sw.validate(booster(library)[1].fit(FRAME, FLAG), FRAME, FLAG).task == "regression"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((LogisticRegression(), X, FLAG), {}, "not fitted.*cross_validate"),
        ((LogisticRegression, X, FLAG), {}, "LogisticRegression is not fitted"),
        ((make_pipeline(SVC()), X, FLAG), {}, "not fitted"),
        ((GridSearchCV(SVC(), {}), X, FLAG), {}, "not fitted"),
        ((FLAG, X, FLAG), {}, "no model"),
        ((LOGISTIC, X[:, :2], FLAG), {}, "cannot predict X.*2 features"),
        ((LOGISTIC, X, FLAG[:9]), {}, "y has 9 rows"),
        ((LOGISTIC, X, np.where(FLAG, "yes", "no")), {}, "code y as it was coded"),
        ((LOGISTIC, X, FLAG + 1), {}, "code y as it was coded"),
        ((LOGISTIC, X, AMOUNT), {}, "fitted on the classes 0, 1"),
        ((LOGISTIC, "test.csv", FLAG), {}, "X must hold the test rows"),
        ((LOGISTIC, FRAME, pd.Series(FLAG)[::-1]), {}, "different order"),
        ((LOGISTIC, X, FLAG), {"importances": ["age"]}, "age"),
        ((LOGISTIC, X, FLAG), {"champion": "old"}, "dictionary of models"),
        (({"only": LOGISTIC}, X, FLAG), {}, "two or more"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(InputError, match=message):
        sw.validate(*arguments, **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sw.evaluate(LOGISTIC, X, FLAG),
        lambda: sw.evaluate(FLAG, y_score=LogisticRegression()),
        lambda: sw.compare({"a": LOGISTIC, "b": LOGISTIC}, X, FLAG),
        lambda: sw.compare(FLAG, [LOGISTIC, LOGISTIC]),
    ],
)
def test_verbs_of_predictions_point_here(call):
    with pytest.raises(InputError, match=r"sw\.validate.*sw\.cross_validate"):
        call()


def test_it_needs_no_scikit_learn():
    program = (
        "import sys; sys.modules['sklearn'] = None; import scorewell as sw\n"
        "class Model:\n def predict(self, rows): return rows[:, 0]\n"
        "sw.validate(Model(), [[i / 2] for i in range(30)], [i / 3 for i in range(30)])"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
