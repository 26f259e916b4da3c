"""A model card in Markdown."""

import re

from scorewell.report.tables import Table, facts, provenance, tables
from scorewell.report.terminal import printable
from scorewell.results.base import Result


def escaped(text: str) -> str:
    """Text that Markdown, with GitHub's extensions, shows as it is."""
    text = re.sub(
        r"[\\`*<>|&$~#!@]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|:(?=\S)",
        r"\\\g<0>",
        printable(text),
    )
    return text.replace("www.", "www\\.")


def as_markdown(result: Result) -> str:
    lines = [
        f"# Model card: {result.kind}",
        f"**{escaped(result.verdict)}**",
        escaped(facts(result)),
    ]
    bars = [
        f"- **{'Met' if r.outcome == 'met' else 'Not met'}: {escaped(r.text)}.** "
        f"{escaped(r.message)}"
        for r in result.requirements
    ]
    findings = [f"- **{f.code}** ({f.severity}): {escaped(f.message)}" for f in result.findings]
    lines += ["## Requirements", "\n".join(bars)] if bars else []
    lines += ["## Findings", "\n".join(findings) or "None."]
    for table in (*tables(result, False), provenance(result)):
        lines += [f"## {escaped(table.title)}", _table(table), escaped(table.caption)]
    return "\n\n".join(filter(None, lines)) + "\n"


def _table(table: Table) -> str:
    rules = ["---:" if side == ">" else "---" for side in table.align]
    header, *rows = ([*map(escaped, row)] for row in (table.header, *table.rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rules, *rows))
