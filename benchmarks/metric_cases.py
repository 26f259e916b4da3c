"""The inputs, calls and peers that `benchmarks.metrics` times."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import polars_ds as pds
import pyarrow as pa
import rapidstats.metrics as rapid
import scors
from scipy import sparse
from scipy.special import expit, softmax

RANKING = ["roc_auc_score", "average_precision_score"]
COUNTING = ["f1_score", "precision_score", "recall_score", "confusion_matrix"]
SUMS = ["mean_squared_error", "root_mean_squared_error", "mean_absolute_error", "r2_score"]
OTHERS = {
    "labels": """accuracy_score balanced_accuracy_score class_likelihood_ratios
        classification_report cohen_kappa_score hamming_loss jaccard_score matthews_corrcoef
        multilabel_confusion_matrix precision_recall_fscore_support zero_one_loss""",
    "scores": """brier_score_loss confusion_matrix_at_thresholds d2_brier_score d2_log_loss_score
        det_curve hinge_loss log_loss precision_recall_curve roc_curve""",
    "amounts": """d2_absolute_error_score d2_pinball_score d2_tweedie_score
        explained_variance_score max_error mean_absolute_percentage_error mean_gamma_deviance
        mean_pinball_loss mean_poisson_deviance mean_squared_log_error mean_tweedie_deviance
        median_absolute_error root_mean_squared_log_error""",
}


@cache
def draw(rows, seed, prevalence=0.4):
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < prevalence).astype(np.int64)
    score = expit(rng.normal(1.5 * truth - 0.9))
    amount = rng.gamma(5, 2, rows)
    return {
        "labels": (truth, (score >= 0.5).astype(np.int64)),
        "scores": (truth, score),
        "amounts": (amount, amount * rng.lognormal(0, 0.2, rows)),
    }


def cases(rows, seed):
    """(function, form, arguments, options). A plain form is 0/1 int64 or float64 in NumPy."""
    rng, plain = np.random.default_rng(seed + 1), draw(rows, seed)
    groups = {"scores": RANKING, "labels": COUNTING, "amounts": SUMS}
    for kind, names in groups.items():
        for name in [*names, *OTHERS[kind].split()]:
            yield name, "", plain[kind], {}
    yield "fbeta_score", "", plain["labels"], {"beta": 2}
    yield "auc", "", (np.sort(plain["scores"][1]), plain["amounts"][0]), {}
    yield "mean_tweedie_deviance", "power 1.5", plain["amounts"], {"power": 1.5}
    yield "roc_auc_score", "max_fpr", plain["scores"], {"max_fpr": 0.1}

    weights = {"sample_weight": rng.random(rows) + 0.1}
    for kind, names in groups.items():
        yield names[0], "weights", plain[kind], weights
        for form, change in CONTAINERS.items():
            yield names[0], form, tuple(map(change, plain[kind])), {}
    yield "median_absolute_error", "weights", plain["amounts"], weights

    truth, score = plain["scores"]
    order = score.argsort()
    yield "roc_auc_score", "heavy ties", (truth, score.round(2)), {}
    for form, rows_in_order in (("sorted", order), ("sorted downwards", order[::-1])):
        yield "roc_auc_score", form, (truth[rows_in_order], score[rows_in_order]), {}
    yield "roc_auc_score", "sorted, weights", (truth[order], score[order]), weights
    yield "average_precision_score", "weights", plain["scores"], weights
    yield "roc_auc_score", "1% positives", draw(rows, seed, 0.01)["scores"], {}
    yield "f1_score", "-1 and 1", tuple(2 * a - 1 for a in plain["labels"]), {}
    words = np.array(["ham", "spam"])
    for form, wrap in TEXT.items():
        yield (
            "f1_score",
            form,
            tuple(wrap(words[a]) for a in plain["labels"]),
            {"pos_label": "spam"},
        )
    yield from _wide_cases(rows, rng)


def _wide_cases(rows, rng):
    for classes in (10, 1000):
        truth = rng.integers(0, classes, rows)
        pair = truth, np.where(rng.random(rows) < 0.7, truth, rng.integers(0, classes, rows))
        yield "f1_score", f"{classes} classes", pair, {"average": "macro"}
        yield "confusion_matrix", f"{classes} classes", pair, {}
    truth = rng.integers(0, 4, rows)
    pair = truth, softmax(rng.normal(size=(rows, 4)) + np.eye(4)[truth], axis=1)
    for name in ("log_loss", "brier_score_loss", "top_k_accuracy_score", "hinge_loss"):
        yield name, "4 classes", pair, {}
    for how in ("ovr", "ovo"):
        yield "roc_auc_score", f"4 classes, {how}", pair, {"multi_class": how}
    marks = rng.random((rows, 4)) < 0.3
    pair = marks.astype(int), (marks ^ (rng.random((rows, 4)) < 0.1)).astype(int)
    yield "f1_score", "4 labels", pair, {"average": "macro"}
    yield "f1_score", "4 labels, sparse", tuple(map(sparse.csr_array, pair)), {"average": "macro"}
    amounts = rng.normal(size=(rows, 3))
    for name in ("mean_squared_error", "r2_score"):
        yield name, "3 outputs", (amounts, amounts + rng.normal(size=(rows, 3))), {}


def _read_only(values):
    view = values.view()
    view.flags.writeable = False
    return view


CONTAINERS = {
    "float32": lambda values: values.astype(np.float32),
    "list": np.ndarray.tolist,
    "pandas": pd.Series,
    "Polars": pl.Series,
    "Arrow": pa.array,
    "strided": lambda values: values.repeat(2)[::2],
    "read-only": _read_only,
}
TEXT = {
    "NumPy text": np.asarray,
    "pandas text": pd.Series,
    "Polars text": pl.Series,
    "pandas categories": lambda values: pd.Series(values, dtype="category"),
}


def _cells(found):
    return [[found.tn, found.fp], [found.fn, found.tp]]


def peers(name, arguments, options):
    """The other libraries' calls for the same value. But for lists, polars-ds gets a frame."""
    a, b = arguments
    many = (
        name in COUNTING
        and not options.keys() - {"sample_weight"}
        and set(np.asarray(a[:99])) != {0, 1}
    )
    if many or np.ndim(b[:1]) > 1 or not set(options) <= {"sample_weight", "max_fpr"}:
        return {}
    weight, found = options.get("sample_weight"), {}
    by_rapid = {
        "roc_auc_score": lambda: rapid.roc_auc(a, b, sample_weight=weight),
        "average_precision_score": lambda: rapid.average_precision(a, b),
        "f1_score": lambda: rapid.confusion_matrix(a, b, sample_weight=weight).fbeta,
    }
    if weight is None:
        by_rapid |= {
            "precision_score": lambda: rapid.confusion_matrix(a, b).precision,
            "recall_score": lambda: rapid.confusion_matrix(a, b).tpr,
            "accuracy_score": lambda: rapid.confusion_matrix(a, b).acc,
            "matthews_corrcoef": lambda: rapid.confusion_matrix(a, b).mcc,
            "confusion_matrix": lambda: _cells(rapid.confusion_matrix(a, b)),
            "mean_squared_error": lambda: rapid.mean_squared_error(a, b),
            "root_mean_squared_error": lambda: rapid.root_mean_squared_error(a, b),
            "r2_score": lambda: rapid.r2(a, b),
            "brier_score_loss": lambda: rapid.brier_loss(a, b),
        }
    if name in by_rapid and "max_fpr" not in options:
        found["rapidstats"] = by_rapid[name]
    if name in RANKING:
        area = getattr(scors, name.removesuffix("_score"))
        extra = {"max_fpr": options["max_fpr"]} if "max_fpr" in options else {}
        found["scors"] = lambda: area(np.asarray(a), np.asarray(b), weights=weight, **extra)
    queries = {
        "roc_auc_score": lambda: pds.query_roc_auc("a", "b"),
        "mean_squared_error": lambda: pds.query_l2("a", "b"),
        "root_mean_squared_error": lambda: pds.query_l2("a", "b").sqrt(),
        "mean_absolute_error": lambda: pds.query_l1("a", "b"),
        "r2_score": lambda: pds.query_r2("a", "b"),
        "max_error": lambda: pds.query_l_inf("a", "b"),
        "mean_absolute_percentage_error": lambda: pds.query_mape("a", "b"),
        "mean_squared_log_error": lambda: pds.query_msle("a", "b"),
        "log_loss": lambda: pds.query_log_loss("a", "b"),
    }
    if name in queries and not options:
        frame, query = pl.DataFrame({"a": a, "b": b}), queries[name]()
        found["polars-ds"] = lambda: (
            (pl.DataFrame({"a": a, "b": b}) if isinstance(a, list) else frame).select(query).item()
        )
    return found
