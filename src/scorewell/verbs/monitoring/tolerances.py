"""The least change that matters, for each kind of alert, metric and column."""

from collections.abc import Collection, Mapping, Sequence
from numbers import Real

from scorewell.errors import InputError, listing, option
from scorewell.metric_names import name_for
from scorewell.results.monitoring import ALERT_KINDS, AlertKind

_USUAL: dict[AlertKind, float] = {
    "prediction": 0.05,
    "feature": 0.05,
    "data-quality": 0.03,
    "volume": 2 / 3,
}
"""As shares of the rows. They are judgements, which docs/monitoring.md states."""
LABELS = "labels"
"""Its tolerance is the number of windows by which labels may lag."""


class Tolerances:
    def __init__(self, given: Mapping[str, float] | None, subjects: Collection[str]) -> None:
        """`subjects` are the watched metrics and columns."""
        if not isinstance(given, Mapping | None):
            raise InputError(f"{option('tolerance')} takes names with numbers, such as feature=0.1")
        known = [*ALERT_KINDS, LABELS, *subjects]
        self.given = {name_for(name, known): least for name, least in (given or {}).items()}
        for name, least in self.given.items():
            if name not in known:
                raise InputError(
                    f"{option('tolerance')} has {name!r}, which is no kind of alert, watched "
                    f"metric or column; choose from {listing(known, 30)}"
                )
            if not (isinstance(least, Real) and float(least) >= 0):
                raise InputError(f"the {option('tolerance')} of {name!r} must be 0 or more")

    def of(self, kind: AlertKind, subject: str = "", usual: float | None = None) -> float:
        """`usual` is for the kinds whose own depends on the reference."""
        least = self.given.get(subject, self.given.get(kind, _USUAL.get(kind, usual)))
        assert least is not None
        return max(float(least), 1e-300)  # Changes are divided by it.


def deciding_kinds(fail_on: str | Sequence[str] | None) -> list[str] | None:
    if fail_on is None:
        return None
    kinds = [fail_on] if isinstance(fail_on, str) else list(fail_on)
    if unknown := [kind for kind in kinds if kind not in ALERT_KINDS]:
        raise InputError(
            f"{option('fail_on')} has {listing(unknown)}; the kinds are {listing(ALERT_KINDS)}"
        )
    return kinds
