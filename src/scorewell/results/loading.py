"""Reopen a saved result."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from scorewell.errors import InputError
from scorewell.results.base import FORMAT, Result
from scorewell.results.comparison import Comparison
from scorewell.results.confusion import read_saved
from scorewell.results.evaluation import Evaluation
from scorewell.results.files import PathLike
from scorewell.results.monitoring import Monitoring
from scorewell.results.tuning import Tuning

_KINDS = {result.kind: result for result in (Evaluation, Comparison, Tuning, Monitoring)}
_MATRICES = ("confusion", "plain_confusion")


def load(path: PathLike) -> Any:
    """The result that `save` wrote to a `.json` file. Loading runs no code from the file."""
    cure = "pass a .json file that scorewell saved"
    try:
        saved = msgspec.json.decode(Path(path).expanduser().read_bytes())
        if not isinstance(saved, dict) or type(saved.get("format")) is not int:
            raise InputError(f"{path} is not a saved result; {cure}")
        if saved["format"] > FORMAT or str(saved.get("kind")) not in _KINDS:
            raise InputError(
                f"{path} holds a result of kind {saved.get('kind')!r} in format {saved['format']}, "
                "which this version does not know; upgrade scorewell"
            )
        return _upgraded(msgspec.convert(_without_nulls(saved), _KINDS[saved["kind"]]))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged or is not a saved result ({error}); {cure}") from None


def _upgraded(result: Result) -> Result:
    """Fill in the fields that an earlier release did not save."""
    if isinstance(result, Tuning) and result.scored_by is None and result.score:
        # Release 0.1.0 has it only at the start of the score's method.
        scored_by, _, _ = (result.score.method or "").partition(";")
        return replace(result, scored_by=scored_by or None)
    return result


def _without_nulls(saved: object) -> object:
    """Drop null fields, so that each takes its default of None or NaN."""
    if isinstance(saved, dict):
        return {key: _field(key, value) for key, value in saved.items() if value is not None}
    return [_without_nulls(item) for item in saved] if isinstance(saved, list) else saved


def _field(name: str, saved: object) -> object:
    """Nulls among parameters stay, because None is a real setting of an estimator."""
    if name in ("params", "own_params"):
        return saved
    if name in _MATRICES and isinstance(saved, dict) and isinstance(saved.get("labels"), list):
        try:
            saved = read_saved(saved)
        except (KeyError, TypeError, ValueError) as error:
            raise msgspec.ValidationError(f"its confusion matrix is faulty: {error}") from None
    return _without_nulls(saved)
