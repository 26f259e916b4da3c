"""Does the model serve some group of a `by` column worse than the others?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import isnan
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from scorewell.aliases import Array
from scorewell.checks.base import About, Check, Evidence, Groups
from scorewell.checks.gap_rules import GapRule, Measure
from scorewell.checks.slices import WEAK_SLICE, is_searched
from scorewell.inference.between_groups import Contrast, against_others
from scorewell.inference.methods import Jackknife
from scorewell.results.groups import METHOD, GapToOthers, and_more_groups, p_values, where
from scorewell.summaries.base import Summaries
from scorewell.wording import number

GROUP_GAP = "group-gap"
SHARE = 40
FEWEST_FOR_RATIO = 30
"""The rows that a group needs for other groups' selection rates to be measured against its own."""


class Tested(NamedTuple):
    """One rule on one column, by group."""

    rule: GapRule
    gaps: list[GapToOthers]
    grave: Array
    size: Array


def gaps_of(evidence: Evidence) -> list[GapToOthers]:
    gaps = []
    for column in evidence.once(_tested):
        faults = enumerate(_faults(column))
        places = {(fault.gap.group, fault.gap.metric): place for place, fault in faults}
        for tested in column:
            for gap in tested.gaps:
                mention = places.get((gap.group, gap.metric))
                gaps.append(replace(gap, mention=mention) if gap.flagged else gap)
    return gaps


def _tested(evidence: Evidence) -> list[list[Tested]]:
    columns = [groups for groups in evidence.groups if len(groups.values) > 1]
    if not columns:
        return []
    task = evidence.task
    rules = [r for r in task.gap_rules(evidence.summaries) if not task.lacks(r.measure.metric)]
    tested = [rule.measure.metric for rule in rules if rule.measure.size]
    tests = len(columns) * sum(1 if metric.ideal is None else 2 for metric in tested)  # Sides.
    unspent = 0 if is_searched(evidence) else evidence.level(WEAK_SLICE)
    level = (evidence.level(GROUP_GAP) + unspent) / max(tests, 1)
    with np.errstate(all="ignore"):
        return [
            [_test(rule, groups, evidence.confidence, level) for rule in rules]
            for groups in columns
        ]


def _test(rule: GapRule, groups: Groups, confidence: float, level: float) -> Tested:
    summaries, rows = groups.summaries, groups.rows
    first = _contrast(rule.measure, summaries, confidence)
    testable = np.isfinite(first.reach.down)
    # Half of the level is shared equally and half by size, as a large group matters more.
    levels = level * (1 / max(testable.sum(), 1) + rows / max(rows[testable].sum(), 1)) / 2
    if testable.sum() == 2 and rule.measure.metric.ideal is not None:
        levels = np.full(len(rows), level)  # One gap, which is held against only one of the two.

    def worse(measure: Measure, found: Contrast, among: Array) -> tuple[Array, Array]:
        """Which groups are clearly worse off, and which gravely."""
        large = among & (_size(measure, found, summaries) >= 1)
        clear = _clear(measure, found, summaries, confidence, levels, large)
        return clear, clear & (measure.grave(found, summaries) if measure.grave else False)

    flagged, grave = worse(rule.measure, first, testable)
    if rule.confirmed_by and flagged.any():
        others = [worse(m, _contrast(m, summaries, confidence), flagged) for m in rule.confirmed_by]
        flagged, confirmed_as_grave = np.any(others, axis=0)
        grave = flagged & (grave | confirmed_as_grave)
    gaps = _as_results(rule.measure, first, groups, confidence, flagged)
    return Tested(rule, gaps, grave, _size(rule.measure, first, summaries))


def _size(measure: Measure, found: Contrast, summaries: Summaries) -> Array:
    return measure.size(found, summaries) if measure.size else np.zeros(len(found.own))


def _contrast(measure: Measure, summaries: Summaries, confidence: float) -> Contrast:
    return against_others(measure.metric, summaries, measure.weights(summaries), confidence)


def _stated(confidence: float, summaries: Summaries) -> float:
    """How many standard errors an interval reaches, which may have been widened for folds."""
    return float(ndtri(0.5 + confidence / 2) / summaries.sampling.widening)


def _clear(
    measure: Measure,
    found: Contrast,
    summaries: Summaries,
    confidence: float,
    levels: Array,
    candidates: Array,
) -> Array:
    """Which candidates are worse off by more than chance, each at its own level."""
    metric, lead = measure.metric, np.abs(found.gap)
    if not candidates.any():
        return candidates
    if measure.excused:
        lead = lead - measure.excused(summaries)
    if metric.ideal is not None:  # It must be the group that is off, and not the others.
        off = np.abs(found.own - metric.ideal)
        candidates = candidates & (off > np.abs(found.others - metric.ideal))
        candidates &= off > np.where(
            found.own > metric.ideal, found.own_reach.down, found.own_reach.up
        )
    errors = lead / _cautious_reach(measure, found, summaries) * _stated(confidence, summaries)
    candidates = candidates & (errors > -ndtri(levels))
    if not candidates.any():
        return candidates
    # The reach already holds Student's factor at the intervals' level, but it grows in the tail.
    freedom, tail = _freedom(measure, summaries), (1 - confidence) / 2
    needed = -stdtrit(freedom, levels) * ndtri(tail) / stdtrit(freedom, tail)
    return np.asarray(candidates & (errors > needed))


def _cautious_reach(measure: Measure, found: Contrast, summaries: Summaries) -> Array:
    """Towards zero, with each side at least as unsteady for its size as the other.

    A side that happens to lack the rare large values looks both different and steady.
    """
    above, own, others = found.gap > 0, found.own_reach, found.others_reach
    ours = np.asarray(np.where(above, own.down, own.up))
    theirs = np.asarray(np.where(above, others.up, others.down))
    shared = np.where(above, found.correlation.down, found.correlation.up) * ours * theirs
    our_part, their_part = np.maximum(ours**2 - shared, 0), np.maximum(theirs**2 - shared, 0)
    sizes = [each(summaries) for each in (measure.weights, measure.other_weights) if each]
    outnumbered = np.array([each.sum() / each - 1 for each in sizes])
    cautious = np.maximum(our_part, their_part * outnumbered.max(0))
    cautious += np.maximum(their_part, our_part / outnumbered.min(0))
    return np.asarray(np.sqrt(cautious))


def _freedom(measure: Measure, summaries: Summaries) -> Array:
    """Welch's, taking each side's part of the variance from its size."""
    assert isinstance(measure.metric.inference, Jackknife)
    influence = measure.metric.inference.influence(measure.metric, summaries)
    own = summaries.sampling.variation(influence.by_unit, influence.units).freedom
    own, weights = np.fmax(own, 1), measure.weights(summaries)
    share = weights / weights.sum()
    parts = share**2 / own
    return np.asarray(
        1 / ((1 - share) ** 2 / own + share**2 * (parts.sum() - parts) / (1 - share) ** 2)
    )


def _as_results(
    measure: Measure, found: Contrast, groups: Groups, confidence: float, flagged: Array
) -> list[GapToOthers]:
    metric, gap, reach = measure.metric, found.gap, found.reach
    stated = 2 * float(ndtr(_stated(confidence, groups.summaries))) - 1
    ratio = np.full(len(gap), np.nan)
    if measure.size is None:
        enough = groups.rows >= min(FEWEST_FOR_RATIO, groups.rows.max())
        ratio = found.own / found.own[enough].max()
    optional = (gap - reach.down, gap + reach.up, p_values(gap, reach, stated), ratio)
    columns = [
        *(each.tolist() for each in (gap, found.own, found.others, flagged)),
        *([None if isnan(value) else value for value in each.tolist()] for each in optional),
    ]
    return [
        GapToOthers(
            value,
            low,
            high,
            method=None if low is None else METHOD,
            undefined=f"here or in the other groups, {metric.undefined}" if isnan(value) else None,
            p_value=p_value,
            column=groups.column,
            group=group,
            metric=metric.name,
            own=own,
            others=others,
            ratio=ratio,
            flagged=flag,
        )
        for group, value, own, others, flag, low, high, p_value, ratio in zip(
            groups.values, *columns, strict=True
        )
    ]


class _Fault(NamedTuple):
    rule: GapRule
    gap: GapToOthers
    grave: bool


def _faults(column: list[Tested]) -> list[_Fault]:
    """Each group's first: the grave ones, then in the order of the rules, then the largest."""
    found = [
        _Fault(each.rule, each.gaps[place], bool(each.grave[place]))
        for each in column
        for place in np.argsort(-each.size, kind="stable").tolist()
        if each.gaps[place].flagged
    ]
    by_group: dict[object, _Fault] = {}
    for fault in sorted(found, key=lambda fault: not fault.grave):
        by_group.setdefault(fault.gap.group, fault)
    return list(by_group.values())


def _messages(grave: bool, evidence: Evidence) -> Iterator[About]:
    for column in evidence.once(_tested):
        if faults := [fault for fault in _faults(column) if fault.grave == grave]:
            yield About(faults[0].gap.column, _message(*faults))


def _message(fault: _Fault, *others: _Fault) -> str:
    rule, gap, grave = fault
    metric = rule.measure.metric
    words = rule.grave_fault if grave and rule.grave_fault else rule.fault
    if metric.ideal is not None and gap.own < metric.ideal:
        words = rule.fault_if_below
    sentences = [
        f"The model {words} {where(gap.column, gap.group)}.",
        f"There its {_values(fault)} elsewhere, a gap of {gap}.",
    ]
    named = [f"{where(gap.column, each.gap.group)} ({_values(each)})" for each in others]
    if named:
        sentences.append(f"It also falls short {and_more_groups(named)}.")
    unfit = f"Do not use it for {'these groups' if others else 'this group'} until that is mended."
    return " ".join([*sentences, unfit if grave else rule.advice])


def _values(fault: _Fault) -> str:
    gap = fault.gap
    own, others = (number(value, abs(gap.value)) for value in (gap.own, gap.others))
    return f"{fault.rule.measure.metric.title} is {own}, against {others}"


_of_groups = partial(Check, GROUP_GAP, share=SHARE, needs_groups=True, shown_in=("slices",))
GROUP_GAPS = (
    _of_groups("problem", "The model fails for a group", partial(_messages, True)),
    _of_groups("warning", "A group is served worse", partial(_messages, False)),
)
"""One check for each severity. They suit every task that has `gap_rules`."""
