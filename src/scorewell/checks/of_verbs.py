"""The findings that come from fitting, comparing or monitoring, and from no task's checks."""

from scorewell.checks.base import Kind

_OF_FOLDS = ("train_and_test",)

COLLINEAR = Kind(
    "collinear",
    "warning",
    "Some columns say the same thing",
    shown_in=("inflation", "coefficients"),
)
OVERFIT = Kind("overfit", "warning", "The model learns noise", shown_in=_OF_FOLDS)
UNDERFIT = Kind("underfit", "warning", "The model learns little", shown_in=_OF_FOLDS)
FAILS_IN_A_GROUP = Kind(
    "group-regression", "problem", "The challenger is worse for a group", shown_in=("groups",)
)
LOSES_IN_A_GROUP = Kind(
    FAILS_IN_A_GROUP.code, "warning", "The winner is worse for a group", shown_in=("groups",)
)
SELECTIVE_LABELS = Kind(
    "selective-labels",
    "warning",
    "The labelled rows are not typical",
    shown_in=("selection", "rows"),
)
CONCEPT_CHANGE = Kind("concept-change", "warning", "The scores no longer mean what they did")
"""It is shown in the chart of the estimated metric, which goes by that metric's name."""

KINDS_OF_VERBS = (
    COLLINEAR,
    OVERFIT,
    UNDERFIT,
    FAILS_IN_A_GROUP,
    LOSES_IN_A_GROUP,
    SELECTIVE_LABELS,
    CONCEPT_CHANGE,
)
