"""Verbs that fit estimators. They need the `models` extra."""

from importlib.util import find_spec

if _lacking := [name for name in ("sklearn", "optuna", "statsmodels") if not find_spec(name)]:
    raise ImportError(
        f"fitting models needs {', '.join(_lacking)}; run: pip install 'scorewell[models]'"
    )
