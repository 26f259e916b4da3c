"""A class that the model gets right far less often than the rest."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from scorewell.checks.base import FALSE_ALARM, Evidence
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import CONFUSION, COUNTS, unseen_weights

FAR_BEHIND = 0.25
"""In recall, below that of all the other rows. A judgement."""
MAIN_MISTAKE = 0.25
"""The least part of a class's mistakes that is worth naming. A judgement."""


class Lagging(NamedTuple):
    place: int
    mistake: str
    """What it is taken for, as a clause."""


def lagging_class(evidence: Evidence) -> Lagging | None:
    """The weakest of those that are clearly far behind, allowing for the number of classes."""
    summaries = evidence.summaries
    counts = Counts._make(cell[0] for cell in summaries.total(COUNTS))
    present = np.flatnonzero(counts.actual)
    right, whole = counts.tp[present], counts.actual[present]
    recall, others = right / whole, whole.sum() - whole
    bar = (right.sum() - right) / np.where(others > 0, others, np.inf) - FAR_BEHIND
    behind = np.flatnonzero(recall < bar)
    if not len(behind):
        return None
    places, recall = present[behind], recall[behind]
    # A cluster counts as one row, since it may fail as a whole.
    rows = whole[behind] / unseen_weights(summaries, np.array([True]))[0, places]
    p_values = betainc(rows * (1 - recall), rows * recall + 1, 1 - bar[behind])
    clear = p_values < FALSE_ALARM / len(present)
    if not clear.any():
        return None
    place = int(places[clear][recall[clear].argmin()])
    return Lagging(place, _mistake(evidence, place))


def _mistake(evidence: Evidence, place: int) -> str:
    (actual, predicted, weight), classes = evidence.summaries[CONFUSION], evidence.task.classes
    wrong = (actual == place) & (predicted != place)
    takers, weights = predicted[wrong], weight[wrong]
    if weights.max() < MAIN_MISTAKE * weights.sum():
        return f"whose mistakes are spread over {len(takers):,} classes"
    taker = takers[weights.argmax()]
    if taker >= len(classes):
        return "for which it most often answers with no class"
    return f"which it most often takes for {classes[taker]!r}"
