"""Is the model any good? Statistically honest answers, in plain words."""

from importlib import import_module
from typing import TYPE_CHECKING

from scorewell.errors import InputError as InputError
from scorewell.version import __version__ as __version__

if TYPE_CHECKING:
    from scorewell import metrics as metrics
    from scorewell.metrics.definition import Metric as Metric
    from scorewell.results.comparison import Comparison as Comparison
    from scorewell.results.evaluation import Evaluation as Evaluation
    from scorewell.results.monitoring import Monitoring as Monitoring
    from scorewell.results.tuning import Tuning as Tuning
    from scorewell.results.values import Estimate as Estimate
    from scorewell.results.values import Finding as Finding
    from scorewell.verbs.comparison import compare as compare
    from scorewell.verbs.evaluate import evaluate as evaluate
    from scorewell.verbs.evaluator import Evaluator as Evaluator
    from scorewell.verbs.least_squares import ols as ols
    from scorewell.verbs.loading import load as load
    from scorewell.verbs.models.cross_validation import cross_validate as cross_validate
    from scorewell.verbs.models.tuning.verb import tune as tune
    from scorewell.verbs.monitoring import monitor as monitor
    from scorewell.verbs.monitoring import profile as profile
    from scorewell.verbs.monitoring.profiles import Profile as Profile
    from scorewell.verbs.validation import validate as validate
else:
    # Names load on first use, so that `--help` and a single metric do not pay for the rest.
    _HOMES = {
        "evaluate": "verbs.evaluate",
        "compare": "verbs.comparison",
        "Comparison": "results.comparison",
        "validate": "verbs.validation",
        "cross_validate": "verbs.models.cross_validation",
        "tune": "verbs.models.tuning.verb",
        "ols": "verbs.least_squares",
        "Tuning": "results.tuning",
        "monitor": "verbs.monitoring",
        "profile": "verbs.monitoring",
        "Profile": "verbs.monitoring.profiles",
        "Monitoring": "results.monitoring",
        "Evaluator": "verbs.evaluator",
        "Metric": "metrics.definition",
        "Evaluation": "results.evaluation",
        "load": "verbs.loading",
        "Estimate": "results.values",
        "Finding": "results.values",
    }
    # `import *` must work without the `models` extra, so it leaves out the verbs that need it.
    __all__ = ["InputError", "metrics"]
    __all__ += [name for name, home in _HOMES.items() if not home.startswith("verbs.models")]

    def __getattr__(name: str) -> object:
        if name == "metrics":
            return import_module("scorewell.metrics")
        if name not in _HOMES:
            raise AttributeError(f"module 'scorewell' has no attribute {name!r}")
        return getattr(import_module(f"scorewell.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return ["InputError", "metrics", *_HOMES]
