"""What can be said of a stream's task before all its rows have come."""

from collections.abc import Sequence

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.classes import MOST_CLASSES
from scorewell.columns.facts import Expect
from scorewell.columns.roles import Columns
from scorewell.columns.survey import Survey
from scorewell.tasks import TASKS
from scorewell.tasks.binary import Binary
from scorewell.tasks.choosing import expected
from scorewell.tasks.declared import Declared
from scorewell.tasks.multiclass import Multiclass


def check_so_far(survey: Survey, declared: Declared) -> None:
    """Refuse the start of a stream, if no further rows could make it fit its task."""
    if declared.task is not None:
        TASKS[declared.task].check_so_far(survey, declared)


def sure_labels(survey: Survey, declared: Declared) -> Array | None:
    """Whole numbers that `check_so_far` will accept in later batches; None if it accepts any."""
    if declared.task is None or expected(declared) is not Expect.CLASSES:
        return None
    if declared.labels is None and declared.task != Binary.name:
        lowest = min(0, _whole(survey.truth.labels).min(initial=0))
        return np.append(np.arange(lowest, MOST_CLASSES), _whole([declared.ignore]))
    return _whole([*(declared.labels or survey.truth.labels), declared.ignore])


def _whole(labels: Sequence[Label | None]) -> Array:
    return np.array([each for each in labels if isinstance(each, int) and abs(each) < 2**62], int)


def answers_by_top_score(batch: Columns, declared: Declared) -> bool:
    """Whether each row's predicted class is that of its highest score."""
    score = batch.score
    if score is None or score.ndim < 2 or batch.pred:
        return False
    if batch.truth.wide or batch.truth.holds_sets():
        return False
    if declared.task is not None:
        return declared.task == Multiclass.name
    is_ordered = batch.truth.order or Multiclass.name not in (declared.suitable or TASKS)
    return score.shape[1] > 2 and not is_ordered
