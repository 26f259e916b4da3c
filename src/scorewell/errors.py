"""Refusals of input, and the wording that they share."""

import shlex
from collections.abc import Iterable
from contextvars import ContextVar
from typing import NoReturn

on_command_line = ContextVar("on_command_line", default=False)

_FLAGS = {
    "y_true": "truth",
    "y_pred": "pred",
    "y_score": "score",
    "sample_weight": "weight",
    "metrics": "metric",
    "labels": "label",
    "quantiles": "quantile",
    "features": "feature",
    "costs": "cost",
    "cv": "folds",
}


class InputError(ValueError):
    """The input cannot be evaluated. The message names the cause and the cure."""


def option(name: str, value: object = None) -> str:
    """Spell an option as the caller would type it: `missing='drop'` or `--missing drop`."""
    if on_command_line.get():
        flag = "--" + _FLAGS.get(name, name).replace("_", "-")
        return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"
    return f"{name}=" if value is None else f"{name}={value!r}"


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quote the first few values and count the rest."""
    every = list(values)
    shown = ", ".join(map(repr, every[:most]))
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def plural(count: int, noun: str) -> str:
    """`1 row`, `2,000 rows`, `3 classes`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}es" if noun.endswith("s") else f"{count:,} {noun}s"


def with_article(word: str) -> str:
    return f"an {word}" if word[0] in "aeiou" else f"a {word}"


def refuse_spill(folder: object, cause: object) -> NoReturn:
    raise InputError(
        f"cannot write temporary files in {folder}: {cause}; make room there, or set TMPDIR to "
        "another folder"
    ) from None
