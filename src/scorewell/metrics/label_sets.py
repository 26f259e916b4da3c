"""The metrics of rows that have any number of labels. Most share a name with one of classes."""

from dataclasses import replace
from typing import cast

from scorewell.aliases import Values
from scorewell.inference.averages import OverClasses
from scorewell.inference.methods import Proportion
from scorewell.metrics import catalogue, formulas
from scorewell.metrics.definition import Metric
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_labels import LABEL_COUNTS, LABEL_RANKS, WHOLE_ROWS


def _hamming_loss(counts: Counts) -> Values:
    return formulas.cost(counts.pooled(-1), fp=1, fn=1)


EXACT_MATCH = replace(
    catalogue.ACCURACY,
    formula=formulas.recall,
    meaning="the share of rows that have every label right",
    method=Proportion(lambda c: (c.tp, c.fn)),
    own_summary=WHOLE_ROWS,
)
HAMMING_LOSS = Metric(
    "hamming_loss",
    _hamming_loss,
    "counts",
    better="lower",
    range=(0, 1),
    heading="Hamming loss",
    meaning="the share of all the labels that a row wrongly has or lacks",
    shows_skill=True,
    own_summary=LABEL_COUNTS,
)
_NO_TRUE_LABEL = "no row truly has a label"
_OF_CLASSES = {metric.name: metric for metric in catalogue.AVERAGES}


def _micro(base: Metric, undefined: str) -> Metric:
    """Its labels come in rows, so it is no proportion of independent trials."""
    return replace(
        _OF_CLASSES[f"{base.name}_micro"],
        formula=lambda counts: base.formula(counts.pooled(-1)),
        meaning=f"{base.title} over all the labels of all the rows together",
        undefined=undefined,
        method=None,
        own_summary=LABEL_COUNTS,
    )


def _mean(name: str) -> Metric:
    metric = _OF_CLASSES[name]
    meaning = metric.meaning.replace("class", "label")
    return replace(metric, meaning=meaning, undefined=_NO_TRUE_LABEL, own_summary=LABEL_COUNTS)


# F1 shows skill here, as its baseline is the constant answer with the highest.
F1_MICRO = replace(_micro(catalogue.F1, "no row has a true or a predicted label"), shows_skill=True)
F1_MACRO = replace(_mean("f1_macro"), shows_skill=True)
MICRO_AVERAGES = (
    F1_MICRO,
    _micro(catalogue.PRECISION, "no label is predicted"),
    _micro(catalogue.RECALL, _NO_TRUE_LABEL),
)
MACRO_AVERAGES = (F1_MACRO, _mean("precision_macro"), _mean("recall_macro"))
WEIGHTED_AVERAGES = tuple(_mean(f"{name}_weighted") for name in ("f1", "precision", "recall"))

ROC_AUC = replace(
    catalogue.ROC_AUC,
    meaning="how often a row with a label outscores one without, averaged over the labels",
    undefined="every label is in all of the rows or in none",
    own_summary=LABEL_RANKS,
)
_OVER_CLASSES = cast(OverClasses, catalogue.AVERAGE_PRECISION.method)
AVERAGE_PRECISION = replace(
    catalogue.AVERAGE_PRECISION,
    meaning="precision at each row that has a label, averaged over those rows and the labels",
    undefined=_NO_TRUE_LABEL,
    # Even a few labels are often mostly rare ones, whose bias the jackknife does not cover.
    method=replace(_OVER_CLASSES, few_classes=1),
    stronger_test=ROC_AUC,
    own_summary=LABEL_RANKS,
)
