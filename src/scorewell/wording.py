"""Numbers as they appear in sentences and tables."""

from collections.abc import Sequence
from decimal import Decimal
from math import floor, isfinite, log10

# These limits are judgements of what is easy to read.
_SMALLEST_FIXED = 1e-4
_LARGEST_FIXED = 1e16
"""Outside these two sizes, numbers are written with an exponent."""
_SMALLEST_IN_FULL = 1e-8
"""The lower limit in a table of coefficients, where one exponent would bring in all."""
_USUAL_DECIMALS = 3
"""From 0.01 to 1, where most metrics lie, so that they line up in a column."""
_MAX_DECIMALS_FOR_STEP = 3
"""The most decimals that are added to make a small difference show."""
_ROUNDS_TO_ONE = 5e-4
_LEAST_SHORTFALL = 1e-8
"""Any nearer to 1 is taken for rounding error."""
_MAX_PERCENT_DECIMALS = 6
_SMALLEST_EXACT, _LARGEST_EXACT = 1e-6, 1e13
"""Outside these, a number that is written exactly takes an exponent."""
_MAX_ZEROS = 20
"""Beyond so many it does so even among numbers that have none."""
_LARGE_UNITS = {1e18: "quintillion", 1e15: "quadrillion", 1e12: "trillion", 1e9: "billion"}
_LARGEST_IN_WORDS = 1e21
_LEAST_GROUPED = 10_000
"""A smaller edge of a band may be a year, which has no comma."""


def number(value: float | None, step: float = 0.0, like: float = 0.0) -> str:
    """About three significant digits of the value, or of `like` if that is larger.

    There are more if a difference of `step` must show.
    """
    if value is None or not isfinite(value):
        return "n/a"
    scale = max(abs(value), like)
    if in_words := _in_large_units(value, step, scale):
        return in_words
    if scale != 0 and not _SMALLEST_FIXED <= scale < _LARGEST_FIXED:
        return f"{value:.2e}" if value else "0"
    decimals = _USUAL_DECIMALS
    if scale != 0 and not 0.01 <= scale <= 1:
        decimals = max(0, _first_decimal(scale) + 2)
    if step > 0:
        decimals = max(decimals, min(_first_decimal(step), decimals + _MAX_DECIMALS_FOR_STEP))
    shortfall = 1 - abs(value)
    if _LEAST_SHORTFALL <= shortfall < _ROUNDS_TO_ONE:  # Nearly perfect must not read as perfect.
        decimals = max(decimals, _first_decimal(shortfall))
    if decimals > _USUAL_DECIMALS and round(value, decimals) == 0:
        return "0"  # A long row of zeros would claim a precision that nobody can count.
    return f"{value:z,.{decimals}f}"


def _large_unit(size: float) -> float | None:
    if size >= _LARGEST_IN_WORDS:
        return None
    return next((unit for unit in _LARGE_UNITS if size >= unit), None)


def _in_large_units(value: float, step: float, scale: float) -> str | None:
    """Such as `3.05 billion`, unless it is smaller, or a step is too fine to show that way."""
    unit = _large_unit(scale)
    if unit is None:
        return None
    decimals = _first_decimal(scale / unit) + 2
    needed = _first_decimal(step / unit) if step / unit > 0 else 0
    if needed > decimals + _MAX_DECIMALS_FOR_STEP and scale < _LARGEST_FIXED:
        return None
    decimals = max(decimals, min(needed, decimals + _MAX_DECIMALS_FOR_STEP))
    return f"{value / unit:z.{decimals}f} {_LARGE_UNITS[unit]}" if value else "0"


def read_back(text: str) -> float:
    """The value of what `number` has written."""
    digits, _, word = text.replace(",", "").partition(" ")
    return float(digits) * next((unit for unit, name in _LARGE_UNITS.items() if name == word), 1)


def edge(value: float) -> str:
    """A band's edge, a margin or another figure that is set, and so must not be rounded."""
    unit = _large_unit(abs(value))
    if unit and float(f"{value:.6g}") == value:
        return f"{value / unit:g} {_LARGE_UNITS[unit]}"
    return f"{value:,.15g}" if abs(value) >= _LEAST_GROUPED else f"{value:.12g}"


def significant(values: Sequence[float], digits: int) -> list[str]:
    """A column's values to so many digits. If one needs an exponent, all have one."""
    sizes = [abs(value) for value in values if value and isfinite(value)]
    fixed = all(_SMALLEST_IN_FULL <= size < _LARGEST_FIXED for size in sizes)

    def text(value: float) -> str:
        if not isfinite(value):
            return "n/a"
        if not value:
            return "0"
        if not fixed:
            return f"{value:.{digits - 1}e}"
        rounded = float(f"{value:.{digits}g}")
        return f"{value:,.{max(0, _first_decimal(abs(rounded)) + digits - 1)}f}"

    return list(map(text, values))


def _first_decimal(size: float) -> int:
    """The decimal place of the first significant digit: 2 for 0.05, 0 for 5, and -1 for 50."""
    return -floor(log10(size))


def amount(value: float) -> str:
    """A count, or a sum of weights."""
    return f"{value:,.0f}" if float(value).is_integer() else number(value)


def exactly(value: float, like: float = 0.0) -> str:
    """Every digit and no commas, for a number that the reader may type back.

    Those of one column are given a typical one to be `like`, so that they have one style.
    """
    written = Decimal(repr(float(value))).normalize()
    fixed = not value or _SMALLEST_EXACT <= abs(like or value) < _LARGEST_EXACT
    return f"{written:zf}" if fixed and abs(written.adjusted()) <= _MAX_ZEROS else f"{written:e}"


def class_name(label: object) -> str:
    """Such as "class 3", unless the label has that word already."""
    return str(label) if str(label).lower().startswith("class") else f"class {label}"


def between(low: float | None, high: float | None) -> str:
    """The values over `low` and up to `high`. None is no limit."""
    if low is None:
        return "any value" if high is None else f"up to {limit(high)}"
    if high is None:
        return f"over {limit(low)}"
    if low == high:
        return limit(high)
    return f"{limit(low, high - low)} to {limit(high, high - low)}"


def limit(value: float, width: float = 0.0) -> str:
    """One end of a range of this width."""
    if float(value).is_integer() and abs(value) < _LARGEST_FIXED:
        return f"{value:z,.0f}"
    return number(value, width)


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, it leaves "MAE" as it is."""
    return words[:1].upper() + words[1:]


def roughly(count: float) -> str:
    """A count to two significant digits."""
    rounded = float(f"{count:.2g}")
    return f"{rounded:,.0f}"


def percent(share: float) -> str:
    """Two digits of the distance from 0% or 100%, as in `12%`, `3.5%`, `0.17%` or `99.95%`."""
    distance = 100 * min(abs(share), abs(1 - share))
    if distance >= 10 or distance < 1e-9:  # Any less is rounding error.
        return f"{100 * share:.0f}%"
    decimals = min(_first_decimal(distance) + 1, _MAX_PERCENT_DECIMALS)
    return f"{100 * share:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def p_value(p: float | None) -> str:
    if p is None:
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}"
