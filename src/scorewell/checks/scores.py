"""Scores that run the wrong way, or are too good to be true."""

from collections.abc import Iterator, Mapping

from scorewell.checks.budget import level
from scorewell.errors import option
from scorewell.inference.intervals import estimates
from scorewell.metrics.catalogue import METRICS
from scorewell.results.values import Estimate, Finding
from scorewell.summaries.bundle import Summaries
from scorewell.wording import number, title

PERFECT = {"roc_auc": 0.999, "balanced_accuracy": 0.999, "r2": 0.999}


def score_findings(summaries: Summaries, found: Mapping[str, Estimate]) -> Iterator[Finding]:
    area = found.get("roc_auc")
    if area and area.value < 0.45:
        strict = estimates(METRICS["roc_auc"], summaries, 1 - level("inverted-scores"))[0]
        if strict.high is not None and strict.high < 0.5:
            binary = summaries.rows.task == "binary"
            cure = (
                f"{option('positive')} and which class the scores are for"
                if binary
                else "the order of the score columns"
            )
            flipped = f"; reversed, it would be {number(1 - area.value)}" if binary else ""
            yield Finding(
                "inverted-scores",
                "problem",
                f"The scores run the wrong way: ROC AUC is {area}{flipped}. Nothing was flipped. "
                f"Check {cure}.",
            )
    name = next((name for name in PERFECT if name in found), None)
    if name and found[name].value >= PERFECT[name] and len(summaries) >= 30:
        low = found[name].low
        if low is None or low > 0.9:
            yield Finding(
                "suspiciously-perfect",
                "warning",
                f"The model's {title(name)} is {number(found[name].value)}, which real problems "
                "seldom allow. Check that no feature leaks the answer, and that these rows were "
                "not used in training.",
            )
