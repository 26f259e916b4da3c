"""The `load` verb."""

from typing import Any

from scorewell.results import loading
from scorewell.results.files import PathLike, is_saved_profile


def load(path: PathLike) -> Any:
    """The result or the profile that `save` wrote to a `.json` file. It runs no code from it."""
    if not is_saved_profile(path):
        return loading.load(path)
    from scorewell.verbs.monitoring.storage import load_profile  # It is slow to import.

    return load_profile(path)
