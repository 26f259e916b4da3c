"""A result's facts as tables of text, which every output draws in its own way."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import singledispatch

from scorewell.aliases import Label
from scorewell.errors import listing
from scorewell.metrics.registry import named
from scorewell.report.tasks import presentation
from scorewell.results.base import Result
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import Evaluation
from scorewell.results.values import Estimate
from scorewell.wording import percent

BRIEF_ROWS = 6
"""The most rows of classes, windows or incidents in a summary, which should fit on a screen."""
FULL_ROWS = 100
"""The same limit in a full report. The JSON has every row."""


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are already formatted."""

    title: str
    header: list[str]
    rows: list[list[str]]
    align: str
    """For each column, `<` to align it left or `>` to align it right."""
    caption: str = ""
    marked_row: int | None = None
    """The index of a row to stress."""
    shades: list[list[float]] | None = None
    """The depth of each cell's background, from 0 to 1. The first column has none."""
    prose: bool = False
    """Whether the last column holds sentences."""
    after_charts: bool = False
    """Whether it is detail, which the HTML page puts last."""


@singledispatch
def facts(result: Result) -> str:
    """One line on what was judged."""
    raise NotImplementedError


@singledispatch
def tables(result: Result, brief: bool) -> Iterator[TextTable]:
    """The tables, cut down to about a screen if `brief`."""
    raise NotImplementedError


def heading(result: Result, kind: str | None = None) -> str:
    """Such as "Model comparison: churn"."""
    words = f"Model {kind or result.kind}"
    return f"{words}: {result.name}" if result.name else words


def cell(estimate: Estimate) -> str:
    """The value, followed by its interval if it has one."""
    value, interval = estimate.texts()
    return f"{value} {interval}" if interval else value


def is_essential(metric: str, result: Evaluation | Comparison) -> bool:
    """Whether a summary shows the metric. Of the averages over classes, it keeps the macro one."""
    known = named(metric)
    return not (known and known.minor) or metric in presentation(result).essential


def group_name(value: Label | None) -> str:
    return "(missing)" if value is None else str(value)


def interval_heading(result: Result) -> str:
    return f"{percent(result.confidence)} interval"


def provenance(result: Result) -> TextTable:
    sources = listing(result.sources) if result.sources else "values in memory"
    options = ", ".join(f"{name}={value!r}" for name, value in result.options.items())
    rows = [["Input", sources], ["Rows", facts(result)], ["Options", options or "the defaults"]]
    if result.notes:
        rows.append(["Notes", " ".join(result.notes)])
    rows.append(["Made by", f"scorewell {result.version}"])
    return TextTable("How this was made", ["", ""], rows, "<<", prose=True)
