"""Find columns of quantiles: their headings name levels, and their values rise with those."""

from collections.abc import Sequence

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.classes import FEW_CLASSES, usual_pair
from scorewell.columns.column import Column
from scorewell.columns.levels import forecasts_among, levels_named, promise_quantiles
from scorewell.errors import InputError, listing, option
from scorewell.io.tables import Table
from scorewell.schema.finding import candidates
from scorewell.tasks.declared import Declared
from scorewell.tasks.quantile import Quantile

IN_ORDER = 0.9
"""The share of rows in which the lowest level must not be above the highest. A judgement."""
FAR_OFF = 0.25
"""How far from its level the share of outcomes below a lone column may be. A judgement."""


def find_quantiles(
    table: Table, free: Sequence[str], truth: Column, declared: Declared
) -> list[str]:
    """The columns of one forecast, or none. Unless the task is named, other predictions win."""
    found = forecasts_among(free)
    if declared.task == Quantile.name:
        found = {model: _asked_for(names, declared) for model, names in found.items()}
        found = {model: names for model, names in found.items() if names}
    elif (
        declared.task
        or declared.names_classes
        or candidates("y_pred", free)
        or (declared.suitable is not None and Quantile.name not in declared.suitable)
    ):
        return []
    else:
        found = {model: names for model, names in found.items() if _agree(table, names, truth)}
    if len(found) > 1:
        raise InputError(
            f"in {table.label}, {listing(names[0] for names in found.values())} are quantiles of "
            f"different models; name one of {listing(filter(None, found))} with {option('y_pred')} "
            f"and pass {option('task', Quantile.name)}, or name each column"
        )
    return next(iter(found.values()), [])


def quantiles_of_model(
    role: str, name: object, table: Table | None, declared: Declared
) -> list[str]:
    """The columns that `ARIMA` stands for, such as `ARIMA-lo-80`, if the task is named."""
    predicts = role in Quantile.wide_roles and declared.task == Quantile.name
    if isinstance(name, list | tuple) and len(name) == 1:  # As the command line gives it.
        (name,) = name
    if not (predicts and isinstance(name, str) and table):
        return []
    return _asked_for(forecasts_among(table.names).get(name, []), declared)


def likely_quantiles(names: Sequence[str]) -> list[list[str]]:
    """The columns of each forecast, as far as their headings alone can tell."""
    return [each for each in forecasts_among(names).values() if promise_quantiles(each, False)]


def unused_quantiles(free: Sequence[str], declared: Declared) -> tuple[str, ...]:
    """A note on those that stand beside an ordinary prediction."""
    found = likely_quantiles(free)
    if declared.task or not found:
        return ()
    return (f"If {listing(found[0], 3)} are quantiles, {option('task', 'quantile')} judges them.",)


def _asked_for(names: list[str], declared: Declared) -> list[str]:
    """The columns of the levels that the caller gives, if each has one."""
    if declared.quantiles is None:
        return names
    by_level = dict(zip(levels_named(names) or (), names, strict=True))
    if not set(declared.quantiles) <= by_level.keys():
        return []
    return [by_level[level] for level in declared.quantiles]


def _agree(table: Table, names: list[str], truth: Column) -> bool:
    """Whether the values are in the order of their levels, and on the scale of the true ones."""
    if truth.wide or not truth.numeric:
        return False
    classes = None if truth.has_fractions() else truth.labels().classes
    amounts = classes is None or len(classes) > FEW_CLASSES
    if usual_pair(classes or []) or not promise_quantiles(names, amounts):
        return False
    by_level = sorted(zip(levels_named(names) or (), names, strict=True))
    (level, lowest), (_, highest) = by_level[0], by_level[-1]
    read = table.read(names, {})
    if any(column.wide or not column.settled().numeric for column in read.values()):
        return any(promise_quantiles([name], False) for name in names)  # A stray word is refused.
    values = np.array([truth.numbers(), read[lowest].numbers(), read[highest].numbers()], float)
    outcomes, low, high = values[:, ~np.isnan(values).any(0)]
    if not len(outcomes) or low.min() > outcomes.max() or high.max() < outcomes.min():
        return False
    if len(names) == 1:
        return promise_quantiles(names, False) or _near(level, outcomes, low)
    return bool(np.mean(low <= high) >= IN_ORDER)


def _near(level: float, outcomes: Array, limit: Array) -> bool:
    return bool(np.mean(outcomes < limit) - FAR_OFF < level < np.mean(outcomes <= limit) + FAR_OFF)
