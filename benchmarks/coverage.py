"""How often do the 95% intervals hold the truth? Writes the tables in docs/methods.md.

python -m benchmarks.coverage [RUNS]
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy.special import expit, ndtr, ndtri, softmax
from scipy.stats import binom

from benchmarks import faults
from benchmarks.harness import markdown, publish
from scorewell.columns.labels import encode
from scorewell.columns.rows import Observations
from scorewell.columns.survey import Census
from scorewell.inference.intervals import estimates
from scorewell.inference.jackknife import influence_on
from scorewell.inference.proportions import proportion
from scorewell.metrics import roc_auc_score
from scorewell.metrics.catalogue import ROC_AUC
from scorewell.metrics.deviances import OF_SKEWED_AMOUNTS
from scorewell.summaries import units
from scorewell.summaries.batch import Batch
from scorewell.summaries.counts import count_pairs
from scorewell.summaries.sampling import sampling_of
from scorewell.tasks.choosing_metrics import usual_metrics
from tests.problems import rows_of

SQUARED = ("mse", "rmse", "r2", "adjusted_r2", *(metric.name for metric in OF_SKEWED_AMOUNTS))
"""Far from zero, as the grid's targets are, a deviance is a squared error too."""
CLUSTER = 10
"""Rows in a cluster. They share 30% of the variance of their noise, and some of their class."""


@dataclass(frozen=True)
class Design:
    """`strength` is the AUC, a class's lead over the others, or the kind of noise."""

    task: str
    rows: int
    strength: object
    prevalence: float = 0.0
    spread: float = 1.0
    sampling: str = "plain"

    def draw(self, rng, runs):
        count, clustered = runs * self.rows, self.sampling == "clusters"

        def normal(*shape):
            own = rng.standard_normal((count, *shape))
            if not clustered:
                return own
            shared = rng.standard_normal((count // CLUSTER, *shape)).repeat(CLUSTER, 0)
            return 0.7**0.5 * own + 0.3**0.5 * shared

        weight = rng.lognormal(0, 0.6, count) if self.sampling == "weights" else None
        if self.strength in faults.FAMILIES:
            mean = np.exp(0.67 * rng.standard_normal(count) - 0.2)
            return rows_of(self.task, faults.draw(self.strength, rng, mean, 1.0), mean)
        if self.task == "regression":
            signal, noise = 20 + 2 * rng.standard_normal(count), NOISES[self.strength](normal())
            return rows_of(self.task, signal + noise, signal + 0.1, weight=weight)
        if self.task == "multiclass":
            shares = np.array([self.prevalence, *[(1 - self.prevalence) / 3] * 3])
            truth = shares.cumsum()[:-1].searchsorted(ndtr(normal())).astype(np.int8)
            evidence = self.strength * (normal(4) + self.strength * np.eye(4)[truth])
            score = softmax(evidence + np.log(shares), axis=1)
            pred = score.argmax(1).astype(np.int8)
            return rows_of(self.task, truth, pred, score, weight)
        truth = (normal() < ndtri(self.prevalence)).view(np.int8)
        gap = ndtri(self.strength) * (1 + self.spread**2) ** 0.5
        evidence = np.where(truth, self.spread, 1) * normal() + gap * (truth - 0.5)
        score = expit(
            2 * gap / (1 + self.spread**2) * evidence
            + np.log(self.prevalence / (1 - self.prevalence))
        )
        pred = (evidence > 0).view(np.int8)
        return rows_of(self.task, truth, pred, score, weight)

    def metrics(self, rows):
        found = usual_metrics(rows.task)
        if self.strength in faults.FAMILIES:
            return OF_SKEWED_AMOUNTS
        if self.task == "regression":
            found += OF_SKEWED_AMOUNTS
        return [m for m in found if m.name != "max_error" and not m.name.endswith("_micro")]


NOISES = {
    "normal": lambda z: z,
    "Laplace": lambda z: -np.sign(z) * np.log(2 * ndtr(-np.abs(z))) / 2**0.5,
    "skewed": lambda z: -np.log(ndtr(-z)) - 1,
    "very skewed": lambda z: (np.exp(z) - np.exp(0.5)) / 2.16,
}


@cache
def population(task, strength, prevalence, spread, rows):
    """Each metric's true value, and the smallest confusion cell's share, from a huge sample."""
    design = Design(task, rows, strength, prevalence, spread)
    sample = design.draw(np.random.default_rng(1), 1)
    summaries = Batch.for_values(sample)
    classes = len(sample.task.classes)
    smallest = count_pairs(sample.truth, sample.pred, None, classes).min() / rows if classes else 1
    return {m.name: m.values(summaries).item() for m in design.metrics(sample)}, smallest


def simulate(design, runs, seed=0, huge=None):
    """Each metric's coverage over the runs that have an interval, and whether cells are large."""
    huge = huge or (20_000_000 if design.task == "binary" else 4_000_000)
    truths, smallest = population(
        design.task, design.strength, design.prevalence, design.spread, huge
    )
    rng, hits = np.random.default_rng([seed, design.rows]), defaultdict(list)
    # Runs are groups, few enough at a time that each has the units that it would have alone.
    width = design.rows if design.rows <= units.EXACT_UNITS else units.BUCKETS
    batch = max(1, min(units.MOST_SUMS // (4 * width), 4_000_000 // design.rows, runs))
    for _ in range(-(-runs // batch)):
        rows = design.draw(rng, batch)
        groups, within = np.divmod(np.arange(len(rows)), design.rows)
        clusters = encode(within // CLUSTER, "") if design.sampling == "clusters" else None
        sampling = sampling_of(Census.of(len(rows), rows.weight, clusters, ()))
        members = sampling.members(np.full(batch, design.rows))
        plan = units.Units.plan(members, len(rows.task.classes), seed=0)
        summaries = Batch.arranged(Observations(rows, clusters), sampling, plan, groups)
        for metric in design.metrics(rows):
            found = [e for e in estimates(metric, summaries, 0.95) if e.low is not None]
            hits[metric.name] += [e.low <= truths[metric.name] <= e.high for e in found]
    covered = {name: np.mean(found) for name, found in hits.items() if found}
    return covered, smallest * design.rows >= 20


def designs():
    for positives, prevalence, auc, spread in product(
        (10, 30, 100, 1000), (0.01, 0.1, 0.5), (0.6, 0.9, 0.97), (1, 2)
    ):
        yield Design("binary", round(positives / prevalence), auc, prevalence, spread)
    for prevalence, auc in ((0.1, 0.97), (0.5, 0.6)):
        yield Design("binary", round(10_000 / prevalence), auc, prevalence)
    for sampling in ("weights", "clusters"):
        for positives, prevalence, auc in product((30, 100, 1000), (0.1, 0.5), (0.7, 0.95)):
            yield Design("binary", round(positives / prevalence), auc, prevalence, 1, sampling)
    for sampling in ("plain", "weights", "clusters"):
        for rows, prevalence, lead in product((200, 3000), (0.05, 0.25), (1, 2.5)):
            yield Design("multiclass", rows, lead, prevalence, 1, sampling)
        for rows, noise in product((50, 200, 2000), NOISES):
            yield Design("regression", rows, noise, sampling=sampling)


def grid_table(runs):
    """For each metric: its worst cell under each kind of sampling, and its highest large cell."""
    lowest, highest, skewed = defaultdict(dict), defaultdict(float), []
    for design in designs():
        count = min(runs, max(500, 5_000_000 // design.rows))
        found, large = simulate(design, count)
        noise = 2.5 * (0.95 * 0.05 / count) ** 0.5
        if "skewed" in str(design.strength) and design.sampling == "plain":
            cells = (found[name] for name in ("mse", "r2", "mae", "bias", "median_absolute_error"))
            skewed.append([design.strength, f"{design.rows:,}", *(f"{c:.1%}" for c in cells)])
        for name, share in found.items():
            squared = name in SQUARED
            if design.strength == "very skewed" or (squared and design.strength == "skewed"):
                continue
            if share < 0.93 - noise or (large and share > 0.975 + noise):
                print(f"{name} covers {share:.1%} of {count} runs in {design}", flush=True)
            lowest[name][design.sampling] = min(lowest[name].get(design.sampling, 1), share)
            highest[name] = max(highest[name], share * large)
    rows = [[f"`{n}`", *(f"{c:.1%}" for c in (*lowest[n].values(), highest[n]))] for n in lowest]
    header = ["metric", "lowest", "with weights", "with clusters", "highest, in large cells"]
    skew_header = ["errors", "rows", "MSE", "R²", "MAE", "bias", "median"]
    return markdown(header, rows), markdown(skew_header, sorted(skewed, key=lambda row: row[0]))


def amounts_table(runs):
    """The metrics for skewed amounts, on the true means of such amounts."""
    names, rows = [metric.name for metric in OF_SKEWED_AMOUNTS], []
    for family, size in product(faults.FAMILIES, (300, 3000)):
        found, _ = simulate(Design("regression", size, family), runs)
        cells = (f"{found[name]:.1%}" if name in found else "undefined" for name in names)
        rows.append([family, f"{size:,}", *cells])
    return markdown(["amounts", "rows", *(f"`{name}`" for name in names)], rows)


def proportion_table():
    """Exact coverage at every true value from 1% to 99%."""
    rows, truths = [], np.linspace(0.01, 0.99, 981)[:, None]
    for count in (10, 30, 100, 1000, 10_000):
        successes = np.arange(count + 1.0)
        low, high, _ = proportion(successes, np.full(count + 1, count), 0.95)
        cover = (binom.pmf(successes, count, truths) * ((low <= truths) & (truths <= high))).sum(1)
        nearby = np.convolve(cover, np.full(101, 1 / 101), "valid")
        rows.append(
            [f"{count:,}", f"{cover.min():.1%}", f"{nearby.min():.1%} to {nearby.max():.1%}"]
        )
    return markdown(["rows", "lowest", "averaged within 0.05"], rows)


def rivals_table(runs):
    """The AUC interval beside the usual two."""
    rows, rng = [], np.random.default_rng(0)
    for positives, auc, spread in (
        (10, 0.9, 1),
        (10, 0.97, 1),
        (10, 0.9, 2),
        (30, 0.97, 1),
        (100, 0.9, 1),
    ):
        design, ends = Design("binary", 500, auc, positives / 500, spread), []
        for _ in range(runs):
            sample = design.draw(rng, 1)
            if sample.truth.sum() < 2:
                continue
            summaries = Batch.of(Observations(sample))
            ours = estimates(ROC_AUC, summaries, 0.95)[0]
            half = 1.96 * np.linalg.norm(influence_on(ROC_AUC, summaries).by_unit)
            draws = (d for d in rng.integers(0, 500, (400, 500)) if sample.truth[d].any())
            areas = [roc_auc_score(sample.truth[d], sample.score[d]) for d in draws]
            wald = ours.value - half, min(1, ours.value + half)
            ends.append([(ours.low, ours.high), wald, np.quantile(areas, [0.025, 0.975])])
        low, high = np.transpose(ends)
        cover, width = ((low <= auc) & (auc <= high)).mean(1), (high - low).mean(1)
        rows.append([positives, auc, spread, *map("{:.1%} ({:.2f})".format, cover, width)])
    header = [
        "positives in 500",
        "AUC",
        "their spread",
        "scorewell",
        "DeLong-Wald",
        "percentile bootstrap",
    ]
    return markdown(header, rows)


def main(runs=2000):
    for name, table in zip(("coverage", "skew"), grid_table(int(runs)), strict=True):
        publish("methods.md", name, table)
    publish("amounts.md", "coverage", amounts_table(int(runs)))
    from benchmarks import risk_models  # It draws on this module, and adds rows to the table.

    risk_models.coverage(runs)
    publish("methods.md", "proportions", proportion_table())
    publish("methods.md", "rivals", rivals_table(int(runs) // 2))


if __name__ == "__main__":
    main(*sys.argv[1:])
