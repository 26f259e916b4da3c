"""A result's facts as tables of text, which every output draws in its own way."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import singledispatch

from scorewell.errors import listing
from scorewell.results.base import Result
from scorewell.wording import percent

BRIEF_ROWS = 6
"""The longest that a table of classes may be in a summary."""
FULL_ROWS = 100


@dataclass(frozen=True)
class Table:
    """`align` has `<` or `>` for each column. `marked` is a row to stress."""

    title: str
    header: list[str]
    rows: list[list[str]]
    align: str
    caption: str = ""
    marked: int | None = None
    shades: list[list[float]] | None = None
    """From 0 to 1, for each cell after the first of a row."""
    prose: bool = False
    """Whether the last column holds sentences."""
    late: bool = False
    """Whether it is detail, to go after the charts."""


@singledispatch
def facts(result: Result) -> str:
    """One line on what was judged."""
    raise NotImplementedError


@singledispatch
def tables(result: Result, brief: bool) -> Iterator[Table]:
    """The tables, cut down to about a screen if `brief`."""
    raise NotImplementedError


def interval_heading(result: Result) -> str:
    return f"{percent(result.confidence)} interval"


def provenance(result: Result) -> Table:
    sources = listing(result.sources) if result.sources else "values in memory"
    options = ", ".join(f"{name}={value!r}" for name, value in result.options.items())
    rows = [["Input", sources], ["Rows", facts(result)], ["Options", options or "the defaults"]]
    rows += [["Notes", " ".join(result.notes)]] * bool(result.notes)
    rows.append(["Made by", f"scorewell {result.version}"])
    return Table("How this was made", ["", ""], rows, "<<", prose=True)
