"""Rows for which the model gave no answer, or one that is no class."""

from collections.abc import Iterator
from functools import partial

from scorewell.aliases import Label
from scorewell.checks.base import Check, Evidence
from scorewell.columns.strays import Strays
from scorewell.errors import option, plural
from scorewell.wording import percent

MANY = 0.1
"""From this share of the rows on, it is a problem. A judgement: that many can reorder models."""
EXAMPLE_LENGTH = 40


def _rows_asked(evidence: Evidence) -> int:
    strays = evidence.task.strays
    return (strays.among if strays else len(evidence.summaries)) + evidence.unanswered


def _invalid_share(evidence: Evidence) -> float:
    strays = evidence.task.strays
    return ((strays.rows if strays else 0) + evidence.unanswered) / _rows_asked(evidence)


def _message(evidence: Evidence) -> str:
    sentences, rows = [], _rows_asked(evidence)
    strays, classes = evidence.task.strays, len(evidence.task.classes)
    counted = "a mistake" if classes else "the lowest grade"
    if classes == 2:
        counted = "a mistake, as if the wrong class had been given"
    if strays and strays.missing:
        sentences.append(
            f"There is no usable answer in {plural(strays.missing, 'row')} "
            f"({percent(strays.missing / rows)}). Each counts as {counted}. Find out why they are "
            "missing."
        )
    if strays and (others := strays.rows - strays.missing):
        sentences.append(
            f"In {plural(others, 'row')} ({percent(others / rows)}) the prediction is no "
            f"true class: {_examples(strays)}. Each counts as {counted}. If some are real "
            f"classes, name all in {option('labels')}. Restrict the model's answers to the "
            "classes."
        )
    if unanswered := evidence.unanswered:
        sentences.append(
            f"The model gave no answer for {plural(unanswered, 'row')} "
            f"({percent(unanswered / rows)}). The metrics leave those out, which flatters a model "
            "that skips the hard ones. Fill in the answers, or a fallback's."
        )
    return " ".join(sentences)


def _examples(strays: Strays) -> str:
    shown = ", ".join(map(_shortened, strays.examples))
    more = strays.distinct - len(strays.examples)
    return f"{shown} and {plural(more, 'other')}" if more else shown


def _shortened(label: Label) -> str:
    if isinstance(label, str) and len(label) > EXAMPLE_LENGTH:
        label = f"{label[: EXAMPLE_LENGTH - 3]}..."
    return repr(label)


def _many_invalid(evidence: Evidence) -> Iterator[str]:
    if _invalid_share(evidence) >= MANY:
        yield _message(evidence)


def _some_invalid(evidence: Evidence) -> Iterator[str]:
    if 0 < _invalid_share(evidence) < MANY:
        yield _message(evidence)


_of_answers = partial(Check, "invalid-predictions", shown_in=("matrix",))
INVALID_PREDICTIONS = (
    _of_answers("problem", "Many answers are missing or invalid", _many_invalid),
    _of_answers("warning", "Some answers are missing or invalid", _some_invalid),
)
"""One check for each severity, of which at most one finds anything. They suit every task."""
