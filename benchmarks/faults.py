"""Are planted faults named, and healthy models left alone? Writes tables in docs/findings.md
and docs/amounts.md.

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


FAMILIES = ("Poisson", "gamma", "Tweedie", "lognormal")
OF_AMOUNTS = {
    "too low": ("biased", "every prediction 40% too low"),
    "outliers": ("outliers", "ten of the true values that are not zero, 100 times too large"),
    "underpriced": ("weak-slice", "in a tenth of the rows, twice the predicted mean"),
    "overpriced": ("weak-slice", "in a tenth of the rows, a third of it"),
    "noisier": ("weak-slice", "in a tenth of the rows, the right mean but far more noise"),
}


def draw(family, rng, mean, exposure):
    """Amounts for each unit of exposure. Tweedie's have a power of 1.5, and 87% are zero."""
    if family == "Poisson":
        return rng.poisson(mean * exposure) / exposure
    if family == "gamma":
        return rng.gamma(2 * exposure, mean / (2 * exposure))
    if family == "Tweedie":
        return rng.gamma(rng.poisson(0.15 * mean**0.5 * exposure), mean**0.5 / 0.15) / exposure
    variance = np.log1p((np.e - 1) / exposure)
    return mean * rng.lognormal(-variance / 2, variance**0.5, len(mean))


def amounts(family, rng, rows, fault=None, weighted=False, described=True):
    """A model that predicts the true means, unless it has one of the faults `OF_AMOUNTS`."""
    data = features(rng, rows)
    pred = np.exp(0.6 * data["x0"] + 0.3 * data["x1"] - 0.2)
    exposure = rng.uniform(0.1, 1, rows) if weighted else np.ones(rows)
    inside = (data["zone"] == "c") & (data["age"] > 67)
    mean = pred * np.where(inside, {"underpriced": 2, "overpriced": 1 / 3}.get(fault, 1), 1)
    if fault == "noisier":
        mean = np.where(inside, mean * rng.gamma(0.25, 4, rows) + 1e-9, mean)
    truth = draw(family, rng, mean, exposure)
    if fault == "outliers":
        truth[rng.choice(np.flatnonzero(truth), 10, replace=False)] *= 100
    found = {"y_true": truth, "y_pred": 0.6 * pred if fault == "too low" else pred}
    if described:
        found |= {"features": data, "by": {"zone": data["zone"]}}
    return found | {"sample_weight": exposure if weighted else None, "task": "regression"}


def codes_of_amounts(family, rows, fault, runs, seed=0):
    """Each run's findings. The runs take turns with exposures, and if healthy with features."""
    rng = np.random.default_rng([seed, rows, FAMILIES.index(family)])
    for run in range(runs):
        described = fault is not None or run % 4 < 2
        result = sw.evaluate(**amounts(family, rng, rows, fault, run % 2 == 1, described))
        yield {(finding.code, finding.severity) for finding in result.findings}


def faults_in(findings):
    """Not unequal spread, which such amounts have, nor warnings that the rows show too little."""
    true = ("heteroscedastic", "too-few-rows", "no-better-than-baseline")
    return {code for code, severity in findings if code not in true or severity == "problem"}


def named_in_amounts(family, rows, fault, runs, seed=0):
    """The share of runs that name the fault; or, for a healthy model, any fault."""
    found = map(faults_in, codes_of_amounts(family, rows, fault, runs, seed))
    return np.mean([OF_AMOUNTS[fault][0] in codes if fault else bool(codes) for codes in found])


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


def faults_of_amounts(fault, runs):
    """A row of the table: how often it is named in each family."""
    rows = 3000 if fault in ("too low", "outliers") else 30_000
    shares = (f"{named_in_amounts(family, rows, fault, runs):.0%}" for family in FAMILIES)
    code, text = OF_AMOUNTS[fault]
    return [f"`{code}`", text, f"{rows:,}", *shares]


def healthy_amounts(rows, runs):
    """A row of the table: how often there is a fault, and how often a fault or a doubt."""
    cells = []
    for family in FAMILIES:
        found = list(codes_of_amounts(family, rows, None, runs))
        doubted = [any(code != "heteroscedastic" for code, _ in each) for each in found]
        cells.append(f"{np.mean([bool(faults_in(f)) for f in found]):.1%} ({np.mean(doubted):.0%})")
    return [f"{rows:,}", runs, *cells]


def of_amounts(runs):
    rows = [faults_of_amounts(fault, runs // 8) for fault in OF_AMOUNTS]
    publish("amounts.md", "planted", markdown(["finding", "planted", "rows", *FAMILIES], rows))
    sizes = ((300, runs), (3000, runs), (30_000, runs // 4), (1_000_000, runs // 40))
    rows = [healthy_amounts(*size) for size in sizes]
    publish("amounts.md", "healthy", markdown(["rows", "runs", *FAMILIES], rows))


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
    of_amounts(runs)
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
