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
    starts_for_many_rows: Sequence[tuple[Any, ...]] = ()


def _log_floats(low: float, high: float) -> BaseDistribution:
    return FloatDistribution(low, high, log=True)


def _log_integers(low: int, high: int) -> BaseDistribution:
    return IntDistribution(low, high, log=True)


_LEARNING_RATES = _log_floats(0.01, 0.3)
_LEAF_SIZES = _log_integers(1, 50)
_ROUNDS = _log_integers(40, 300)
_FEATURE_SHARES = FloatDistribution(0.2, 1)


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
            feature_share: _FEATURE_SHARES,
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
    "XGB": Family(
        {
            "learning_rate": _LEARNING_RATES,
            "max_depth": _log_integers(2, 10),
            "min_child_weight": _log_floats(0.3, 30),
            "reg_lambda": _log_floats(0.1, 100),
            "colsample_bytree": _FEATURE_SHARES,
            "n_estimators": _ROUNDS,
        },
        starts=[(0.1, 2, 3, 5, 0.5, 100), (0.06, 4, 1, 5, 0.5, 200), (0.1, 7, 1, 5, 0.9, 200)],
    ),
    "CatBoost": Family(
        {
            "learning_rate": _LEARNING_RATES,
            "depth": _log_integers(2, 10),
            "l2_leaf_reg": _log_floats(0.3, 100),
            "iterations": _ROUNDS,
        },
        starts=[(0.1, 3, 10, 150), (0.1, 6, 3, 300)],
    ),
}
"""By the estimator's class name, without any `Classifier` or `Regressor` at its end.

Saved studies hold these ranges, and would not resume if one changed.
"""

_PENALTIES = _log_floats(0.01, 300)
_ROW_SHARES = FloatDistribution(0.5, 1)


def _stopped_early(rounds: str, **ranges: BaseDistribution | list[Any]) -> dict[str, Any]:
    """The starts give no value for the rate and the rounds, which come last."""
    schedule = {"learning_rate": _log_floats(0.01, 0.3), rounds: _log_integers(5, 10_000)}
    return ranges | schedule


WIDE = {
    "LGBM": Family(
        _stopped_early(
            "n_estimators",
            num_leaves=_log_integers(2, 1024),
            min_child_samples=_log_integers(2, 200),
            colsample_bytree=_FEATURE_SHARES,
            reg_lambda=_PENALTIES,
            subsample=_ROW_SHARES,
            extra_trees=[False, True],
            max_bin=[255, 1023],
            subsample_freq=[1],
        ),
        starts=[
            (7, 6, 0.6, 3, 0.8, False, 255, 1),
            (8, 20, 0.45, 20, 0.7, True, 255, 1),
            (28, 8, 0.85, 20, 1, False, 1023, 1),
            (14, 5, 0.3, 8, 0.8, False, 255, 1),
            (22, 8, 0.95, 0.5, 0.7, True, 255, 1),
            (3, 13, 0.35, 50, 1, True, 255, 1),
            (4, 4, 0.8, 0.5, 1, False, 1023, 1),
            (100, 5, 0.8, 3, 1, False, 255, 1),
        ],
        starts_for_many_rows=[
            (128, 8, 0.85, 5, 1, False, 1023, 1),
            (24, 20, 0.85, 25, 1, False, 1023, 1),
            (48, 50, 0.45, 20, 1, False, 255, 1),
            (8, 10, 0.7, 1, 1, False, 1023, 1),
            (400, 20, 0.85, 10, 1, False, 255, 1),
            (32, 40, 0.65, 10, 1, True, 255, 1),
        ],
    ),
    "HistGradientBoosting": Family(
        _stopped_early(
            "max_iter",
            max_leaf_nodes=_log_integers(2, 512),
            min_samples_leaf=_log_integers(2, 200),
            max_features=FloatDistribution(0.1, 1),
            l2_regularization=_PENALTIES,
            early_stopping=[False],
        ),
        starts=[
            (7, 6, 0.5, 3, False),
            (3, 20, 0.25, 20, False),
            (28, 8, 0.7, 20, False),
            (14, 5, 0.25, 8, False),
            (80, 5, 0.7, 3, False),
        ],
        starts_for_many_rows=[
            (24, 20, 0.7, 25, False),
            (128, 8, 0.7, 5, False),
            (48, 50, 0.35, 20, False),
            (8, 10, 0.7, 1, False),
        ],
    ),
    "XGB": Family(
        _stopped_early(
            "n_estimators",
            max_depth=_log_integers(1, 14),
            min_child_weight=_log_floats(0.1, 100),
            colsample_bytree=_FEATURE_SHARES,
            reg_lambda=_PENALTIES,
            subsample=_ROW_SHARES,
        ),
        starts=[
            (3, 2, 0.6, 3, 0.8),
            (2, 5, 0.35, 30, 0.7),
            (6, 2, 0.85, 20, 0.9),
            (4, 1, 0.3, 8, 0.8),
            (1, 1, 0.5, 5, 0.6),
            (9, 1, 0.8, 3, 1),
        ],
        starts_for_many_rows=[
            (9, 2, 0.85, 5, 1),
            (5, 5, 0.85, 25, 1),
            (7, 15, 0.45, 20, 1),
            (3, 3, 0.7, 1, 1),
            (12, 5, 0.85, 10, 1),
        ],
    ),
    "CatBoost": Family(
        _stopped_early(
            "iterations",
            depth=_log_integers(1, 10),
            l2_leaf_reg=_log_floats(0.1, 100),
            random_strength=_log_floats(0.05, 10),
        ),
        starts=[(4, 3, 1), (6, 3, 0.5), (2, 20, 2), (8, 3, 0.5)],
        starts_for_many_rows=[(6, 5, 0.3), (9, 3, 0.3), (4, 10, 0.3)],
    ),
}
"""For boosting that stops early, which makes large trees and many rounds affordable."""

_SYNONYMS = [
    {"learning_rate", "eta"},
    {
        "n_estimators",
        "iterations",
        "num_iterations",
        "num_boost_round",
        "num_trees",
        "num_round",
        "num_rounds",
        "n_iter",
    },
    {"depth", "max_depth"},
    {"reg_lambda", "l2_leaf_reg", "lambda_l2", "lambda"},
    {"min_child_samples", "min_data_in_leaf"},
    {"colsample_bytree", "feature_fraction"},
    {"subsample", "bagging_fraction"},
    {"subsample_freq", "bagging_freq"},
]
"""A boosting library ignores or refuses a parameter that the caller has set by another name."""


def synonyms(name: str) -> set[str]:
    """The name, and any others for its parameter."""
    return next((names for names in _SYNONYMS if name in names), {name})
