"""One chance of a false alarm, shared out among a report's checks."""

TOTAL = 0.04

_CLASSES = {"miscalibrated": 0.45, "weak-slice": 0.45, "inverted-scores": 0.1}
_AMOUNTS = dict.fromkeys(
    ("biased", "nonlinear", "heteroscedastic", "outliers", "autocorrelated"), 0.13
)


def level(code: str, regression: bool = False) -> float:
    """The significance level of a finding, which its tests then divide among themselves."""
    return TOTAL * (_AMOUNTS | {"weak-slice": 0.35} if regression else _CLASSES)[code]
