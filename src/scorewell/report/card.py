"""The parts of a model card that an evaluation's other tables do not hold."""

from collections.abc import Iterator
from typing import NamedTuple

from scorewell.errors import plural
from scorewell.report.outline import facts
from scorewell.report.parts import TextTable
from scorewell.results.evaluation import Evaluation
from scorewell.wording import percent

_HEADINGS = {"predicts": "Predicts", "use": "Intended use", "owner": "Owner", "data": "Data"}
_SHOWN_ELSEWHERE = ("name", "date", "limits")
_NOT_STATED = "(not stated)"
_LINE_TO_WRITE_ON = "." * 24


class CardTables(NamedTuple):
    about: TextTable
    limits: TextTable
    signatures: TextTable


def card_tables(result: Evaluation) -> CardTables:
    return CardTables(
        _prose("The model and its data", _about(result)),
        _prose("Limits", _limits(result)),
        _signatures(result),
    )


def _prose(title: str, statements: Iterator[tuple[str, str]]) -> TextTable:
    """A statement of several lines takes a row for each."""
    rows = [
        [heading if place == 0 else "", line]
        for heading, text in statements
        for place, line in enumerate(text.split("\n"))
    ]
    return TextTable(title, ["", ""], rows, "<<")


def _about(result: Evaluation) -> Iterator[tuple[str, str]]:
    """What is left unsaid is shown as such, so that nobody signs without noticing."""
    card = result.card or {}
    for key, heading in _HEADINGS.items():
        yield heading, card.get(key) or _NOT_STATED
    yield "Tested on", facts(result)
    for key, text in card.items():
        if key not in (*_HEADINGS, *_SHOWN_ELSEWHERE):
            yield key, text
    if date := card.get("date") or result.date:
        yield "Date", date


def _limits(result: Evaluation) -> Iterator[tuple[str, str]]:
    yield "Of the model", (result.card or {}).get("limits") or _NOT_STATED
    of_test = [
        "The figures hold only for rows like those tested, if the model was not trained on them.",
        f"The {percent(result.confidence)} intervals allow for the luck of the sample, but not for "
        "wrong labels or later change.",
    ]
    if result.dropped:
        ignored = f"the label {result.options['ignore']} or " if "ignore" in result.options else ""
        of_test.append(
            f"It leaves out {plural(result.dropped, 'row')} with {ignored}missing values."
        )
    if not result.slices:
        of_test.append("No groups were compared.")
    if result.per_class and result.calibration is None:
        of_test.append("Calibration was not checked, as there are no probabilities.")
    yield "Of this test", "\n".join(of_test)


def _signatures(result: Evaluation) -> TextTable:
    owner = (result.card or {}).get("owner", "").replace("\n", ", ")
    names = {"Owner": owner or _LINE_TO_WRITE_ON, "Reviewer": _LINE_TO_WRITE_ON}
    rows = [[role, name, _LINE_TO_WRITE_ON, _LINE_TO_WRITE_ON] for role, name in names.items()]
    return TextTable("Sign-off", ["", "name", "signature", "date"], rows, "<<<<")
