"""`scorewell.metrics` against scikit-learn."""

import inspect
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics as sk
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import scorewell as sw
from scorewell import metrics

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning:sklearn")

LEFT_OUT = ("coverage_error", "dcg_score", "ndcg_score", "label_ranking")
SHARED = sorted(
    name
    for name in sk.__all__
    if getattr(getattr(sk, name), "__module__", "").endswith(
        ("_classification", "_ranking", "_regression")
    )
    and not name.startswith(LEFT_OUT)
)
CHOICES = {
    "adjusted": [False, True],
    "alpha": [0, 0.1, 0.5, 0.75, 1],
    "beta": [0, 0.5, 1, 2, np.inf],
    "digits": [2, 4],
    "drop_intermediate": [False, True],
    "force_finite": [False, True],
    "k": [1, 2, 3],
    "max_fpr": [None, None, 0.1, 0.5, 1],
    "metric_func": [sk.accuracy_score],
    "multi_class": ["ovr", "ovo"],
    "output_dict": [False, True],
    "power": [-1, 0, 1, 1.5, 2, 3],
    "samplewise": [False, False, True],
    "scale_by_half": ["auto", True, False],
    "weights": [None, "linear", "quadratic"],
    "zero_division": ["warn", 0, 1, np.nan],
}
CLASSES = [[0, 1, 2, 3], [-1, 1, 4, 900_000], [0.0, 1.0, 2.0, 5.0], ["a", "b", "cc", "d"]]
CONTAINERS = [np.asarray, np.asarray, np.ndarray.tolist, pd.Series, pl.Series, pa.array]


def draw_case(name, rng, rows):
    """Arguments and options for a function. scikit-learn refuses some, and then so must we."""
    parameters = inspect.signature(getattr(sk, name)).parameters
    options = {key: pick(rng, CHOICES[key]) for key in CHOICES if key in parameters}
    if name == "jaccard_score":
        options["zero_division"] = pick(rng, ["warn", 0, 1])
    if name == "auc":
        return [np.sort(rng.random(rows))[:: pick(rng, [1, -1])], rng.normal(size=rows)], {}
    if getattr(sk, name).__module__.endswith("_regression"):
        arguments = draw_amounts(rng, rows, parameters, options)
    else:
        arguments = draw_classes(name, rng, rows, parameters, options)
    if "sample_weight" in parameters and rng.random() < 0.5:
        weight = pick(rng, [rng.integers(1, 4, rows), rng.integers(1, 9, rows) / 4])
        weight[2:] *= rng.random(rows)[2:] < pick(rng, [1, 0.8])
        options["sample_weight"] = weight
    wrap = pick(rng, CONTAINERS)
    return [wrap(a) if a.ndim == 1 else a for a in arguments], options


def pick(rng, items):
    return items[rng.integers(len(items))]


def draw_amounts(rng, rows, parameters, options):
    shape = pick(rng, [(rows,), (rows, 1), (rows, 3)] if "multioutput" in parameters else [(rows,)])
    if "multioutput" in parameters:
        ways = ["uniform_average", "raw_values", "variance_weighted", [1, 0, 2.5]]
        options["multioutput"] = pick(rng, ways)
    kind, low = pick(rng, [np.float64, np.float32, np.int64, np.int16]), pick(rng, [1, 1, 0, -3])
    pair = [(rng.integers(4 * low, 80, shape) / 4).astype(kind) for _ in "ab"]
    pair[0][:2] = np.array([5, 6]).reshape(2, *[1] * (len(shape) - 1))
    return pair


def draw_classes(name, rng, rows, parameters, options):
    count, names = pick(rng, [2, 2, 3, 4]), np.array(pick(rng, CLASSES))
    if names.dtype.kind == "i" and names[0] == 0:
        names = names.astype(pick(rng, [np.int64, np.uint8, np.int32]))
    scored = not {"y_pred", "y2"} & set(list(parameters)[:2])
    codes = rng.integers(0, count, rows)
    if scored:
        codes[:count] = np.arange(count)[:rows]
        other = softmax(rng.integers(0, pick(rng, [3, 1000]), (rows, count)) / 300, axis=1)
        other = other[:, 1] if count == 2 and rng.random() < 0.9 else other
    else:
        other = names[np.where(rng.random(rows) < 0.5, codes, rng.integers(0, count, rows))]
    truth = names[codes]
    multilabel = rng.random() < 0.25 and ("average" in parameters or not scored)
    if multilabel:
        names, truth = np.arange(4), rng.integers(0, 2, (rows, 4))
        other = rng.integers(0, 5 if scored else 2, (rows, 4))
        if not scored and rng.random() < 0.5:
            truth, other = sparse.csr_array(truth), sparse.csc_array(other)
    if "average" in parameters:
        ways = [None, "micro", "macro", "weighted"] + ["samples"] * (multilabel and rows < 100)
        options["average"] = pick(rng, ways + ["binary"] * 2 * (not scored))
    if "labels" in parameters and rng.random() < 0.4:
        options["labels"] = (
            names[:count] if scored else rng.permutation(names)[: pick(rng, [2, 3, 4])]
        )
    if "pos_label" in parameters and count == 2 and not multilabel and rng.random() < 0.7:
        options["pos_label"] = pick(rng, names[:2].tolist())
    if "normalize" in parameters:
        ways = [None, "true", "pred", "all"] if name == "confusion_matrix" else [True, False]
        options["normalize"] = pick(rng, ways)
    return [truth, other]


def assert_same(ours, theirs, tolerance):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_same(tuple(ours.values()), tuple(theirs.values()), tolerance)
    elif isinstance(theirs, tuple):
        for a, b in zip(ours, theirs, strict=True):
            assert_same(a, b, tolerance)
    elif isinstance(theirs, str):
        # scikit-learn prints a support as 3.0 rather than 3 when no row is right.
        assert ours == theirs or ours.split() == [w.removesuffix(".0") for w in theirs.split()]
    elif theirs is None:
        assert ours is None
    else:
        assert isinstance(ours, np.ndarray) == isinstance(theirs, np.ndarray)
        assert np.shape(ours) == np.shape(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


def compare(name, seed, rows):
    """Whether scikit-learn gave a value, which ours then matches."""
    arguments, options = draw_case(name, np.random.default_rng(seed), rows)
    try:
        expected = getattr(sk, name)(*arguments, **options)
    except (ValueError, TypeError, NotImplementedError) as refusal:
        with pytest.raises(type(refusal) if type(refusal) is NotImplementedError else ValueError):
            getattr(metrics, name)(*arguments, **options)
        return False
    if options.get("adjusted") and expected == -np.inf:
        expected = np.nan  # With one class there is no chance level to adjust for.
    narrow = not sparse.issparse(arguments[0]) and np.asarray(arguments[0]).itemsize <= 4
    amounts = getattr(sk, name).__module__.endswith("_regression")
    # scikit-learn computes in float32 when that is what it is given.
    assert_same(
        getattr(metrics, name)(*arguments, **options),
        expected,
        1e-3 if narrow and amounts else 1e-10,
    )
    return True


def test_all_47_functions_have_scikit_learns_signatures():
    def outline(function):
        found = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, repr(p.default)) for p in found if p.default != "deprecated"]

    assert len(SHARED) == 47
    for name in SHARED:
        ours, theirs = outline(getattr(metrics, name)), outline(getattr(sk, name))
        if "log_loss" in name:  # Its y_proba has a default only to allow the deprecated y_pred.
            ours[1], theirs[1] = ours[1][:2], theirs[1][:2]
        assert ours == theirs


@pytest.mark.parametrize("name", SHARED)
@settings(max_examples=int(os.environ.get("EXAMPLES", "40")))
@given(seed=st.integers(0, 2**32), rows=st.integers(4, 40))
def test_agrees_with_scikit_learn(name, seed, rows):
    compare(name, seed, rows)


@pytest.mark.parametrize("name", sorted(set(SHARED) - {"metric_at_thresholds"}))
def test_agrees_on_enough_rows_to_use_threads(name):
    assert any(compare(name, seed, 270_001) for seed in range(len(name), 60))


@pytest.mark.parametrize("step", [1, -1])
def test_scores_that_come_sorted(step):
    truth, score = np.random.default_rng(0).integers(0, 2, 70_000), np.arange(70_000)[::step] // 3
    assert metrics.roc_auc_score(truth, score) == pytest.approx(
        sk.roc_auc_score(truth, score), rel=1e-12
    )


def test_the_extra_functions():
    truth, pred = [0, 0, 0, 1, 1, 2], [0, 1, 1, 1, 0, 2]
    assert metrics.specificity_score(truth, pred, average=None).tolist() == [2 / 3, 2 / 4, 1]
    assert metrics.npv_score(truth, pred, average=None).tolist() == [2 / 4, 2 / 3, 1]
    expected = 1 - (1 - sk.r2_score(truth, pred)) * 5 / 3
    assert metrics.adjusted_r2_score(truth, pred, n_features=2) == pytest.approx(expected)
    assert metrics.residuals(np.uint8([5]), np.uint8([8])).tolist() == [-3]


def test_the_deliberate_differences():
    assert metrics.r2_score([0.1] * 3, [0.1, 0.2, 0.1]) == 0
    assert metrics.max_error(np.uint8([10]), np.uint8([40])) == 30
    assert metrics.hinge_loss([1, 1], [2.0, 3.0]) == 0
    assert np.isnan(metrics.d2_log_loss_score([1, 1], [0.9, 0.8], labels=[0, 1]))
    assert np.isnan(metrics.d2_tweedie_score([0.1] * 3, [0.1, 0.2, 0.1]))
    with pytest.raises(sw.InputError, match="negative weight"):
        metrics.accuracy_score([0, 1], [0, 1], sample_weight=[2, -1])
    with pytest.raises(sw.InputError, match="different order"):
        metrics.r2_score(pd.Series([1, 2]), pd.Series([2, 1], [1, 0]))


@pytest.mark.parametrize("name", sorted(set(SHARED) - {"auc", "metric_at_thresholds"}))
@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_value_is_refused_by_row(name, side, bad):
    positive = "deviance" in name
    pair = [np.arange(70_000.0) % 2 + positive for _ in "ab"]
    pair[side][50_001] = bad
    with pytest.raises(sw.InputError, match="row 50001"):
        getattr(metrics, name)(*pair, **({"beta": 2} if name == "fbeta_score" else {}))


def test_undefined_values_warn_at_the_callers_line():
    with pytest.warns(metrics.UndefinedMetricWarning) as caught:
        assert metrics.precision_score([0, 1], [0, 0]) == 0
    assert caught[0].filename == __file__


def test_functions_pickle_and_work_in_processes_and_threads():
    assert all(pickle.loads(pickle.dumps(f)) is f for f in (getattr(metrics, n) for n in SHARED))
    rng = np.random.default_rng(0)
    features, truth = rng.normal(size=(300_000, 2)), rng.integers(0, 2, 300_000)
    scorer = sk.make_scorer(metrics.roc_auc_score, response_method="predict_proba")
    found, expected = (
        cross_val_score(LogisticRegression(), features[:200], truth[:200], scoring=how, n_jobs=2)
        for how in (scorer, "roc_auc")
    )
    np.testing.assert_allclose(found, expected)
    with ThreadPoolExecutor(4) as pool:
        areas = set(pool.map(metrics.roc_auc_score, [truth] * 8, [features[:, 0]] * 8))
    assert areas == {metrics.roc_auc_score(truth, features[:, 0])}


def test_works_with_no_cache_and_without_importing_scikit_learn():
    # Numba is told to look for a cache only where it will find none, as in a read-only install.
    code = (
        "import sys; from scorewell.metrics import f1_score\n"
        "from scorewell.kernels.counts import binary_cells\n"
        "print(f1_score([0, 1], [0, 1]), binary_cells.stats.cache_path, 'sklearn' in sys.modules)"
    )
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    out = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert out.split() == ["1.0", "None", "False"]
