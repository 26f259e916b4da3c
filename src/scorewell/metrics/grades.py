"""The metric of graded answers."""

from functools import cache
from math import inf

from scorewell.columns.facts import Extent
from scorewell.inference.grades import BoundedMean
from scorewell.metrics.definition import Metric
from scorewell.summaries.of_grades import GradeSums, grade_itself


@cache
def mean_grade(scale: Extent) -> Metric:
    sums = GradeSums(scale=scale)
    return Metric.from_loss(
        "mean_grade",
        grade_itself,
        better="higher",
        range=scale,
        meaning="the share of answers that are right, or a judge's mean score",
        method=BoundedMean(sums),
        own_summary=sums,
    )


MEAN_GRADE = mean_grade(Extent(-inf, inf))
"""It stands for the metric until an input has settled the scale."""
