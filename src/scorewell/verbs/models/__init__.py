"""Verbs that fit estimators. They need the `models` extra."""

from importlib.util import find_spec

_REQUIRED = ("sklearn", "optuna")


def _check_installed() -> None:
    """Name the extra, before any module here fails on an import of its own."""
    missing = [package for package in _REQUIRED if find_spec(package) is None]
    if missing:
        raise ImportError(
            f"fitting models needs {', '.join(missing)}; run: pip install 'scorewell[models]'"
        )


_check_installed()
