"""Run the checks that suit the task, and gather what they find."""

from collections.abc import Mapping
from typing import Any

from scorewell.checks.calibration import calibrate
from scorewell.checks.classes import class_findings
from scorewell.checks.features import SAMPLE, draw_sample
from scorewell.checks.residuals import residual_findings
from scorewell.checks.scores import score_findings
from scorewell.checks.slices import weak_slices
from scorewell.checks.unusual import autocorrelation_findings, outlier_findings
from scorewell.results.values import Estimate, Finding
from scorewell.summaries.bundle import Summaries
from scorewell.verbs.evaluation import details
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.evaluation.prepare import Prepared


def diagnose(
    prepared: Prepared, summaries: Summaries, found: Mapping[str, Estimate], options: Options
) -> tuple[list[Finding], list[str], dict[str, Any]]:
    """The findings, notes on how they were reached, and further fields of the evaluation."""
    rows, features = prepared.rows, prepared.context.get("features", [])
    findings = list(score_findings(summaries, found))
    inverted = any(finding.code == "inverted-scores" for finding in findings)
    fields: dict[str, Any] = {}
    notes = []
    if rows.classes:
        advise = options.threshold is None and not (options.costs or inverted)
        findings += class_findings(summaries, options.seed if advise else None)
        hard = any(finding.code == "labels-as-scores" for finding in findings)
        if rows.probabilities and not hard:
            fields["calibration"], more = calibrate(
                summaries.sample or summaries, options.confidence
            )
            findings += [] if inverted else more
    if features or not rows.classes:
        sample = draw_sample(rows, prepared.clusters, features, options.seed)
        notes += [f"Patterns were looked for in a random {SAMPLE:,} rows."] * sample.partial
    if not rows.classes:
        ordered = summaries.residuals
        fields["residuals"] = details.residuals(summaries)
        fields["scatter"] = details.scatter(sample.rows, ordered, options.seed)
        findings += residual_findings(summaries, sample)
        findings += outlier_findings(rows, ordered, prepared.place)
        if prepared.times is not None:
            findings += autocorrelation_findings(rows, prepared.times, options.seed)
    if features:
        fields["weak_slices"], more = weak_slices(sample, options.confidence, options.seed)
        findings += more
    return findings, notes, fields
