"""The table of each of several amounts."""

from collections.abc import Iterator

from scorewell.report.tables import BRIEF_ROWS, FULL_ROWS, TextTable, cell
from scorewell.results.evaluation import Evaluation

_SHOWN = ("r2", "mae", "rmse")


def target_tables(result: Evaluation, brief: bool) -> Iterator[TextTable]:
    if not result.targets:
        return
    shown = result.weakest_targets()[: BRIEF_ROWS if brief else FULL_ROWS]
    names = _SHOWN if brief else (*_SHOWN, "bias")
    rows = [[target, *(cell(own[name]) for name in names)] for target, own in shown]
    caption = "The weakest come first."
    if len(shown) < len(result.targets):
        caption = f"The weakest of {len(result.targets):,} targets."
    yield TextTable("Targets", ["target", *names], rows, "<" * (1 + len(names)), caption)
