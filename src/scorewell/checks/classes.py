"""Classes that are rare or absent."""

from collections.abc import Callable, Iterator

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.base import IN_DOUBT, Check, Evidence
from scorewell.columns.classes import FEW_CLASSES
from scorewell.errors import listing
from scorewell.summaries.of_classes import class_shares
from scorewell.wording import percent

RARE = 0.4
"""A class is rare below this part of an even share: under 20% of the rows, with two classes."""
DOMINANT = 0.25
"""Of many classes, one is nearly always rare. Accuracy flatters only if one is this common."""


def rare_class(shares: Array) -> int | None:
    """The rarest class that occurs, if the classes are imbalanced."""
    present = np.flatnonzero(shares)
    if len(present) > FEW_CLASSES and shares.max() < DOMINANT:
        return None
    rarest = int(present[shares[present].argmin()])
    return rarest if shares[rarest] < RARE / len(present) else None


def imbalance(advice: Callable[[Evidence, int], str] | None = None) -> Check:
    """`advice` is given the rare class, and may add a sentence."""

    def run(evidence: Evidence) -> Iterator[str]:
        classes, shares = evidence.task.classes, class_shares(evidence.summaries)
        rare = rare_class(shares)
        if rare is not None:
            message = (
                f"Class {classes[rare]!r} has only {percent(shares[rare])} of the rows, so always "
                f"answering {classes[shares.argmax()]!r} is {percent(shares.max())} accurate. "
                "Judge by precision and recall, not by accuracy."
            )
            yield f"{message} {advice(evidence, rare)}".rstrip() if advice else message

    title, shown_in = "One class is rare", ("classes", "precision_recall")
    return Check("imbalance", "note", title, run, shown_in=shown_in, misleading=("accuracy",))


def absent_class(effect: str, fatal: bool = False) -> Check:
    """`effect` says what a class with no rows does to the task's metrics; if `fatal`, to most."""

    def run(evidence: Evidence) -> Iterator[str]:
        shares = zip(evidence.task.classes, class_shares(evidence.summaries), strict=True)
        if absent := [label for label, share in shares if not share]:
            which = listing(absent)
            if len(absent) > FEW_CLASSES:
                total = len(evidence.task.classes)
                which = f"in {len(absent):,} of the {total:,} classes ({listing(absent, 3)})"
            yield f"No row is truly {which}; {effect}. Test on rows of every class."

    title, shown_in = "A class has no rows", ("absent", "matrix")
    if fatal:
        return Check("absent-class", "warning", title, run, lead=IN_DOUBT, shown_in=shown_in)
    closing = "Some classes have no rows here, so test on those too before you rely on it for them."
    return Check("absent-class", "warning", title, run, closing=closing, shown_in=shown_in)
