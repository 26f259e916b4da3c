"""How well do the measures of risk models work? Writes into docs/methods.md and risk-models.md.

python -m benchmarks.risk_models coverage|winners|bands|recalibration [RUNS]
python -m benchmarks.risk_models dcurves

The last needs the package dcurves, which is not among the extras as it holds pandas back.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from scipy.special import expit, logit

import scorewell as sw
from benchmarks.coverage import CLUSTER, Design
from benchmarks.harness import DOCS, markdown, publish
from scorewell.columns.labels import encode
from scorewell.columns.rows import Observations
from scorewell.columns.survey import Census
from scorewell.inference.intervals import estimates
from scorewell.inference.paired import difference
from scorewell.metrics.registry import named
from scorewell.summaries import units
from scorewell.summaries.batch import Batch
from scorewell.summaries.sampling import sampling_of
from tests.problems import rows_of

NAMES = (
    *("gini", "ks", "net_benefit", "calibration_intercept", "calibration_slope"),
    *("calibration_error", "precision@2%", "precision@20%", "recall@2%", "recall@20%", "lift@20%"),
)
SAMPLINGS = ("plain", "weights", "clusters")


@dataclass(frozen=True)
class Risks(Design):
    """`shape` changes the scores: to a few tied grades, to noise, or to noise in the middle."""

    shape: str = "smooth"

    def draw(self, rng, runs):
        rows = super().draw(rng, runs)
        score = rows.score
        if self.shape == "grades":
            score = expit(logit(score).round())
        elif self.shape == "noise":
            score = rng.permutation(score)
        elif self.shape == "flat top":
            middle = np.flatnonzero(abs(score - 0.5) < 0.3)
            score[middle] = rng.permutation(score[middle])
        task = replace(rows.task, threshold=self.prevalence)
        return replace(rows, task=task, score=score, pred=(score >= self.prevalence).view(np.int8))


def designs():
    for positives, prevalence, (auc, spread) in product(
        (10, 30, 100, 500), (0.1, 0.5), ((0.6, 1), (0.8, 2), (0.95, 1))
    ):
        yield Risks("binary", round(positives / prevalence), auc, prevalence, spread)
    for positives, (auc, spread) in product((10, 30), ((0.8, 2), (0.95, 1))):
        yield Risks("binary", 100 * positives, auc, 0.01, spread)
    for rows, shape in product((100, 2000), ("grades", "noise", "flat top")):
        yield Risks("binary", rows, 0.8, 0.5, shape=shape)
    for sampling, rows, (auc, spread) in product(SAMPLINGS[1:], (300, 2000), ((0.7, 1), (0.9, 2))):
        yield Risks("binary", rows, auc, 0.1 if auc > 0.8 else 0.5, spread, sampling)


@cache
def population(design):
    summaries = Batch.for_values(design.draw(np.random.default_rng(1), 1))
    truths = {name: named(name).values(summaries).item() for name in NAMES}
    if design.shape == "smooth" and design.spread == 1:  # A sample's would be biased upwards.
        truths["calibration_error"] = 0.0
    return truths | ({"ks": 0.0} if design.shape == "noise" else {})


def covered(design, runs, seed=0, huge=2_000_000):
    """Each metric's coverage, over the runs that have an interval."""
    truths = population(replace(design, rows=huge, sampling="plain"))
    rng, hits = np.random.default_rng([seed, design.rows]), defaultdict(list)
    batch = max(1, min(units.MOST_SUMS // (4 * design.rows), runs))
    for _ in range(-(-runs // batch)):
        rows = design.draw(rng, batch)
        groups, within = np.divmod(np.arange(len(rows)), design.rows)
        clusters = encode(within // CLUSTER, "") if design.sampling == "clusters" else None
        sampling = sampling_of(Census.of(len(rows), rows.weight, clusters, ()))
        plan = units.Units.plan(sampling.members(np.full(batch, design.rows)), 2, seed=0)
        summaries = Batch.arranged(Observations(rows, clusters), sampling, plan, groups)
        for name in NAMES:
            found = [e for e in estimates(named(name), summaries, 0.95) if e.low is not None]
            hits[name] += [e.low - 1e-12 <= truths[name] <= e.high + 1e-12 for e in found]
    return {name: np.mean(found) for name, found in hits.items()}


def coverage(runs=1000):
    publish_coverage([(design, covered(design, int(runs))) for design in designs()])


def publish_coverage(results):
    """Rows of the coverage table. Those of other metrics stay as they are."""
    lowest, highest = defaultdict(dict), defaultdict(float)
    for design, found in results:
        large = design.rows * design.prevalence >= 500 and design.strength < 0.9
        for name, share in found.items():
            row = name.replace("20%", "K").replace("2%", "K")
            lowest[row][design.sampling] = min(lowest[row].get(design.sampling, 1), share)
            highest[row] = max(highest[row], share * large)
    rows = [[f"`{n}`", *(f"{c:.1%}" for c in (*lowest[n].values(), highest[n]))] for n in lowest]
    table = (DOCS / "methods.md").read_text().split("<!-- coverage -->\n")[1].split("\n<!--")[0]
    others = [line for line in table.splitlines() if line.split()[1].strip("`") not in lowest]
    publish("methods.md", "coverage", "\n".join(others + markdown([], rows).splitlines()[2:]))


def winners(runs=300):
    """Two models see the same signal through their own noise, and overstate it."""
    names = ("gini", "ks", "net_benefit", "lift@10%", "calibration_slope", "calibration_error")
    rng, table = np.random.default_rng(0), []
    for rows, noises in product((300, 3000), ((0.7, 0.7), (0.7, 1.2))):
        won = np.zeros(len(names))
        for _ in range(int(runs)):
            odds = rng.normal(-1.5, 1.5, rows)
            truth, models = (rng.random(rows) < expit(odds)).view(np.int8), []
            for noise in noises:
                score = expit(rng.normal(odds, noise))
                model = rows_of("binary", truth, score=score)
                models.append(Batch.of(Observations(model.task.with_threshold(model, 0.2))))
            won += [difference(named(name), *models, 0.95).p_deciding < 0.05 for name in names]
        kind = "equal" if noises[0] == noises[1] else "unequal"
        table.append([kind, f"{rows:,}", *(f"{share:.1%}" for share in won / int(runs))])
    header = ["models", "rows", *(f"`{name}`" for name in names)]
    publish("risk-models.md", "winners", markdown(header, sorted(table, key=lambda row: row[0])))


def bands(runs=200):
    """A calibrated model's bands should hold their stated probabilities."""
    rng, shares = np.random.default_rng(0), []
    for sampling in SAMPLINGS:
        design, hits = Design("binary", 1000, 0.8, 0.1, sampling=sampling), []
        clusters = np.arange(design.rows) // CLUSTER if sampling == "clusters" else None
        for _ in range(int(runs)):
            rows = design.draw(rng, 1)
            given = {"sample_weight": rows.weight, "cluster": clusters, "metrics": "brier"}
            table = sw.evaluate(rows.truth, y_score=rows.score, **given).calibration.table
            hits += map(
                lambda low, stated, high: low <= stated <= high, table.low, table.stated, table.high
            )
        shares.append(np.mean(hits))
    text = "{:.1%} on independent rows, {:.1%} with weights and {:.1%} with clusters."
    publish("risk-models.md", "bands", text.format(*shares))


FAULTS = {
    "none": lambda odds: odds,
    "odds 1.5 times too high": lambda odds: odds + np.log(1.5),
    "log odds twice too large": lambda odds: 2 * odds,
    "bent": lambda odds: odds + 1.5 * np.tanh(2 * (odds + 1)),
}


def recalibration(runs=100):
    """The log loss on new rows, over that of the true probabilities."""
    rng, table = np.random.default_rng(0), []
    later = np.quantile(rng.normal(-1, 1.5, 200_000), (np.arange(2000) + 0.5) / 2000)

    def loss(score):
        return -np.mean(expit(later) * np.log(score) + expit(-later) * np.log1p(-score))

    for fault, bend in FAULTS.items():
        scores, ratios = expit(bend(later)), []
        for rows in (50, 200, 1000, 10_000):
            losses = []
            for _ in range(int(runs)):
                odds = rng.normal(-1, 1.5, rows)
                truth = rng.random(rows) < expit(odds)
                result = sw.evaluate(truth, y_score=expit(bend(odds)), metrics="brier")
                losses.append(loss(result.recalibrate(scores)))
            ratios.append(np.mean(losses))
        best = loss(expit(later))
        table.append([fault, *(f"{each / best - 1:+.1%}" for each in (loss(scores), *ratios))])
    header = ["fault", "as given", "corrected on 50 rows", "200", "1,000", "10,000"]
    publish("risk-models.md", "recalibration", markdown(header, table))


def dcurves():
    """On the cancer study that comes with dcurves."""
    import dcurves as peer
    import pandas as pd

    data = pd.read_csv(f"{peer.__path__[0]}/data/df_binary.csv")
    ours = sw.evaluate(data["cancer"], y_score=data["cancerpredmarker"]).decision
    theirs = peer.dca(data, "cancer", ["cancerpredmarker"], thresholds=ours.threshold)
    for model, values in (("cancerpredmarker", ours.net_benefit), ("all", ours.treat_all)):
        gap = np.abs(theirs[theirs["model"] == model]["net_benefit"] - values).max()
        print(f"{model}: the largest of {len(values)} differences is {gap:.1e}")


if __name__ == "__main__":
    parts = (coverage, winners, bands, recalibration, dcurves)
    {part.__name__: part for part in parts}[sys.argv[1]](*sys.argv[2:])
