"""What the caller says about a table: the names of columns, and how files are written."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from enum import Flag, auto
from typing import NamedTuple

from scorewell.errors import InputError, listing

_WITH_UNIT = re.compile(r"(.*\w) +[\[(](0[/-]1|[^\[\]()\s\d][^\[\]()\s]*)[\])]")
_UNITS_OF_MARKS = {"-", "0/1", "0-1"}


class FileOptions(NamedTuple):
    """What a file cannot always say for itself."""

    encoding: str | None = None
    sheet: str | None = None
    date_order: str | None = None
    separator: str | None = None
    empty_rows: bool = False
    """Whether a line of text that has only separators is a row."""
    keeps_stray_rows: bool = False
    """Whether totals and headers in text are left for the caller, who knows them by their time."""
    keeps_dirt: bool = False
    """Whether a spreadsheet's errors and formulas are passed on as words."""


class Kind(Flag):
    """What the reader of a file is told about a column."""

    UNKNOWN = 0
    IDS = auto()
    TIMES = auto()
    LENIENT = auto()
    """A few unreadable times are gaps."""
    LIKELY_TIMES = auto()
    """Times if they can be read as such, and else text."""
    CODES = auto()
    """Classes or groups, among which 1.1 and 1.10, or 01 and 1, are not the same."""
    WORDS = auto()
    """Text, even where it looks like numbers or gaps."""
    OPTIONAL = auto()
    """Some files may lack it."""
    NUMBERS = auto()
    """Its text may be parsed as numbers while it is read, as its spelling will not be needed."""


Kinds = Mapping[str, Kind]


def bare_name(name: str) -> str:
    """Without a unit after it, as in `price [EUR]`, or brackets round it."""
    match = _WITH_UNIT.fullmatch(name)
    return match[1] if match else name.strip("[]<>{}' ")


def units_differ(name: str, other: str) -> bool:
    units = {match[2] for match in map(_WITH_UNIT.fullmatch, (name, other)) if match}
    return len(units - _UNITS_OF_MARKS) > 1


def find_name(wanted: str, names: Sequence[str], source: str, advice: str = "") -> int:
    """The place of a column. Letter case and surrounding spaces matter only where they must.

    `advice` ends the refusal if there is no such column.
    """
    loose = wanted.strip().casefold()
    places = (
        [i for i, name in enumerate(names) if name == wanted]
        or [i for i, name in enumerate(names) if name.strip().casefold() == loose]
        or [i for i, name in enumerate(names) if bare_name(name).casefold() == loose]
    )
    if len(places) > 1:
        raise InputError(
            f"{source} has {len(places)} columns named {wanted!r} (numbers "
            f"{listing(place + 1 for place in places)}); give each its own name"
        )
    if not places:
        close = get_close_matches(wanted, names, 1)
        hint = f"did you mean {close[0]!r}? Its" if close else "its"
        raise InputError(
            f"{source} has no column {wanted!r}; {hint} columns are {listing(names, 30)}{advice}"
        )
    return places[0]
