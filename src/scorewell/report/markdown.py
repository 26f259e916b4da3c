"""A model card in Markdown."""

import re

from scorewell.report.tables import TextTable, facts, provenance, tables
from scorewell.report.terminal import printable
from scorewell.results.base import Result
from scorewell.results.values import Finding, Requirement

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
    blocks = [
        f"# Model card: {result.kind}",
        f"**{escaped(result.verdict)}**",
        escaped(facts(result)),
    ]
    if result.requirements:
        blocks += ["## Requirements", "\n".join(map(_requirement, result.requirements))]
    blocks += ["## Findings", "\n".join(map(_finding, result.findings)) or "None."]
    for table in (*tables(result, brief=False), provenance(result)):
        blocks += [f"## {escaped(table.title)}", _table(table)]
        if table.caption:
            blocks.append(escaped(table.caption))
    return "\n\n".join(blocks) + "\n"


def _requirement(requirement: Requirement) -> str:
    outcome = "Met" if requirement.outcome == "met" else "Not met"
    return f"- **{outcome}: {escaped(requirement.text)}.** {escaped(requirement.message)}"


def _finding(finding: Finding) -> str:
    return f"- **{finding.code}** ({finding.severity}): {escaped(finding.message)}"


def _table(table: TextTable) -> str:
    header = [escaped(name) for name in table.header]
    rules = ["---:" if side == ">" else "---" for side in table.align]
    rows = [[escaped(text) for text in row] for row in table.rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rules, *rows))
