"""How the grades of answers are spread."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from scorewell.report.drawing import BLUE
from scorewell.report.parts import Chart, Parts
from scorewell.report.sections import Topic
from scorewell.results.diagnosis import Grades
from scorewell.results.evaluation import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _parts(result: Evaluation) -> Parts:
    if not result.grades:
        return {}
    return {"grades": Chart("Grades", "", partial(_draw_grades, result.grades))}


def _draw_grades(grades: Grades, axes: Axes) -> None:
    axes.bar(grades.grade, grades.share, 0.9 * (grades.grade[1] - grades.grade[0]), color=BLUE)
    axes.set(xlabel="grade", ylabel="share of rows")


GRADES = Topic("Grades", _parts)
