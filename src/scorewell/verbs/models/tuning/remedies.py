"""Ways to treat rare classes, and what each does to the estimator's own settings."""

import numpy as np

from scorewell.checks.calibration import calibrate
from scorewell.columns.rows import Observations, Rows
from scorewell.results.tuning import Remedy
from scorewell.summaries.batch import Batch
from scorewell.summaries.short_thresholds import shortened
from scorewell.tasks.fitting import fittable
from scorewell.verbs.models.fitting import score
from scorewell.verbs.models.tuning.search import Search
from scorewell.wording import exactly


def remedies(search: Search) -> list[Remedy]:
    """As they are, with class weights, and with a moved threshold."""
    own = [search.own(balanced) for balanced in (False, True)]
    both = [record for record in own if record and record.state == "complete"]
    if len(both) < 2 or not (splits := search.splits_of(*both)):
        return []
    unweighted, balanced = (search.out_of_fold(each, splits).rows for each in both)
    ways = {"as it is": unweighted, 'class_weight="balanced"': balanced}
    recall, precision = fittable(unweighted.task).imbalance_metrics()
    moved = fittable(unweighted.task).matching_recall(unweighted, score(recall, balanced))
    if moved is not None and moved.task.threshold is not None and moved.score is not None:
        threshold = shortened(moved.task.threshold, moved.score)
        ways[f"threshold moved to {exactly(threshold)}"] = moved
    return [
        Remedy(name, score(recall, rows), score(precision, rows), _calibration_error(rows))
        for name, rows in ways.items()
    ]


def _calibration_error(rows: Rows) -> float:
    if not (rows.task.risks and rows.task.probabilities):
        return np.nan
    return calibrate(Batch.of(Observations(rows)), 0.95).result.error
