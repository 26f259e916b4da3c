"""Find the obvious columns of graded answers: their grades, and the prompts that they answer."""

import re
from collections.abc import Collection, Sequence

from scorewell.columns.classes import FEW_CLASSES
from scorewell.columns.column import Column
from scorewell.columns.grades import holds_grades
from scorewell.columns.roles import PREDICTION_ROLES
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option
from scorewell.io.tables import Table
from scorewell.schema import finding
from scorewell.tasks.declared import Declared
from scorewell.tasks.graded import Graded

_GRADES_IF_ASKED = ("(judge)?(score|rating)",)
_PROMPTS = (
    *(f"{thing}(id|idx|index)" for thing in ("question", "problem", "prompt", "doc", "instance")),
    *("question", "problem", "taskid", "prompt"),
)
"""From the most telling to the least: a task may be a whole benchmark, and a prompt a template."""


def candidates(names: Sequence[str]) -> list[str]:
    return finding.matching(finding.GRADES, names)


def refuse_clashes(given: Collection[str], declared: Declared) -> None:
    """`given` are the roles that the caller has filled."""
    if "grade" not in given and declared.task != Graded.name:
        return
    for role in ("y_true", *PREDICTION_ROLES):
        if role in given:
            raise InputError(
                f"graded answers have no true values or predictions; leave out {option(role)}, and "
                f"pass the marks or the judge's scores as {option('grade')}"
            )
    if declared.task not in (None, Graded.name):
        raise InputError(
            f"{option('grade')} does not apply to a {declared.task} task; leave out "
            f"{option('task')}"
        )


def find_grade(table: Table, free: Sequence[str], declared: Declared) -> list[str]:
    """The column of grades, if the task is named or the table can be nothing else."""
    asked = declared.task == Graded.name
    found = candidates(free) or finding.matching(_GRADES_IF_ASKED if asked else (), free)
    if not asked:
        if declared.task or not found or _has_true_values(table, free, found):
            return []
        found = [name for name, column in table.read(found, {}).items() if holds_grades(column)]
    if len(found) > 1 or (asked and not found):
        doubt = f"{listing(found)} could each be" if found else "no column is clearly"
        raise InputError(
            f"in {table.label}, {doubt} the grades; name the column with {option('grade')}. The "
            f"columns are {listing(table.names, 30)}{table.advice}"
        )
    return found


def _has_true_values(table: Table, free: Sequence[str], grades: Sequence[str]) -> bool:
    """A `response` with nothing to predict it is an answer; a `grade` that is predicted is true."""
    truths, preds = finding.likely_truths(free), finding.candidates("y_pred", free)
    scores = finding.candidates("y_score", free)
    if any(not re.fullmatch("responses?", name.lower()) for name in truths):
        return True
    if truths and (preds or scores):
        response = table.read(truths, {})[truths[0]].settled()
        if _is_predictable(response, FEW_CLASSES if preds else 2, amounts=bool(preds)):
            return True
    if finding.matching([finding.MARKS], grades):
        return False
    if any(map(finding.holds_probabilities, table.read(scores, {}).values())):
        return True
    return bool(truths and scores) or any(map(holds_grades, table.read(preds, {}).values()))


def _is_predictable(response: Column, most_classes: int, amounts: bool) -> bool:
    """Whether it holds a few classes that recur, or else `amounts`, and not a model's own words."""
    if response.wide or response.has_fractions() or (amounts and response.numeric):
        return amounts
    return 1 < len(response.labels().classes) <= min(most_classes, response.shape[0] / 2)


def find_prompts(free: Sequence[str], key: Sequence[str], survey: Survey | None) -> str | None:
    """The column that names each row's prompt, until a survey shows that no prompt repeats."""
    if survey is not None:
        census = survey.census
        if not census.clustered or len(census.clusters or ()) == census.rows:
            return None
    return next(iter(finding.matching(_PROMPTS, [*free, *key]) or key), None)
