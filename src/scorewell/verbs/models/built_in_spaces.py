"""What `tune` searches for well-known estimators when it is given no space.

The ranges and starting points are judgements. benchmarks/tuning.py compares the search with others.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution


class Family(NamedTuple):
    """The space that some related estimators share."""

    ranges: dict[str, BaseDistribution | list[Any]]
    starts: Sequence[tuple[Any, ...]]
    """Good settings to try first, cheapest first. Their values are in the order of `ranges`."""


def _log_floats(low: float, high: float) -> BaseDistribution:
    return FloatDistribution(low, high, log=True)


def _log_integers(low: int, high: int) -> BaseDistribution:
    return IntDistribution(low, high, log=True)


_LEARNING_RATES = _log_floats(0.01, 0.3)
_LEAF_SIZES = _log_integers(1, 50)
_ROUNDS = _log_integers(40, 300)


def _histogram_boosting(
    *, leaves: str, leaf_size: str, penalty: str, feature_share: str, rounds: str
) -> Family:
    """scikit-learn and LightGBM have the same parameters under different names."""
    return Family(
        {
            "learning_rate": _LEARNING_RATES,
            leaves: _log_integers(3, 64),
            leaf_size: _log_integers(3, 80),
            penalty: _log_floats(1e-3, 30),
            feature_share: FloatDistribution(0.2, 1),
            rounds: _ROUNDS,
        },
        starts=[(0.1, 4, 20, 1, 0.5, 60), (0.08, 12, 10, 1, 0.3, 120), (0.15, 5, 5, 1, 1.0, 200)],
    )


_LINEAR = Family({"C": _log_floats(1e-4, 1e3)}, starts=[(0.03,), (10,)])
_KERNEL_MACHINE = Family(
    {"C": _log_floats(0.01, 1e3), "gamma": _log_floats(1e-5, 10)},
    starts=[(3, 0.003), (10, 0.02), (10, 0.2)],
)
_FOREST = Family(
    {"max_features": FloatDistribution(0.1, 1), "min_samples_leaf": _LEAF_SIZES},
    starts=[(0.3, 5), (0.5, 1)],
)

BUILT_IN = {
    "LogisticRegression": _LINEAR,
    "LinearSVC": _LINEAR,
    "LinearSVR": _LINEAR,
    "Ridge": Family({"alpha": _log_floats(1e-4, 1e4)}, starts=[(30,), (0.03,)]),
    "Lasso": Family({"alpha": _log_floats(1e-5, 1e2)}, starts=[(0.01,)]),
    "ElasticNet": Family(
        {"alpha": _log_floats(1e-5, 1e2), "l1_ratio": FloatDistribution(0.05, 1)},
        starts=[(0.01, 0.5)],
    ),
    "SGD": Family({"alpha": _log_floats(1e-6, 1)}, starts=[(0.01,)]),
    "SVC": _KERNEL_MACHINE,
    "SVR": _KERNEL_MACHINE,
    "KNeighbors": Family(
        {"n_neighbors": _log_integers(1, 60), "weights": ["uniform", "distance"], "p": [1, 2]},
        starts=[(15, "distance", 1)],
    ),
    "DecisionTree": Family(
        {"max_depth": _log_integers(2, 30), "min_samples_leaf": _LEAF_SIZES}, starts=[(5, 10)]
    ),
    "RandomForest": _FOREST,
    "ExtraTrees": _FOREST,
    "GradientBoosting": Family(
        {
            "learning_rate": _LEARNING_RATES,
            "max_depth": _log_integers(1, 7),
            "min_samples_leaf": _LEAF_SIZES,
            "subsample": FloatDistribution(0.5, 1),
            "n_estimators": _ROUNDS,
        },
        starts=[(0.1, 2, 10, 0.7, 60)],
    ),
    "HistGradientBoosting": _histogram_boosting(
        leaves="max_leaf_nodes",
        leaf_size="min_samples_leaf",
        penalty="l2_regularization",
        feature_share="max_features",
        rounds="max_iter",
    ),
    "LGBM": _histogram_boosting(
        leaves="num_leaves",
        leaf_size="min_child_samples",
        penalty="reg_lambda",
        feature_share="colsample_bytree",
        rounds="n_estimators",
    ),
}
"""By the estimator's class name, without any `Classifier` or `Regressor` at its end."""
