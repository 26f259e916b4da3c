"""Run the checks of one amount on each of several."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scorewell.checks.base import About, Check, Evidence
from scorewell.checks.sample import sample_of
from scorewell.checks.verdict import fault_of, split_sentences
from scorewell.errors import listing
from scorewell.inference.intervals import estimates
from scorewell.kernels.threads import map_columns
from scorewell.metrics.catalogue import RMSE
from scorewell.metrics.targets import MeanOverTargets
from scorewell.results.values import Finding
from scorewell.summaries.of_targets import TargetSummaries, targets_of

MOST_MESSAGES = 3
"""Of one check. Further targets with the same kind of fault are only named."""


def evidence_by_target(evidence: Evidence) -> dict[str, Evidence]:
    """Each target's own evidence, starting with the target that gains least on its baseline.

    The targets share one chance of a false alarm.
    """
    targets, sample = targets_of(evidence.summaries), evidence.once(sample_of)
    formulas = (metric.formula for metric in evidence.estimates)
    asked = [each.metric for each in formulas if isinstance(each, MeanOverTargets)]

    def of_target(own: TargetSummaries) -> Evidence:
        listed = dict.fromkeys([*own.task.usual_metrics, *own.task.extra_metrics, *asked])
        metrics = [metric for metric in listed if not own.task.lacks(metric)]
        found = replace(
            evidence,
            summaries=own,
            held=evidence.held.of_target(own.place),
            stretch=evidence.stretch and evidence.stretch.of_target(own.place),
            estimates={each: estimates(each, own, evidence.confidence)[0] for each in metrics},
            headline=own.task.headline(None, metrics),
            groups=[
                each._replace(summaries=targets_of(each.summaries)[own.place])
                for each in evidence.groups
            ],
            budget=evidence.budget / len(targets),
            _known={sample_of: sample.of_target(own.place)},
        )
        found.findings()  # They are cached, so find them while each target has its own thread.
        return found

    with np.errstate(all="ignore"):
        scores = [(RMSE.baselines(own) / RMSE.values(own)).item() for own in targets]
    weakest_first = [targets[place] for place in np.argsort(scores, kind="stable")]
    if evidence.summaries.in_memory is None:  # Passes over a large input must take turns.
        return {own.name: of_target(own) for own in weakest_first}
    by_target = map_columns(of_target, weakest_first, len(sample.rows))
    return {own.name: found for own, found in zip(weakest_first, by_target, strict=True)}


def subject_in(target: str, subject: str | None) -> str:
    """The subject of a finding about one target, given what it would be if that stood alone."""
    return f"{target}: {subject}" if subject else target


def on_each_target(check: Check) -> Check:
    """The check of one amount, run on each target, with like findings said once."""

    def run(evidence: Evidence) -> Iterator[About]:
        by_finding: dict[Finding, list[str]] = {}
        for name, own in evidence.once(evidence_by_target).items():
            for finding in own.found_by(check):
                by_finding.setdefault(finding, []).append(name)
        found = list(by_finding.items())
        others = [name for _, names in found[MOST_MESSAGES:] for name in names]
        for place, (finding, names) in enumerate(found[:MOST_MESSAGES]):
            _, *rest = split_sentences(finding.message)
            if others and place == 0:
                rest.insert(-1, f"There is a like fault for {listing(dict.fromkeys(others))}.")
            message = " ".join([f"For {listing(names)}, {fault_of(finding.message)}.", *rest])
            yield About(subject_in(names[0], finding.subject), message)

    return replace(check, run=run)
