"""The result of `tune`."""

from dataclasses import asdict, dataclass, field, replace
from math import nan
from typing import Any, Literal

from scorewell.results.base import RecordMakers, Result
from scorewell.results.comparison import Difference
from scorewell.results.evaluation import Evaluation
from scorewell.results.values import Estimate


@dataclass(frozen=True)
class Trial:
    """One setting. Its `value` steered the search, so the best of them is too good to quote."""

    number: int
    params: dict[str, Any]
    state: Literal["complete", "stopped", "failed"]
    seconds: float
    value: float = nan
    error: str | None = None


@dataclass(frozen=True)
class Remedy:
    """One way to treat imbalance, and what it does."""

    name: str
    recall: float = nan
    precision: float = nan
    calibration_error: float = nan


@dataclass(frozen=True, kw_only=True, repr=False)
class Tuning(Result):
    """The best settings, and what they score on new data."""

    kind = "tuning"

    metric: str
    better: str | float
    method: str
    rows: int
    params: dict[str, Any]
    """The settings that were chosen; none if the estimator's own are kept."""
    trials: list[Trial]
    score: Estimate | None = None
    """What to expect of `metric` on new data."""
    scored_by: str | None = None
    """How the rows behind `score` were held out, such as "nested cross-validation"."""
    gain: Difference | None = None
    """The tuned model's score minus that of the estimator's own settings, on held-out rows."""
    evaluation: Evaluation | None = None
    """The evaluation of the held-out predictions behind `score`."""
    importances: dict[str, float] = field(default_factory=dict)
    """How much each parameter mattered in the search."""
    remedies: list[Remedy] = field(default_factory=list)
    interrupted: bool = False
    estimator: str | None = None
    """The name of the model's class."""
    own_params: dict[str, Any] | None = None
    """The estimator's own values of the parameters that were searched."""
    threshold: float | None = None
    """That by which `model` predicts its labels, if one was given or chosen."""
    _model: Any = field(default=None, compare=False)

    @property
    def model(self) -> Any:
        """The estimator with the best settings, fitted on all rows. It is not saved."""
        return self._model

    def tables(self) -> RecordMakers:
        return {
            "trials": lambda: [_trial_record(trial) for trial in self.trials],
            "predictions": self.evaluation.predictions if self.evaluation else list,
            "folds": self.evaluation.fold_records if self.evaluation else list,
        }


def _trial_record(trial: Trial) -> dict[str, Any]:
    # The settings are left out at first, since `asdict` would copy any estimators among them.
    record = asdict(replace(trial, params={}))
    record["params"] = repr(trial.params)
    return record
