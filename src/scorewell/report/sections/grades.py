"""How the grades of answers are spread."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from scorewell.report.drawing import BLUE
from scorewell.report.parts import Chart, Parts
from scorewell.report.sections import Topic
from scorewell.results.diagnosis import Grades
from scorewell.results.evaluation import Evaluation
from scorewell.wording import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TICKS = 6


def _parts(result: Evaluation) -> Parts:
    if not result.grades:
        return {}
    return {
        "grades": Chart("How the answers were graded", "", partial(_draw_grades, result.grades))
    }


def _draw_grades(grades: Grades, axes: Axes) -> None:
    axes.bar(grades.grade, grades.share, 0.9 * (grades.grade[1] - grades.grade[0]), color=BLUE)
    if len(grades.grade) <= _MOST_TICKS:
        axes.set_xticks(grades.grade)
    axes.yaxis.set_major_formatter(lambda share, _: percent(share))
    axes.set(xlabel="Grade", ylabel="Share of the answers")


GRADES = Topic("Grades", _parts)
