"""The kinds of prediction. Only this package and `schema` know one from another."""

from scorewell.tasks.base import Task
from scorewell.tasks.binary import Binary
from scorewell.tasks.graded import Graded
from scorewell.tasks.multiclass import Multiclass
from scorewell.tasks.multilabel import Multilabel
from scorewell.tasks.multioutput import Multioutput
from scorewell.tasks.ordinal import Ordinal
from scorewell.tasks.quantile import Quantile
from scorewell.tasks.regression import Regression

TASKS: dict[str, type[Task]] = {
    task.name: task
    for task in (Binary, Multiclass, Ordinal, Multilabel, Regression, Multioutput, Quantile, Graded)
}
