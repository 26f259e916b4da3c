"""The order in which a reader expects the groups of a column."""

import re
from collections.abc import Sequence

from scorewell.results.evaluation import Slice

_CYCLES = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april may june july august september october november december",
)
_NUMBER = re.compile(r"((?:(?<![\w.])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?)")
"""A hyphen is a minus sign only where nothing stands before it, unlike that of `18-24`."""
_LOWEST_BAND = ("<", "≤", "under ", "below ", "less than ", "up to ", "(-inf", "[-inf")


def in_order(groups: Sequence[Slice]) -> list[Slice]:
    """Text comes sorted by its letters, which puts 13 before 2, and Friday before Monday."""
    missing = [group for group in groups if group.value is None]
    known = [group for group in groups if group.value is not None]
    if not all(isinstance(group.value, str) for group in known):
        return [*known, *missing]
    texts = [str(group.value).strip().casefold() for group in known]
    keys = _in_a_cycle(texts) or list(map(_naturally, texts))
    return [*(known[i] for i in sorted(range(len(known)), key=keys.__getitem__)), *missing]


def _in_a_cycle(texts: list[str]) -> list[tuple[object, ...]] | None:
    """The place of each among the weekdays or the months, whose names may be shortened."""
    for cycle in _CYCLES:
        names = cycle.split()
        places = {name[:end]: i for i, name in enumerate(names) for end in range(3, len(name) + 1)}
        if all(text in places for text in texts):
            return [(places[text],) for text in texts]
    return None


def _naturally(text: str) -> tuple[object, ...]:
    """Words and numbers in turn, so that numbers are compared by their size."""
    pieces = enumerate(_NUMBER.split(text))
    parts = (float(piece.replace(",", "")) if place % 2 else piece for place, piece in pieces)
    return (not text.startswith(_LOWEST_BAND), *parts)
