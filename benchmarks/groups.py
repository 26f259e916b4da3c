"""Gaps between groups: python -m benchmarks.groups [PART] [RUNS]

The parts are planted, classes, amounts, gate and coverage. Each writes a table in docs/groups.md.
"""

import sys
from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, ndtri, softmax

import scorewell as sw
from benchmarks.harness import markdown, publish

ROWS = 10_000
TRUE_FINDINGS = {"autocorrelated", "heteroscedastic"}
ZIPF = 1 / np.arange(1, 51) ** 1.5
LAYOUTS = {
    "2 equal": np.ones(2),
    "2, one of 2%": np.array([49, 1]),
    "50 equal": np.ones(50),
    "50, from 43% to 0.1%": ZIPF,
}
WITH_A_FIFTH = {"2 groups": [1, 4], "5 groups": [1] * 5, "50 groups": [49 / 4] + [1] * 49}


def draw_groups(rng, sizes, rows=ROWS):
    return rng.choice(len(sizes), rows, p=np.divide(sizes, np.sum(sizes)))


def levels(rng, group, spread):
    """A value for each row that its group shares."""
    return rng.uniform(-spread, spread, group.max() + 1)[group]


def risks(rng, group, spread=0.0, slope=1.5, intercept=-1.0, shift=0.0):
    odds = intercept + levels(rng, group, spread) + slope * rng.normal(size=len(group))
    return {"y_true": rng.random(len(group)) < expit(odds + shift), "y_score": expit(odds)}


def rare_risks(rng, group):
    return risks(rng, group, spread=1, slope=1, intercept=-3.8) | {"threshold": 0.05}


def thresholded(rng, group):
    given = risks(rng, group, spread=1)
    return {"y_true": given["y_true"], "y_pred": given["y_score"] > 0.5}


def labels(rng, group, spread=0.0, false_alarms=0.1):
    truth = rng.random(len(group)) < expit(-0.85 + levels(rng, group, spread))
    return {"y_true": truth, "y_pred": rng.random(len(group)) < np.where(truth, 0.75, false_alarms)}


def classes(rng, group):
    priors = rng.uniform(-1, 1, (group.max() + 1, 4))[group]
    chances = softmax(priors + 1.5 * rng.normal(size=priors.shape), 1)
    truth = (rng.random((len(group), 1)) > chances.cumsum(1)[:, :-1]).sum(1)
    return {"y_true": truth, "y_score": chances}


def clustered(rng, group):
    """Each of 500 patients is in one group, and 40% of the visits repeat the first."""
    visits = np.repeat(np.arange(500), len(group) // 500)
    given = risks(rng, group[visits], spread=1)
    source = np.where(rng.random(len(group)) < 0.4, visits * 20, np.arange(len(group)))
    repeated = {name: values[source] for name, values in given.items()}
    return repeated | {"cluster": visits, "by": {"group": group[visits]}}


def weighted(rng, group):
    return risks(rng, group, spread=1) | {"sample_weight": rng.lognormal(0, 1, len(group))}


def amounts(noise, level, rng, group):
    mean = np.exp(level + levels(rng, group, 0.7) + 0.5 * rng.normal(size=len(group)))
    return {"y_true": noise(rng, mean), "y_pred": mean, "task": "regression"}


def normal(rng, group, spread=1.0):
    mean = levels(rng, group, 1) + 2 * rng.normal(size=len(group))
    return {"y_true": mean + spread * rng.normal(size=len(group)), "y_pred": mean}


def drift(rng, periods, correlation):
    noise = rng.normal(size=periods + 100)
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)[100:]


def in_time(rng, group):
    given, day = normal(rng, group), np.arange(len(group)) // 50
    given["y_true"] += 0.5 * drift(rng, day.max() + 1, 0.8)[day]
    return given | {"time": day}


HEALTHY = {
    "classes": {
        "calibrated risks": partial(risks, spread=1),
        "the same, 4% positive": rare_risks,
        "the same, weighted": weighted,
        "the same, in clusters": clustered,
        "labels from calibrated risks": thresholded,
        "labels with equal error rates": partial(labels, spread=1),
        "four classes": classes,
    },
    "amounts": {
        "normal": normal,
        "normal, drifting in time": in_time,
        "Poisson": partial(amounts, lambda rng, mean: rng.poisson(mean), 0),
        "gamma": partial(amounts, lambda rng, mean: rng.gamma(2, mean / 2), 5),
        "Tweedie, 90% zeros": partial(
            amounts, lambda rng, mean: rng.gamma(rng.poisson(mean)), -2.4
        ),
        "lognormal": partial(
            amounts, lambda rng, mean: mean * rng.lognormal(-0.5, 1, len(mean)), 5
        ),
    },
}


def lower_auc(rng, group, share=0.3):
    truth = rng.random(len(group)) < share
    apart = np.sqrt(2) * ndtri(np.where(group == 0, 0.7, 0.8))
    return {"y_true": truth, "y_score": rng.normal(apart * truth)}


def larger_error(rng, group):
    mean = np.exp(5 + 0.5 * rng.normal(size=len(group)))
    shape = np.where(group == 0, 2.5, 10)
    return {"y_true": rng.gamma(shape, mean / shape), "y_pred": mean}


def odds_off(factor, rng, group, **model):
    return risks(rng, group, shift=np.log(factor) * (group == 0), **model)


def more_false_alarms(rate, rng, group):
    return labels(rng, group, false_alarms=np.where(group == 0, 2 * rate, rate))


def more_false_alarms_among_more_cases(rng, group):
    """Recall is equal, and the group's base rate keeps its precision up."""
    truth = rng.random(len(group)) < np.where(group == 0, 0.4, 0.25)
    negatives = np.where(group == 0, ndtri(0.1), ndtri(0.05))
    score = rng.normal(np.where(truth, ndtri(0.75), negatives))
    return {"y_true": truth, "y_score": score, "threshold": 0}


PLANTED = {
    "AUC 0.7 against 0.8, 30% positive": lower_auc,
    "the same, 10% positive": partial(lower_auc, share=0.1),
    "false-positive rate 10% against 5%": partial(more_false_alarms, 0.05),
    "the same, with scores and a higher base rate": more_false_alarms_among_more_cases,
    "odds 1.5 times too low, 33% positive": partial(odds_off, 1.5),
    "odds 1.5 times too high": partial(odds_off, 1 / 1.5),
    "the same, 10% positive and AUC 0.75": partial(odds_off, 1 / 1.5, slope=1, intercept=-2.55),
    "twice the error, normal": lambda rng, group: normal(rng, group, np.where(group == 0, 2, 1)),
    "twice the error, gamma": larger_error,
}


def evaluations(draw, sizes, runs, rows=ROWS):
    for run in range(runs):
        rng = np.random.default_rng([2027, run, len(sizes)])
        group = draw_groups(rng, sizes, rows)
        yield sw.evaluate(**{"by": {"group": group}} | draw(rng, group))


def codes(result):
    return {finding.code for finding in result.findings if finding.severity != "note"}


def names_first_group(result):
    return any(f.code == "group-gap" and "where group is 0" in f.message for f in result.findings)


def planted(runs):
    def power(draw, sizes):
        return f"{np.mean([*map(names_first_group, evaluations(draw, sizes, runs))]):.0%}"

    rows = [
        [name, *(power(draw, sizes) for sizes in WITH_A_FIFTH.values())]
        for name, draw in PLANTED.items()
    ]
    return markdown([f"gap ({runs} runs each)", *WITH_A_FIFTH], rows)


def healthy(kind, runs):
    rows = []
    for name, draw in HEALTHY[kind].items():
        found = [[*map(codes, evaluations(draw, sizes, runs))] for sizes in LAYOUTS.values()]
        gaps = [f"{np.mean(['group-gap' in each for each in cell]):.0%}" for cell in found]
        others = np.mean([bool(each - TRUE_FINDINGS) for cell in found for each in cell])
        rows.append([name, *gaps, f"{others:.1%}"])
    return markdown([f"model ({runs} runs each)", *LAYOUTS, "any finding"], rows)


def gate(runs):
    def fails(sizes, loss, everywhere, margin, run):
        rng = np.random.default_rng([2027, run, len(sizes)])
        group, truth = draw_groups(rng, sizes), rng.random(ROWS) < 0.4
        right = {"old": 0.8, "new": 0.8 - loss * (everywhere | (group == 0))}
        models = {name: truth ^ (rng.random(ROWS) > share) for name, share in right.items()}
        result = sw.compare(truth, models, by=group, margin=margin, metrics=["accuracy"])
        return "group-regression" in codes(result)

    cases = {
        "is as good, with no margin": (0, True, 0),
        "is worse by the margin of 0.02 everywhere": (0.02, True, 0.02),
        "is worse by 0.08 in a fifth, with that margin": (0.08, False, 0.02),
    }
    layouts = WITH_A_FIFTH | {"50, very unequal": np.append(ZIPF.sum() / 4, ZIPF[:49])}

    def rate(sizes, case):
        return f"{np.mean([fails(sizes, *case, run) for run in range(runs)]):.1%}"

    rows = [[name, *(rate(s, case) for s in layouts.values())] for name, case in cases.items()]
    return markdown([f"the challenger's accuracy ({runs} runs each)", *layouts], rows)


def coverage(runs, rows=3_000):
    """Of the gap in bias between two groups, which is truly zero."""
    part = np.arange(rows) // 30
    cases = {
        "independent rows": (None, lambda rng, group: 0),
        "100 clusters that move all groups alike": (
            "cluster",
            lambda rng, group: rng.normal(size=100)[part],
        ),
        "clusters that move each group its own way": (
            "cluster",
            lambda rng, group: rng.normal(size=(100, 20))[part, group],
        ),
        "100 days that move all groups alike": (
            "time",
            lambda rng, group: rng.normal(size=100)[part],
        ),
        "a drift that all groups share": ("time", lambda rng, group: drift(rng, 100, 0.8)[part]),
        "a drift of each group's own": (
            "time",
            lambda rng, group: np.array([drift(rng, 100, 0.8) for _ in range(20)])[group, part],
        ),
    }

    def measure(role, effect, count):
        gaps = []
        for run in range(runs):
            rng = np.random.default_rng([2027, run, count])
            group, truth = rng.integers(count, size=rows), rng.normal(size=rows)
            pred = truth + rng.normal(size=rows) + effect(rng, group)
            given = {role: part} if role else {}
            result = sw.evaluate(truth, pred, by={"group": group}, metrics=["bias"], **given)
            gaps.append(result.gap("group", "bias", 0, 1))
        covered = np.mean([gap.low <= 0 <= gap.high for gap in gaps])
        needed = 2 * 1.96 * np.std([gap.value for gap in gaps])
        return f"{covered:.0%}, {np.median([gap.high - gap.low for gap in gaps]) / needed:.1f}x"

    table = [[name, *(measure(*case, count) for count in (2, 20))] for name, case in cases.items()]
    return markdown([f"rows ({runs} runs each)", "2 groups", "20 groups"], table)


PARTS = {
    "planted": planted,
    "classes": partial(healthy, "classes"),
    "amounts": partial(healthy, "amounts"),
    "gate": gate,
    "coverage": coverage,
}


def main(part=None, runs=100):
    for name in [part] if part else PARTS:
        table = PARTS[name](int(runs))
        print(table)
        publish("groups.md", name, table)


if __name__ == "__main__":
    main(*sys.argv[1:])
