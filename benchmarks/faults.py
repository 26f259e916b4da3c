"""Are planted faults named, and healthy models left alone? Writes tables in docs/findings.md.

python -m benchmarks.faults [RUNS]
"""

import sys
from functools import partial

import numpy as np
from scipy.special import expit, ndtr

import scorewell as sw
from benchmarks.harness import markdown, publish

FAULTS = {
    "miscalibrated": "log odds 1.5 times too large",
    "inverted-scores": "the other class's probability",
    "suspiciously-perfect": "the label leaks into the score",
    "weak-slice": "in a tenth of the rows, the error rate is 41% where 21% is expected",
    "biased": "an offset of 0.2 standard deviations",
    "nonlinear": "a missing square term of 0.2",
    "heteroscedastic": "noise doubles across 95% of a feature's range",
    "outliers": "0.5% of the rows off by 8 standard deviations",
    "autocorrelated": "0.2 between neighbours in time",
}


def features(rng, rows):
    columns = {f"x{i}": rng.normal(size=rows) for i in range(4)}
    return columns | {
        "age": rng.integers(18, 90, rows),
        "zone": np.array(list("abc"))[rng.integers(0, 3, rows)],
    }


def classifier(rng, rows, fault=None, flipped=0.35):
    """Its rows are harder where x1 is large, and its probabilities say so."""
    data = features(rng, rows)
    odds = data["x0"] * np.where(data["x1"] > 1, 0.7, 2.5) - 0.8
    truth = rng.random(rows) < expit(odds)
    if fault == "weak-slice":
        truth ^= (data["zone"] == "c") & (data["age"] > 67) & (rng.random(rows) < flipped)
    changed = {
        "miscalibrated": 1.5 * odds,
        "inverted-scores": -odds,
        "suspiciously-perfect": odds + 30 * (truth - 0.5),
    }
    return {"y_true": truth, "y_score": expit(changed.get(fault, odds)), "features": data}


def regressor(rng, rows, fault=None):
    data = features(rng, rows)
    pred, noise = 10 + 2 * data["x0"] + data["x1"], rng.normal(size=rows)
    changed = {
        "biased": noise + 0.2,
        "nonlinear": noise + 0.2 * (data["x1"] ** 2 - 1),
        "heteroscedastic": noise * 2 ** (data["x2"] / 4),
        "outliers": noise + 8 * (np.arange(rows) % 200 == 0) * rng.choice([-1, 1], rows),
        "autocorrelated": noise + 0.21 * np.roll(noise, 1),
        "weak-slice": noise * np.where((data["zone"] == "c") & (data["age"] > 67), 1.7, 1),
    }
    return {
        "y_true": pred + changed.get(fault, noise),
        "y_pred": pred,
        "features": data,
        "time": np.arange(rows),
    }


def named(model, rows, fault, runs, seed=0):
    """The share of runs that name the fault; or, for a healthy model, any fault."""
    rng, wanted = np.random.default_rng([seed, rows]), {fault} if fault else set(FAULTS)
    results = (sw.evaluate(**model(rng, rows, fault)) for _ in range(runs))
    return np.mean([bool(wanted & {finding.code for finding in r.findings}) for r in results])


def goal_holds(goal, rows, runs, seed=0):
    """How often a threshold is found; how often it then holds; how often the curve's pick does."""
    rng, (metric, level) = np.random.default_rng(seed), goal.split(">=")

    def holds(threshold):
        tp, fp = 0.2 * ndtr(2 - threshold), 0.8 * ndtr(-threshold)
        return (tp / (tp + fp) if metric == "precision" else tp / 0.2) >= float(level)

    ours, naive = [], []
    for _ in range(runs):
        truth = rng.random(rows) < 0.2
        score = rng.normal(2 * truth)
        threshold = sw.evaluate(truth, y_score=score, threshold=goal).threshold
        ours += [] if threshold is None else [holds(threshold)]
        order = np.argsort(-score)
        found = truth[order].cumsum() / (
            np.arange(1, rows + 1) if metric == "precision" else truth.sum()
        )
        met = score[order][found >= float(level)]
        naive += [holds(met.min() if metric == "precision" else met.max())] if len(met) else []
    return len(ours) / runs, np.mean(ours), np.mean(naive)


def main(runs=400):
    runs, faults = int(runs), list(FAULTS.items())
    planted = [(classifier, *fault) for fault in faults[:4]] + [
        (regressor, *fault) for fault in faults[4:]
    ]
    planted.append((partial(classifier, flipped=0.2), "weak-slice", "a faint one: 33% against 21%"))
    planted.append((regressor, "weak-slice", "in a tenth of the rows, 1.7 times the noise"))
    rows = [
        [f"`{code}`", text, f"{named(model, 3000, code, runs // 2):.0%}"]
        for model, code, text in planted
    ]
    publish("findings.md", "planted", markdown(["finding", "planted in 3,000 rows", "named"], rows))
    rows = [
        [
            f"{size:,}",
            count,
            *(f"{named(model, size, None, count):.1%}" for model in (classifier, regressor)),
        ]
        for size, count in ((300, 2 * runs), (3000, runs), (3_000_000, runs // 20))
    ]
    publish("findings.md", "healthy", markdown(["rows", "runs", "classifier", "regressor"], rows))
    goals = (
        ("precision>=0.5", 1000),
        ("precision>=0.9", 3000),
        ("recall>=0.8", 300),
        ("recall>=0.95", 3000),
    )
    rows = [
        [f"`{g}`", f"{size:,}", *(f"{x:.0%}" for x in goal_holds(g, size, runs))]
        for g, size in goals
    ]
    header = ["goal", "rows", "within reach", "then holds on new data", "if picked on the curve"]
    publish("findings.md", "goals", markdown(header, rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
