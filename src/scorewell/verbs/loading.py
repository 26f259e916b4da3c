"""The `load` verb."""

from typing import Any

from scorewell.results import loading
from scorewell.results.files import PathLike, is_saved_profile


def load(path: PathLike) -> Any:
    """Reopen a result or a profile. No code from the file is run.

    Args:
        path: A `.json` file that `save` wrote, in this release or an earlier one.
    """
    if not is_saved_profile(path):
        return loading.load(path)
    from scorewell.verbs.monitoring.storage import load_profile  # It is slow to import.

    return load_profile(path)
