"""Do intervals and tests hold with many small classes? Writes the tables in docs/classes.md.

python -m benchmarks.classes [RUNS]

The constants of `scorewell.inference.small_classes` were not chosen on these populations or seeds.
To change a constant, tune it elsewhere, so that these tables stay a test.
"""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.harness import markdown, publish
from scorewell.columns.labels import encode
from scorewell.columns.rows import Observations, Rows
from scorewell.inference.intervals import estimates
from scorewell.inference.methods import Jackknife
from scorewell.inference.paired import difference
from scorewell.metrics.registry import METRICS
from scorewell.summaries.batch import Batch
from scorewell.tasks.multiclass import Multiclass

SEED = 90210
CLUSTER = 4
"""Rows in a cluster. They share half of the variance of their difficulty, and often their class."""
AVERAGES = ("f1_macro", "precision_macro", "recall_macro", "f1_weighted", "precision_weighted")
OF_LABELS = (*AVERAGES, "mcc", "kappa")
OF_SCORES = ("roc_auc", "average_precision")
MISTAKES = ("anywhere", "popular", "neighbour")
SKILLS = (0.35, 0.8, 0.96)


@dataclass(frozen=True)
class Population:
    """`skill` is a typical class's recall. Classes differ, and rare ones are harder."""

    classes: int
    rows_per_class: int
    sizes: str
    skill: float = 0.8
    mistakes: str = "anywhere"
    sampling: str = "plain"

    @cached_property
    def shares(self):
        ranks = np.arange(1, self.classes + 1)
        sizes = {
            "even": np.ones(self.classes),
            "lognormal": np.exp(-ndtri((ranks - 0.5) / self.classes)),
            "Zipf 1.1": (ranks + 2.0) ** -1.1,
            "Zipf 1.5": (ranks + 2.0) ** -1.5,
        }[self.sizes]
        return sizes / sizes.sum()

    @cached_property
    def ease(self):
        """Of each class, in log odds."""
        rarity = np.log(self.shares) - np.log(self.shares).mean()
        return 0.3 * rarity + np.random.default_rng(SEED).normal(0, 0.6, self.classes)

    @cached_property
    def knows(self):
        """The chance that the model knows a row's class. Otherwise it guesses."""
        return expit(logit(self.skill) + self.ease)

    @cached_property
    def guesses(self):
        """The chance of each class in a guess, unless that is a neighbour."""
        return self.shares if self.mistakes == "popular" else np.ones(self.classes) / self.classes

    @cached_property
    def true_values(self):
        """Exact, over all classes."""
        shares, hits = self.shares, self.shares * self.knows
        guessed = shares - hits
        if self.mistakes == "neighbour":
            predicted = hits + (np.roll(guessed, 1) + np.roll(guessed, -1)) / 2
        else:
            predicted = hits + guessed.sum() * self.guesses
            hits = hits + guessed * self.guesses
        precision, f1 = hits / predicted, 2 * hits / (shares + predicted)
        chance = shares @ predicted
        spreads = (1 - shares @ shares) * (1 - predicted @ predicted)
        return {
            "f1_macro": f1.mean(),
            "precision_macro": precision.mean(),
            "recall_macro": (hits / shares).mean(),
            "f1_weighted": f1 @ shares,
            "precision_weighted": precision @ shares,
            "mcc": (hits.sum() - chance) / spreads**0.5,
            "kappa": (hits.sum() - chance) / (1 - chance),
        }

    def draw(self, rng):
        """Each row's class, and its difficulty from 0 to 1."""
        rows = self.classes * self.rows_per_class
        truth = rng.choice(self.classes, rows, p=self.shares).astype(np.int32)
        difficulty = rng.normal(size=rows)
        if self.sampling == "clusters":
            first = np.arange(rows) // CLUSTER * CLUSTER
            truth = np.where(rng.random(rows) < 0.4, truth[first], truth)
            difficulty = (difficulty[first] + rng.normal(size=rows)) / 2**0.5
        return truth, ndtr(difficulty)

    def summaries(self, rng, truth, difficulty):
        rows = len(truth)
        if self.mistakes == "neighbour":
            guess = (truth + rng.choice([-1, 1], rows)) % self.classes
        else:
            guess = rng.choice(self.classes, rows, p=self.guesses)
        pred = np.where(difficulty < self.knows[truth], truth, guess).astype(np.int32)
        weight = rng.gamma(3, size=rows) if self.sampling == "weights" else None
        clusters = encode(np.arange(rows) // CLUSTER, "") if self.sampling == "clusters" else None
        task = Multiclass(classes=tuple(range(self.classes)))
        return Batch.of(Observations(Rows(task, truth, pred, None, weight), clusters))


def intervals(metrics, draw, true_values, runs):
    """By metric, and for the first under the plain jackknife: each run's (covers, width)."""
    wanted = {name: METRICS[name] for name in metrics}
    wanted["plain"] = replace(METRICS[metrics[0]], method=Jackknife())
    found = {name: [] for name in wanted}
    for _ in range(runs):
        summaries = draw()
        for name, metric in wanted.items():
            (estimate,) = estimates(metric, summaries, 0.95)
            if estimate.low is not None:
                covers = estimate.low <= true_values[metric.name] <= estimate.high
                found[name].append((covers, estimate.high - estimate.low))
    return {name: np.reshape(each, (-1, 2)) for name, each in found.items()}


def label_intervals(population, runs, seed):
    rng = np.random.default_rng([SEED, seed])

    def draw():
        return population.summaries(rng, *population.draw(rng))

    return intervals(OF_LABELS, draw, population.true_values, runs)


def cell(found):
    return "{:.0%} ({:.3f})".format(*found.mean(0)) if len(found) else "none"


def populations():
    """Every number of classes meets every kind of sizes, while skill and mistakes take turns."""
    sizes = ("even", "lognormal", "Zipf 1.1")
    for (row, classes), (column, kind) in product(
        enumerate((20, 100, 300, 1000, 5000)), enumerate(sizes)
    ):
        skill, mistakes = SKILLS[(row + column) % 3], MISTAKES[(row + 2 * column) % 3]
        yield Population(classes, 5, kind, skill, mistakes)
        if classes in (100, 1000):
            skill, mistakes = SKILLS[(row + column + 1) % 3], MISTAKES[(row + column) % 3]
            yield Population(classes, 30, kind, skill, mistakes)
    yield Population(200, 5, "Zipf 1.1", 0.96, "anywhere")
    yield Population(200, 5, "Zipf 1.1", 0.35, "popular")
    yield Population(200, 30, "Zipf 1.5")
    yield Population(200, 5, "Zipf 1.5")
    yield Population(2000, 5, "Zipf 1.5")
    yield Population(200, 10, "lognormal", sampling="weights")
    yield Population(200, 10, "lognormal", sampling="clusters")


def label_table(runs):
    rows = []
    for seed, each in enumerate(populations()):
        found = label_intervals(each, runs, seed)
        sizes = each.sizes if each.sampling == "plain" else f"{each.sizes}, {each.sampling}"
        design = [f"{each.classes:,} x {each.rows_per_class}", sizes, each.skill, each.mistakes]
        given = f"{len(found['f1_macro']) / runs:.0%}"
        cells = [cell(found[name]) for name in AVERAGES]
        shares = [f"{found[name][:, 0].mean():.0%}" for name in ("mcc", "kappa")]
        rows.append([*design, given, *cells, *shares, cell(found["plain"])])
        print(*rows[-1], sep="  ", flush=True)
    header = ["classes x rows", "sizes", "skill", "mistakes", "given"]
    return markdown([*header, *(f"`{name}`" for name in OF_LABELS), "plain `f1_macro`"], rows)


def true_areas(shares, leads):
    """For scores with logistic noise, where a row's own class has a lead."""
    thresholds = np.linspace(-25, 40, 6501)
    recall, false_alarms = expit(leads[:, None] - thresholds), expit(-thresholds)
    found = -np.gradient(recall, axis=1)
    precision = recall / (recall + (1 / shares[:, None] - 1) * false_alarms)
    return {
        "roc_auc": (found * (1 - false_alarms)).sum(1).mean(),
        "average_precision": (found * precision).sum(1).mean(),
    }


def score_intervals(population, lead, runs, seed):
    rng, leads = np.random.default_rng([SEED, 1, seed]), lead + population.ease
    task = Multiclass(classes=tuple(range(population.classes)), has_scores=True)

    def draw():
        truth, _ = population.draw(rng)
        score = rng.logistic(size=(len(truth), population.classes))
        score[np.arange(len(truth)), truth] += leads[truth]
        return Batch.of(Observations(Rows(task, truth, truth, score)))

    return intervals(OF_SCORES[::-1], draw, true_areas(population.shares, leads), runs)


def score_table(runs):
    designs = (
        (Population(20, 5, "even"), 3),
        (Population(20, 30, "Zipf 1.1"), 6),
        (Population(100, 5, "even"), 8),
        (Population(100, 5, "Zipf 1.1"), 5),
        (Population(100, 30, "lognormal"), 3),
        (Population(300, 5, "lognormal"), 7),
    )
    rows = []
    for seed, (each, lead) in enumerate(designs):
        found = score_intervals(each, lead, runs, seed)
        cells = [cell(found[name]) for name in (*OF_SCORES, "plain")]
        rows.append([f"{each.classes} x {each.rows_per_class}", each.sizes, lead, *cells])
        print(*rows[-1], sep="  ", flush=True)
    header = ["classes x rows", "sizes", "lead", "`roc_auc`", "`average_precision`"]
    return markdown([*header, "plain `average_precision`"], rows)


def winners(population, name, gap, runs, seed):
    """How often each method finds a difference from a rival that is better by `gap`.

    The rival's mistakes go to popular classes, so its value has another bias.
    """

    def rival_with(skill):
        return replace(population, skill=skill, mistakes="popular")

    goal = population.true_values[name] + gap
    rival = rival_with(brentq(lambda skill: rival_with(skill).true_values[name] - goal, 0.01, 0.99))
    metrics = METRICS[name], replace(METRICS[name], method=Jackknife())
    rng, named = np.random.default_rng([SEED, 2, seed]), np.zeros(2)
    for _ in range(runs):
        truth, difficulty = population.draw(rng)
        redrawn = np.where(rng.random(len(truth)) < 0.3, rng.random(len(truth)), difficulty)
        pair = population.summaries(rng, truth, difficulty), rival.summaries(rng, truth, redrawn)
        p_values = [difference(metric, *pair, 0.95).p_value for metric in metrics]
        named += [p is not None and p < 0.05 for p in p_values]
    return named / runs


def winner_table(runs):
    designs = (
        Population(20, 5, "lognormal", 0.7),
        Population(100, 5, "Zipf 1.1", 0.7),
        Population(100, 30, "lognormal", 0.7, "neighbour"),
        Population(1000, 5, "even", 0.7, "neighbour"),
        Population(1000, 10, "Zipf 1.1", 0.7),
    )
    rows = []
    for seed, each in enumerate(designs):
        shares = [winners(each, name, 0, runs, seed) for name in AVERAGES]
        shares.append(winners(each, "f1_macro", 0.05, runs, seed))
        cells = ["{:.1%} ({:.0%})".format(*share) for share in shares]
        rows.append([f"{each.classes:,} x {each.rows_per_class}", each.sizes, *cells])
        print(*rows[-1], sep="  ", flush=True)
    names = (f"`{name}`" for name in AVERAGES)
    return markdown(["classes x rows", "sizes", *names, "a true gap of 0.05 in `f1_macro`"], rows)


def main(runs=200):
    for name, table in (("labels", label_table), ("winners", winner_table), ("areas", score_table)):
        publish("classes.md", name, table(int(runs)))


if __name__ == "__main__":
    main(*sys.argv[1:])
