"""Point a caller who passes a model, where predictions belong, to the verb that takes one."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import ParamSpec, TypeVar

from scorewell.errors import InputError

Arguments = ParamSpec("Arguments")
Output = TypeVar("Output")

_WAYS_TO_PREDICT = ("predict", "predict_proba", "decision_function")


def is_model(value: object) -> bool:
    return any(callable(getattr(value, name, None)) for name in _WAYS_TO_PREDICT)


def refusing_models(verb: Callable[Arguments, Output]) -> Callable[Arguments, Output]:
    """It looks before the arguments are bound, since `(model, X, y)` fits no such verb."""

    @wraps(verb)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Output:
        if any(map(_holds_model, (*args, *kwargs.values()))):
            raise InputError(
                f"{verb.__name__} takes predictions, not models; test a fitted model, or a "
                "dictionary of them, with sw.validate(model, X, y), and one that is not fitted "
                "yet with sw.cross_validate(model, X, y)"
            )
        return verb(*args, **kwargs)

    return checked


def _holds_model(value: object) -> bool:
    if isinstance(value, Mapping):
        return any(map(is_model, value.values()))
    if isinstance(value, list | tuple):
        return any(map(is_model, value[:1]))
    return is_model(value)
