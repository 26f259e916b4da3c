"""Markdown: an evaluation's model card, a comparison's summary, or any other result in full."""

import re
from collections.abc import Iterable, Iterator
from functools import singledispatch

from scorewell.report.card import card_tables
from scorewell.report.comparison import summary_tables
from scorewell.report.outline import facts, heading, outline, points, provenance
from scorewell.report.parts import Point, TextTable
from scorewell.report.terminal import printable
from scorewell.results.base import Result
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import Evaluation
from scorewell.results.monitoring import Monitoring

_MARKUP = "|".join(
    [
        r"[\\`*<>|&$~#!@]",  # Characters that can be markup anywhere.
        r"\](?=[(\[:])",  # A bracket that would make a link.
        r"(?<![^\W_])_|_(?![^\W_])",  # An underscore, unless it is inside a word.
        r":(?=\S)",  # A colon that could be part of a URL or an emoji.
    ]
)


def escaped(text: str) -> str:
    """Text that Markdown, with GitHub's extensions, shows as it is."""
    text = re.sub(_MARKUP, r"\\\g<0>", printable(text))
    return text.replace("www.", "www\\.")


def as_markdown(result: Result) -> str:
    return "\n\n".join(_blocks(result)) + "\n"


@singledispatch
def _blocks(result: Result) -> Iterator[str]:
    yield from _opening("#", heading(result), result)
    yield escaped(facts(result))
    yield from _conclusions(result)
    yield from _sections([*outline(result).tables(), provenance(result)])


@_blocks.register
def _card(result: Evaluation) -> Iterator[str]:
    card = card_tables(result)
    yield from _opening("#", heading(result, "card"), result)
    yield from _sections([card.about])
    yield from _conclusions(result)
    yield from _sections([*outline(result).tables(), card.limits, provenance(result)])
    yield from _sections([card.signatures])


@_blocks.register
def _summary(result: Comparison) -> Iterator[str]:
    """Short enough for a comment on a pull request."""
    yield from _opening("###", heading(result), result)
    if found := _list(points(result, "")):
        yield found
    for table in summary_tables(result):
        yield from _captioned(table)
    method = " ".join([facts(result), *result.notes])
    yield escaped(f"How this was made: scorewell {result.version}, {method}")


@_blocks.register
def _incidents(result: Monitoring) -> Iterator[str]:
    report = outline(result)
    yield from _opening("#", heading(result), result)
    yield escaped(facts(result))
    yield "\n".join(
        f"- {escaped(label)}: **{escaped(value)}** {escaped('; '.join(remarks))}".rstrip()
        for label, value, remarks, _ in report.figures
    )
    yield from ("## Incidents and findings", _list(report.points) or "None.")
    yield from _sections([*report.tables(), provenance(result)])


def _opening(level: str, title: str, result: Result) -> list[str]:
    return [f"{level} {escaped(title)}", f"**{escaped(result.verdict)}**"]


def _conclusions(result: Result) -> Iterator[str]:
    found, required = points(result, ""), len(result.requirements)
    if required:
        yield from ("## Requirements", _list(found[:required]))
    yield from ("## Findings", _list(found[required:]) or "None.")


def _sections(shown: Iterable[TextTable]) -> Iterator[str]:
    for table in shown:
        yield f"## {escaped(table.title)}"
        yield from _captioned(table)


def _captioned(table: TextTable) -> Iterator[str]:
    yield _table(table)
    if table.caption:
        yield escaped(table.caption)


def _list(found: Iterable[Point]) -> str:
    lines = []
    for point in found:
        code = f" ({escaped(point.code)})" if point.code else ""
        title = f"{point.status}: {escaped(point.title)}."
        lines.append(f"- **{title}** {escaped(point.message)}{code}")
    return "\n".join(lines)


def _table(table: TextTable) -> str:
    header = [escaped(name) for name in table.header]
    rules = ["---:" if side == ">" else "---" for side in table.align]
    rows = [[escaped(text) for text in row] for row in table.rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rules, *rows))
