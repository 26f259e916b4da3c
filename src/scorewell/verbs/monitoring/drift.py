"""Drift and data quality in one column, from histograms whose bins the reference fixes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels, look_up
from scorewell.kernels.counts import bin_counts, code_counts
from scorewell.results.monitoring import Alert, AlertKind
from scorewell.summaries.segments import reduce_segments
from scorewell.verbs.monitoring.evidence import Evidence, changes, levels, over, two_shares
from scorewell.verbs.monitoring.windows import Windows
from scorewell.wording import number, percent

BINS, LEVELS = 32, 100
MOVED, MISSING, UNSEEN = 0.05, 0.03, 0.01
"""The least that matters: the share of a distribution that moves, goes missing, or is new."""


@dataclass(frozen=True)
class Histograms:
    """Rows of bin counts, then the missing; numbers also have their sum, categories the unseen."""

    name: str
    reference: Array
    windows: Array
    constant: Array
    """For each window, the bin of its only value, or -1."""
    spread: float = 0.0
    levels: list[Any] | None = None
    distinct: int = 0

    @staticmethod
    def joined(parts: list["Histograms"]) -> "Histograms":
        windows, constant = (
            np.vstack([p.windows for p in parts]),
            np.hstack([p.constant for p in parts]),
        )
        return replace(parts[0], windows=windows, constant=constant)


def histograms(reference: Column, current: Column, windows: Windows) -> Histograms:
    values = reference.flat().settled().values
    if isinstance(values, Labels) or values.dtype.kind == "b":
        return _of_categories(reference, current, windows)
    known = values[np.isfinite(values)].astype(np.float64)
    sample = np.sort(known[:: 1 + len(known) // 100_000])
    cuts = (
        np.unique(sample[np.arange(BINS + 1) * (len(sample) - 1) // BINS])
        if len(sample)
        else np.zeros(1)
    )
    cuts = np.append(np.nextafter(cuts[0], -np.inf), cuts)
    numbers = _numbers(current)
    numbers = numbers if windows.order is None else numbers[windows.order]
    before, after = (
        count_bins(values, np.array([0, len(values)]), cuts),
        count_bins(numbers, windows.edges, cuts),
    )
    constant = np.full(len(after), -1)
    for window in np.flatnonzero((after[:, :-2] > 0).sum(1) == 1):
        part = numbers[windows.edges[window] : windows.edges[window + 1]]
        if np.ptp(part[np.isfinite(part)].astype(np.float64)) == 0:
            constant[window] = after[window, :-2].argmax()
    return Histograms(
        reference.title, before[0], after, constant, float(known.std()) if len(known) else 0.0
    )


def count_bins(values: Array, edges: Array, cuts: Array) -> Array:
    """For each segment: the values up to each cut and above the last, the missing, and the sum."""

    def reduce(edges: Array, values: Array, out: Array) -> None:
        bin_counts(edges, values, cuts, out)

    return reduce_segments(reduce, (len(cuts) + 3,), edges, (values,))


def _numbers(column: Column) -> Array:
    """The column as numbers. In production a stray word is a fault to report, like a gap."""
    column = column.flat().settled()
    if not isinstance(labels := column.values, Labels):
        return column.numbers()

    def read(label: Any) -> float:
        try:
            return float(label)
        except (TypeError, ValueError):
            return np.nan

    return np.asarray(np.array([*map(read, labels.classes), np.nan])[labels.codes])


def _of_categories(reference: Column, current: Column, windows: Windows) -> Histograms:
    before, after = reference.labels(), current.labels()
    if before.text and not after.text:
        after = after._replace(classes=list(map(str, after.classes)))
    sizes = before.sizes()
    common = np.argsort(-sizes, kind="stable")[:LEVELS]
    rare, missing, unseen = range(len(common), len(common) + 3)
    bins = dict.fromkeys(before.classes, rare) | {
        before.classes[c]: i for i, c in enumerate(common)
    }

    def count(labels: Labels, edges: Array, order: Array | None) -> Array:
        table = [*(bins.get(label, unseen) for label in labels.classes), missing]
        codes = look_up(table, labels.codes if order is None else labels.codes[order])
        return reduce_segments(code_counts, (unseen + 1,), edges, (codes,))

    base, counts = (
        count(before, np.array([0, len(before.codes)]), None)[0],
        count(after, windows.edges, windows.order),
    )
    # Good and Turing: new rows hold unseen levels about as often as the reference's stand alone.
    base[unseen] = (sizes == 1).sum()
    single = ((counts[:, :rare] > 0).sum(1) == 1) & (counts[:, [rare, unseen]].sum(1) == 0)
    names = [before.classes[code] for code in common]
    return Histograms(
        reference.title,
        base,
        counts,
        np.where(single, counts[:, : rare + 1].argmax(1), -1),
        levels=names,
        distinct=len(sizes),
    )


def _present(found: Histograms, sums: Array) -> Array:
    """The rows with a value, as a column."""
    return np.asarray(
        sums[..., :-2].sum(-1, keepdims=True) + (sums[..., -1:] if found.levels is not None else 0)
    )


def moved(found: Histograms, sums: Array) -> Evidence:
    """Kolmogorov and Smirnov's test for numbers; for categories, a test of each one's share."""
    rows, before = _present(found, sums), found.reference[:-2]
    gaps = sums[:, :-2] / rows - before / before.sum()
    if found.levels is None:
        gaps = gaps.cumsum(1)
        size = np.abs(gaps).max(1)
        return Evidence(
            2 * np.exp(-2 * size**2 / (1 / rows[:, 0] + 1 / before.sum())), size / MOVED, gaps
        )
    p_values = two_shares(sums[:, :-3], rows, before[:-1], before.sum()) * max(found.distinct, 1)
    gaps = gaps[:, :-1] * (
        p_values < 0.05
    )  # Noise in many small levels must not add up to a change.
    size = np.maximum(gaps.clip(0).sum(1), -gaps.clip(None, 0).sum(1)) + 0 * rows[:, 0]
    return Evidence(p_values.min(1, initial=1), size / MOVED, gaps)


def _share_test(hits: Array, rows: Array, before: float, total: float, least: float) -> Evidence:
    gaps = hits / rows - before / total
    return Evidence(
        two_shares(hits, rows, np.array(before), total)[:, 0], np.abs(gaps[:, 0]) / least, gaps
    )


def column_alerts(
    found: Histograms, kind: AlertKind, columns: int, ready: Array
) -> Iterator[Alert]:
    name, base, count = found.name, found.reference, len(found.windows)
    known, level = base[:-2].sum(), levels("quality", 3 * columns, count)
    faults: dict[int, str] = {}

    def gaps(sums: Array) -> Evidence:
        return _share_test(
            sums[:, -2:-1],
            _present(found, sums) + sums[:, -2:-1],
            base[-2],
            known + base[-2],
            MISSING,
        )

    def strangers(sums: Array) -> Evidence:
        evidence = _share_test(sums[:, -1:], _present(found, sums), base[-1], known, UNSEEN)
        return evidence._replace(size=evidence.size * (evidence.direction[:, 0] > 0))

    with np.errstate(all="ignore"):
        rows = _present(found, found.windows)
        chance = two_shares(rows[:, 0], rows[:, 0], base[found.constant], known)
    stuck = (
        ready & (found.constant >= 0) & (chance < level) & (base[:-2].max() < (1 - MOVED) * known)
    )
    faults |= dict.fromkeys(np.flatnonzero(stuck).tolist(), f"{name} has turned constant.")
    for change in (
        changes(found.windows, strangers, level, ready) if found.levels is not None else ()
    ):
        share = change.sums[-1] / _present(found, change.sums).item()
        faults[change.window] = (
            f"{name} has categories that the reference lacks, in {percent(share)} of "
            f"rows{over(change)}."
        )
    for change in changes(found.windows, gaps, level, ready):
        share = change.sums[-2] / (_present(found, change.sums).item() + change.sums[-2])
        was = percent(base[-2] / (known + base[-2]))
        what = (
            "is gone: it is missing in every row"
            if share == 1
            else f"is missing in {percent(share)} of rows"
        )
        faults[change.window] = f"{name} {what}{over(change)}, against {was} in the reference."
    yield from (Alert(window, "data-quality", name, text) for window, text in faults.items())
    for change in changes(
        found.windows, lambda s: moved(found, s), levels("drift", columns, count), ready & ~stuck
    ):
        yield Alert(
            change.window, kind, name, f"{name} {_movement(found, change.sums)}{over(change)}."
        )


def _movement(found: Histograms, sums: Array) -> str:
    evidence, base, rows = moved(found, sums[None]), found.reference, _present(found, sums).item()
    if found.levels is not None:
        level = int(np.abs(evidence.direction[0]).argmax())
        was, now = base[level] / base[:-2].sum(), sums[level] / rows
        return f"moved: {found.levels[level]!r} went from {percent(was)} to {percent(now)} of rows"
    was, now = base[-1] / base[:-2].sum(), sums[-1] / rows
    shift = f" ({(now - was) / found.spread:+z.2f} standard deviations)" if found.spread else ""
    like, step = max(abs(was), abs(now)), abs(now - was)
    return (
        f"moved by {percent(evidence.size[0] * MOVED)} of its distribution, and its mean from "
        f"{number(was, step, like)} to {number(now, step, like)}{shift}"
    )
