"""Each boosting library's way to stop early: when held-out rows stop gaining, or time is up."""

from abc import ABC, abstractmethod
from inspect import signature
from time import monotonic
from typing import Any, ClassVar, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.data import Features
from scorewell.verbs.models.estimators import Settings, kinds_of

WAYS_TO_BOOST = ("boosting_type", "boosting", "booster", "data_sample_strategy")
"""The parameters that choose another kind of boosting, such as DART."""


class Watched(NamedTuple):
    """Held-out rows, and how many rounds they may go without gaining."""

    features: Features
    target: Array
    weight: Array | None
    patience: int


class Booster(ABC):
    """Its methods may change the model's parameters, and give further arguments for its `fit`."""

    rounds: ClassVar[str] = "n_estimators"
    """The usual name of that parameter."""
    keeps_time: ClassVar[bool] = True
    """Whether it can be stopped at a deadline."""

    def suits(self, model: Estimator) -> bool:
        """Whether it boosts in the usual way, with a loss that can be watched."""
        return True

    @abstractmethod
    def watching(self, model: Estimator, rows: Watched) -> Settings: ...

    def until(self, model: Estimator, deadline: float, arguments: Settings) -> Settings:
        return arguments

    def tidy(self, fitted: Estimator) -> None:  # noqa: B027
        """Take out of the model whatever `until` put there."""

    @abstractmethod
    def rounds_of(self, fitted: Estimator) -> tuple[int, int]:
        """The round at which it was best, and about how many it ran."""


class LightGBM(Booster):
    def suits(self, model: Estimator) -> bool:
        params = model.get_params()
        usual = {params.get(name) for name in WAYS_TO_BOOST} <= {"gbdt", "bagging", None}
        return usual and not callable(params["objective"]) and params.get("metric") != "None"

    def watching(self, model: Estimator, rows: Watched) -> Settings:
        from lightgbm import early_stopping

        arguments: Settings = {"eval_set": [(rows.features, rows.target)]}
        # LightGBM 4.7 prefers these names, but does not encode the labels that they bring.
        if "eval_set" not in signature(model.fit).parameters:
            arguments = {"eval_X": rows.features, "eval_y": rows.target}
        if rows.weight is not None:
            arguments["eval_sample_weight"] = [rows.weight]
        stop = early_stopping(rows.patience, first_metric_only=True, verbose=False)
        return arguments | {"callbacks": [stop]}

    def until(self, model: Estimator, deadline: float, arguments: Settings) -> Settings:
        from lightgbm.callback import EarlyStopException

        def stop_when_late(progress: Any) -> None:
            if monotonic() > deadline:
                raise EarlyStopException(progress.iteration, progress.evaluation_result_list or [])

        return arguments | {"callbacks": [*arguments.get("callbacks", ()), stop_when_late]}

    def rounds_of(self, fitted: Estimator) -> tuple[int, int]:
        best = fitted.best_iteration_ or fitted.n_iter_
        return best, _longest(fitted.evals_result_, best)


class XGBoost(Booster):
    def suits(self, model: Estimator) -> bool:
        return model.get_params()["booster"] in ("gbtree", None) and "XGBRF" not in kinds_of(model)

    def watching(self, model: Estimator, rows: Watched) -> Settings:
        model.set_params(early_stopping_rounds=rows.patience)
        weights = None if rows.weight is None else [rows.weight]
        return {
            "eval_set": [(rows.features, rows.target)],
            "sample_weight_eval_set": weights,
            "verbose": False,
        }

    def until(self, model: Estimator, deadline: float, arguments: Settings) -> Settings:
        from xgboost.callback import TrainingCallback

        class StopWhenLate(TrainingCallback):  # type: ignore[misc]
            def after_iteration(self, *progress: object) -> bool:
                return monotonic() > deadline

        model.callbacks = [*(model.callbacks or ()), StopWhenLate()]
        return arguments

    def tidy(self, fitted: Estimator) -> None:
        fitted.callbacks = fitted.callbacks[:-1] or None

    def rounds_of(self, fitted: Estimator) -> tuple[int, int]:
        ran = fitted.get_booster().num_boosted_rounds()
        return getattr(fitted, "best_iteration", ran - 1) + 1, ran


class CatBoost(Booster):
    def watching(self, model: Estimator, rows: Watched) -> Settings:
        from catboost import Pool

        params = model.get_params()
        kinds = {name: params.get(name) for name in ("cat_features", "text_features")}
        watched = Pool(rows.features, rows.target, weight=rows.weight, **kinds)
        return {"eval_set": watched, "early_stopping_rounds": rows.patience}

    def until(self, model: Estimator, deadline: float, arguments: Settings) -> Settings:
        class GoOnWhileEarly:
            def after_iteration(self, progress: object) -> bool:
                return monotonic() <= deadline

        return arguments | {"callbacks": [GoOnWhileEarly()]}

    def rounds_of(self, fitted: Estimator) -> tuple[int, int]:
        return fitted.tree_count_, _longest(fitted.get_evals_result(), fitted.tree_count_)


class HistogramBoosting(Booster):
    rounds = "max_iter"
    keeps_time = False

    def watching(self, model: Estimator, rows: Watched) -> Settings:
        # It keeps the rounds after its best, so they must be few.
        model.set_params(early_stopping=True, n_iter_no_change=rows.patience // 2, tol=0)
        return {"X_val": rows.features, "y_val": rows.target, "sample_weight_val": rows.weight}

    def rounds_of(self, fitted: Estimator) -> tuple[int, int]:
        scores = fitted.validation_score_
        return max(1, int(np.argmax(scores))) if len(scores) else fitted.n_iter_, fitted.n_iter_


def _longest(histories: dict[str, dict[str, list[float]]], least: int) -> int:
    """Of the losses in each round, by set of rows and by metric."""
    return max([least, *(len(losses) for each in histories.values() for losses in each.values())])


_BOOSTERS = {
    "LGBM": LightGBM(),
    "XGB": XGBoost(),
    "CatBoost": CatBoost(),
    "HistGradientBoosting": HistogramBoosting(),
}


def booster_of(model: Estimator) -> Booster | None:
    booster = next((_BOOSTERS[kind] for kind in kinds_of(model) if kind in _BOOSTERS), None)
    return booster if booster and booster.suits(model) else None
