"""What a model does, in counts that anyone can follow and recompute. Each is one clause."""

from typing import NamedTuple

import numpy as np

from scorewell.checks.base import Evidence
from scorewell.checks.bias import has_total
from scorewell.checks.lagging_class import lagging_class
from scorewell.errors import plural
from scorewell.metrics import catalogue
from scorewell.metrics.risk_measures import at_depth
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_amounts import ERRORS, SORTED_TRUTHS, Quantiles
from scorewell.summaries.of_classes import CELLS, COUNTS, class_shares, row_weights
from scorewell.wording import number, percent

HUNDRED = 100
"""Fewer rows than this are counted as they are, since "of every 100" would claim too much."""
ROWS_IN_A_CLASS = 5
"""With fewer on average, even a good model gets none right in many classes."""
MOST_CLASSES = 20
"""Among more, the weakest is usually a small class that had bad luck."""
LEAST_TOLD_SHARE = 1e-5
"""Errors that are a smaller part of the mean suggest amounts, such as dates, with no true zero."""


class Tally(NamedTuple):
    """So many out of so many, in words."""

    part: str
    whole: str
    """Such as "100", "the 12" or "the few"."""

    @staticmethod
    def of(part: float, whole: float, evidence: Evidence) -> "Tally":
        summaries = evidence.summaries
        if whole >= HUNDRED * row_weights(summaries).min():
            return Tally(_per_hundred(part / whole), "100")
        if summaries.sampling.weighted:
            return Tally(percent(part / whole), "the few")
        return Tally(f"{part:.0f}" if part else "none", f"the {whole:.0f}")

    def out_of(self, noun: str) -> str:
        whole = self.whole
        if whole == "100":
            whole = "the" if self.part == "none" else "every 100"
        return f"{self.part} of {whole} {self._counted(noun)}"

    def of_those(self, description: str, outcome: str) -> str:
        verb = "is" if self.part in ("1", "none", "fewer than 1") else "are"
        return f"of {self.whole} {self._counted('row')} {description}, {self.part} {verb} {outcome}"

    def _counted(self, noun: str) -> str:
        return noun if self.whole == "the 1" else f"{noun}s"


def _per_hundred(share: float) -> str:
    """Only none and all are given as 0 and 100."""
    if share == 0:
        return "none"
    if share < 0.005:
        return "fewer than 1"
    return "over 99" if 0.995 <= share < 1 else f"{100 * share:.0f}"


def of_flags(evidence: Evidence) -> str:
    """For two classes with predicted labels."""
    cells = Counts._make(cell.item() for cell in evidence.summaries.total(CELLS))
    if not cells.actual:
        flags = Tally.of(cells.fp, sum(cells), evidence).out_of("row")
        return f"it flags {flags}, and there is no real case"
    if evidence.cross_fitted and cells.predicted:  # No one threshold gives these counts.
        real, found = percent(cells.tp / cells.predicted), percent(cells.tp / cells.actual)
        return f"{real} of the rows that it flags are real, and it finds {found} of the real cases"
    finds = f"it finds {Tally.of(cells.tp, cells.actual, evidence).out_of('real case')}"
    if not cells.predicted:
        return finds
    real = Tally.of(cells.tp, cells.predicted, evidence).of_those("that it flags", "real")
    return f"{real}, and {finds}"


def of_ranking(evidence: Evidence) -> str:
    """For two classes with scores."""
    summaries, top_tenth = evidence.summaries.ranked, at_depth("precision@10%")
    assert top_tenth is not None
    area = catalogue.ROC_AUC.values(summaries).item()
    if np.isnan(area):
        return "its scores have no rows of another class to be set against"
    if len(summaries) < 10 * HUNDRED:  # A tenth of them would be few.
        return f"a real case outscores another row in {_per_hundred(area)} of every 100 pairs"
    top = Tally(_per_hundred(top_tenth.values(summaries).item()), "100")
    overall = _per_hundred(class_shares(summaries)[1])
    return f"{top.of_those('in its highest-scored tenth', 'real')}, against {overall} on average"


def of_classes(evidence: Evidence) -> str:
    counts = Counts._make(cell[0] for cell in evidence.summaries.total(COUNTS))
    right = Tally.of(counts.tp.sum(), counts.actual.sum(), evidence)
    overall, present = f"it gets {right.out_of('row')} right", np.flatnonzero(counts.actual)
    if len(present) < 2 or not counts.fn.any():
        return overall
    recalls = counts.tp[present] / counts.actual[present]
    if lagging := evidence.once(lagging_class):
        part, whole = counts.tp[lagging.place], counts.actual[lagging.place]
        which = "its weakest class," if part / whole == recalls.min() else "the class"
        but = "but only" if part else "but"
        return (
            f"{overall}, {but} {Tally.of(part, whole, evidence).out_of('row')} of {which} "
            f"{evidence.task.classes[lagging.place]!r}, {lagging.mistake}"
        )
    if len(present) > MOST_CLASSES:
        missed = int((counts.tp[present] == 0).sum())
        if len(evidence.summaries) < ROWS_IN_A_CLASS * len(present):
            return overall
        classes = plural(len(present), "class")
        return f"{overall}, and none in {missed:,} of the {classes}" if missed else overall
    weakest = present[recalls.argmin()]
    own = Tally.of(counts.tp[weakest], counts.actual[weakest], evidence)
    label = evidence.task.classes[weakest]
    return f"{overall}, and {own.out_of('row')} of its weakest class, {label!r}"


def of_amounts(evidence: Evidence) -> str:
    summaries = evidence.summaries
    mean, size = summaries.total(ERRORS).mean.item(), catalogue.MAE.values(summaries).item()
    truths = Quantiles.of(summaries, SORTED_TRUTHS)
    few = f"on the {plural(len(summaries), 'row')} tested, " if len(summaries) < HUNDRED else ""
    if has_total(summaries) and truths.quantile(0.5).item() == 0:  # Only totals can be right.
        ratio = 1 + catalogue.BIAS.values(summaries).item() / mean
        return f"{few}it predicts {100 * ratio:z,.0f} in total for every 100 that occur"
    mae = evidence.estimates.get(catalogue.MAE)
    misses = f"{few}it misses by {mae.texts()[0] if mae else number(size)} on average"
    if has_total(summaries) and not 0 < size < LEAST_TOLD_SHARE * mean:
        misses += f", or {percent(size / mean)} of the mean true value"
    if (median := evidence.estimates.get(catalogue.MEDIAN_ERROR)) and size:
        misses += f", and by {median.texts()[0]} or less in half of the rows"
    return misses
