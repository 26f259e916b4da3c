"""Which quantile a column is named after, as in `q0.1`, `p90`, `10%` or `ARIMA-lo-80`."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

DIGITS = 7
"""Levels are rounded to these, so that 1 - 0.9 is 0.1, and so is its 32-bit form."""

_MODEL = r"(?:(?P<model>.*?)[-_. :]+)??"
_NUMBER = r"(?P<number>\d*\.\d+|0_\d+|\d+)(?P<percent> ?%)?"
_WORD = r"(?P<word>quantile|percentile|quant|perc|pctl|ql|q|p)"
_SIDE = r"(?:(?P<lower>lower|low|lo)|upper|high|hi)"
_GAP = r"[-_. =(]??"
_LEVEL = re.compile(rf"{_MODEL}{_WORD}{_GAP}{_NUMBER}\)?", re.I)
_LIMIT = re.compile(rf"{_MODEL}{_SIDE}{_GAP}{_NUMBER}", re.I)
_BARE = re.compile(r"(?P<number>0?\.\d+(?!%)|[\d.]*\d(?=%))(?P<percent>%)?")
_MEDIAN = re.compile(rf"{_MODEL}median", re.I)


class Level(NamedTuple):
    share: float
    """Of the outcomes that should fall below the column's values."""
    model: str
    """What the heading begins with, which the columns of one forecast have in common."""
    plain: bool
    """Whether the heading is unlikely to mean anything else, as `q10` and `p1` could."""


def level_named(title: str) -> Level | None:
    title = title.strip()
    if found := _LIMIT.fullmatch(title):
        held = _share(found)
        share, plain = (1 - held if found["lower"] else 1 + held) / 2, held >= 0.5
        share = share if 0 < held < 1 else 0
    elif found := _LEVEL.fullmatch(title):
        share = _share(found)
        plain = len(found["word"]) > 1 or not re.fullmatch(r"[1-9]\d*(\.\d+)?", found["number"])
        plain = plain and not re.fullmatch(r"[qp]0\d", title, re.I)
    elif found := _BARE.fullmatch(title):
        share, plain = _share(found), True
    elif found := _MEDIAN.fullmatch(title):
        share, plain = 0.5, False
    else:
        return None
    model = found.groupdict().get("model") or ""
    return Level(round(share, DIGITS), model, plain) if 0 < share < 1 else None


def _share(found: re.Match[str]) -> float:
    """`0.9`, `90` and `90%` are the same, and `975` is 97.5%. It is 0 if that is in doubt."""
    text = found["number"].replace("_", ".")
    if not re.fullmatch(r"\d*\.?\d+", text):
        return 0.0
    if re.fullmatch(r"\d{3}", text) and not found["percent"]:
        return 0.0 if re.fullmatch(r"0\d0|100", text) else int(text) / 1000
    number = float(text)
    return number if number < 1 and not found["percent"] else number / 100


def levels_named(titles: Sequence[str]) -> list[float] | None:
    """Each column's level, if all have one of their own and they are not merely numbered."""
    found = [level for title in titles if (level := level_named(title))]
    shares = [level.share for level in found]
    if not titles or len(set(shares)) < len(titles):
        return None
    vague = sorted(level.share for level in found if not level.plain)
    return None if _are_numbered(vague) else shares


def _are_numbered(shares: Sequence[float]) -> bool:
    """Such as `q1`, `q2` and `q3`. Percentiles are nearly all multiples of 2.5, or else all 99."""
    if len(shares) == 99:
        return False
    in_a_row = any(abs(high - low - 0.01) < 1e-9 for low, high in pairwise(shares))
    odd = [share for share in shares if 0.02 < share < 0.98 and round(share * 40, 6) % 1]
    only_first = bool(shares) and shares[-1] < 0.05
    return only_first or 2 * len(odd) > len(shares) or (in_a_row and shares[-1] < 0.9)


def forecasts_among(names: Sequence[str]) -> dict[str, list[str]]:
    """The columns that are named after levels, by what their headings begin with."""
    by_model: dict[str, list[str]] = {}
    for name in names:
        if level := level_named(name):
            by_model.setdefault(level.model, []).append(name)
    for model, columns in by_model.items():
        if levels_named(columns) is None:  # Numbered columns may stand beside true levels.
            by_model[model] = [name for name in columns if _is_plain(name)]
    return {
        model: columns
        for model, columns in by_model.items()
        if levels_named(columns) and not all(map(_MEDIAN.fullmatch, columns))
    }


def _is_plain(title: str) -> bool:
    level = level_named(title)
    return level is not None and level.plain


def promise_quantiles(titles: Sequence[str], amounts: bool) -> bool:
    """Whether predictions with these headings are quantiles, though nobody has said so.

    A lone median is an ordinary prediction, and a lone `p90` must be of what are surely `amounts`.
    """
    levels = levels_named(titles)
    if levels is None or levels == [0.5]:
        return False
    return len(levels) > 1 or amounts or _is_plain(titles[0])


def central_ranges(levels: Sequence[float]) -> dict[float, tuple[int, int]]:
    """By the share that it should hold, from the narrowest: the places of each range's limits."""
    places = {level: place for place, level in enumerate(levels)}
    return {
        round(1 - 2 * level, DIGITS): (places[level], places[upper])
        for level in sorted(levels, reverse=True)
        if level < 0.5 and (upper := round(1 - level, DIGITS)) in places
    }


def in_percent(share: float) -> str:
    """As in the names of metrics: `90` or `97.5`."""
    return f"{100 * share:g}"
