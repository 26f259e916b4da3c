"""Random problems for property tests."""

import numpy as np
from hypothesis import strategies as st

from scorewell.columns.rows import Rows
from scorewell.tasks.binary import Binary
from scorewell.tasks.multiclass import Multiclass
from scorewell.tasks.multilabel import Multilabel
from scorewell.tasks.ordinal import Ordinal
from scorewell.tasks.quantile import Quantile
from scorewell.tasks.regression import Regression

TASKS = ("binary", "multiclass", "regression")
LEVELS = (0.1, 0.5, 0.9)


def problem(task, rows, seed, weighted=False, ties=False):
    """Arguments for `evaluate`. Every class occurs and is predicted."""
    rng = np.random.default_rng(seed)
    found = {"task": task}
    if task in ("regression", "multioutput"):
        shape = rows if task == "regression" else (rows, 2 + seed % 3)
        truth = rng.normal(20, 2, shape).round(0 if ties else 9)
        truth[0], truth[1] = 19, 21
        found |= {"y_pred": (truth + rng.normal(0.2, 1, shape)).round(0 if ties else 9)}
    elif task == "graded":
        truth, found["grade"] = None, rng.random(rows).round(0 if ties else 9)
    elif task == "multilabel":
        truth = rng.random((rows, 2 + seed % 4)) < rng.uniform(0.1, 0.7, 2 + seed % 4)
        truth[0], truth[1] = True, False
        score = 1 / (1 + np.exp(-rng.normal(2 * truth - 1.0).round(0 if ties else 9)))
        pred = score > 0.5
        pred[2] = True
        found |= {"y_pred": pred, "y_score": score}
    elif task == "quantile":
        truth = rng.normal(20, 2, rows).round(0 if ties else 9)
        pred = (truth + rng.normal(0, 1, rows))[:, None] + np.array([-1.3, 0, 1.3])
        found |= {"y_pred": pred.round(0 if ties else 9), "quantiles": LEVELS}
    else:
        classes = 2 if task == "binary" else 3 + seed % 3
        truth = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, 4)))
        truth[:classes] = range(classes)
        odds = np.exp(
            (rng.normal(size=(rows, classes)) + np.eye(classes)[truth]).round(0 if ties else 9)
        )
        if classes == 2 and (odds[:, 1] >= odds[:, 0]).all():
            odds[0, 0] = 2 * odds[0, 1]  # Else they could be read as the predicted class's scores.
        score = odds / odds.sum(1, keepdims=True)
        pred = score.argmax(1)
        pred[-classes:] = range(classes)
        found |= {"y_pred": pred, "y_score": score[:, 1] if classes == 2 else score}
    if weighted:
        found["sample_weight"] = rng.uniform(0.1, 5, rows)
    return {"y_true": truth, **found}


def take(arguments, rows):
    return {k: v[rows] if isinstance(v, np.ndarray) else v for k, v in arguments.items()}


def values(result):
    return {name: estimate.value for name, estimate in result.metrics.items()}


def problems(tasks=(*TASKS, "multilabel", "ordinal"), weighted=None):
    weights = st.booleans() if weighted is None else st.just(weighted)
    rows, seeds = st.integers(6, 200), st.integers(0, 10**6)
    return st.builds(problem, st.sampled_from(tasks), rows, seeds, weights, st.booleans())


def rows_of(task, truth, pred=None, score=None, weight=None):
    """Encoded rows, for tests below the verbs. Classes are their own codes."""
    if task == "regression":
        return Rows(Regression(n_features=0), truth, pred, None, weight)
    if task == "multilabel":
        settled = Multilabel(classes=tuple(range(truth.shape[1])), has_scores=True)
        return Rows(settled, truth.view(np.int8), pred.view(np.int8), score, weight)
    if task == "ordinal":
        codes = tuple(range(score.shape[1]))
        settled = Ordinal(classes=codes, values=codes, has_scores=True, probabilities=True)
        return Rows(settled, truth, pred, score, weight)
    if task == "quantile":
        return Rows(Quantile(given_levels=LEVELS), truth, pred, None, weight)
    kind, count = (Binary, 2) if task == "binary" else (Multiclass, score.shape[1])
    settled = kind(classes=tuple(range(count)), has_scores=True, probabilities=True)
    return Rows(settled, truth, pred, score, weight)
