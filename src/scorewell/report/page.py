"""One self-contained HTML page, and the shorter fragment that a notebook shows."""

import re
from collections.abc import Callable
from functools import cache
from math import isfinite
from pathlib import PurePath

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.cells import cell_len

from scorewell.checks.verdict import split_sentences
from scorewell.report.card import card_tables
from scorewell.report.charts import as_svg
from scorewell.report.outline import facts, first_of, heading, outline, points, provenance, summary
from scorewell.report.parts import Ranges, TextTable, written
from scorewell.report.terminal import printable
from scorewell.results.base import Result
from scorewell.results.evaluation import Evaluation

_FIGURES = re.compile(r"(?:[-+<*%.,\[\]\de ]|(?<=\d )[a-z]+illion){1,48}")
"""A cell of numbers, such as a value with its interval, which stays on one line."""
_WRAPPED_CHARACTERS = 12
"""The least width of a column of text that wraps; `style.css` has it too."""
_PADDING_CHARACTERS = 2
_BESIDE_A_TRACK = 42
"""The most characters of a name and its figures that leave room for a track on their line."""
_CHARACTERS_ACROSS = {"phone": 44, "paper": 92, "desk": 112}
"""How many fit. Where a table needs more, each of its rows is shown as a list."""


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("scorewell.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(as_svg=as_svg, first_of=first_of, written=written, scale=_scale)
    environment.globals.update(wraps=_wraps, too_wide_for=_too_wide_for, are_short=_are_short)
    environment.filters["kind"] = lambda part: type(part).__name__
    return environment


def _render(template: str, result: Result, **context: object) -> str:
    page = _environment().get_template(template)
    verdict = _headline_and_rest(result.verdict)
    return page.render(result=result, verdict=verdict, facts=facts(result), **context)


def _headline_and_rest(verdict: str) -> tuple[str, str]:
    """The headline is the first sentence, without any figures that follow a colon."""
    first = next(iter(split_sentences(verdict)), "")
    headline = "".join(first.partition(": ")[:2])
    return headline.strip(), verdict.removeprefix(headline).strip()


def as_fragment(result: Result) -> str:
    return _render("fragment.html", result, points=points(result, ""), tables=summary(result))


def as_page(result: Result) -> str:
    card = None
    if isinstance(result, Evaluation) and result.card is not None:
        card = card_tables(result)
    report = outline(result)
    title = heading(result, "card" if card else None)
    first_and_last = [*result.sources[:1], *result.sources[1:][-1:]]
    files = [PurePath(source).name for source in first_and_last]
    figures = [f"{figure.label} {figure.value}" for figure in report.figures[:1]]
    tab = [*([] if result.name else files), title, *figures, result.date]
    return _render(
        "page.html",
        result,
        heading=title,
        tab_title=" · ".join(filter(None, tab)),
        outline=report,
        anchors={name: f"part-{place}" for place, name in enumerate(report.on_page)},
        card=card,
        provenance=provenance(result),
    )


def _wraps(text: str) -> bool:
    return cell_len(text) > _WRAPPED_CHARACTERS and not _FIGURES.fullmatch(text)


def _too_wide_for(table: TextTable) -> list[str]:
    """The media in which its columns do not fit side by side."""
    needed = 0
    for name, *cells in zip(table.header, *table.rows, strict=True):
        widths = [_WRAPPED_CHARACTERS if _wraps(text) else cell_len(text) for text in cells]
        words = [min(cell_len(word), _WRAPPED_CHARACTERS) for word in name.split()]
        needed += max([*widths, *words], default=0) + _PADDING_CHARACTERS
    return [medium for medium, room in _CHARACTERS_ACROSS.items() if needed > room]


def _are_short(ranges: Ranges) -> bool:
    """Whether a wide screen has room for each row's track between its name and its figures."""
    names = (cell_len(f"{row.name} {row.remark}") for row in ranges.rows)
    figures = (len(" ".join(written(row.estimate, ranges.write))) for row in ranges.rows)
    return not ranges.bars and max(names, default=0) + max(figures, default=0) <= _BESIDE_A_TRACK


def _scale(ranges: Ranges) -> Callable[[float | None], str | None]:
    """Gives a value's place along the rows' common track, or None if it has no place."""
    estimates = [row.estimate for row in ranges.rows]
    values = [ranges.guide, *(x for each in estimates for x in (each.value, each.low, each.high))]
    values += [0.0] if ranges.bars else []
    known = [value for value in values if value is not None and isfinite(value)]
    low, high = min(known, default=0), max(known, default=0)

    def place(value: float | None) -> str | None:
        if value is None or not isfinite(value):
            return None
        return f"{(value - low) / (high - low) if high > low else 0.5:.1%}"

    return place
