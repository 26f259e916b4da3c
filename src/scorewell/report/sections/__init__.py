"""The sections of an evaluation's report. A task's `Presentation` names those that it has."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from scorewell.report.parts import KeyFigure, Parts, TextTable
from scorewell.results.evaluation import Evaluation


class Topic(NamedTuple):
    """How one section is made. It is left out where the result has nothing for it."""

    title: str
    parts: Callable[[Evaluation], Parts]
    summary: Callable[[Evaluation], Iterable[TextTable]] = lambda result: ()
    """Its tables for a terminal or a notebook."""
    figures: Callable[[Evaluation], Iterable[KeyFigure]] = lambda result: ()
    """Those of its own that belong among the key figures."""
