"""How often does `compare` name a winner, rightly and wrongly? Writes a table in docs/methods.md.

python -m benchmarks.winners [RUNS]
"""

import sys

import numpy as np
from scipy.special import expit, ndtr
from scipy.stats import rankdata

import scorewell as sw
from benchmarks.harness import markdown, publish


def models(rng, rows, prevalence, leads):
    """True classes, and the scores of models that share half of their noise."""
    truth = np.arange(rows) < rows * prevalence
    shared = rng.normal(size=rows)
    noises = (shared + rng.normal(size=(len(leads), rows))) / 2**0.5
    return truth, {f"m{i}": expit(noises[i] + lead * (truth - 0.5)) for i, lead in enumerate(leads)}


def delong(truth, first, second):
    """DeLong's two-sided p-value by midranks, written apart from scorewell's."""

    def placements(score):
        ranks = rankdata(score)
        inside, outside = (
            ranks[truth] - rankdata(score[truth]),
            ranks[~truth] - rankdata(score[~truth]),
        )
        return inside / len(outside), 1 - outside / len(inside)

    gaps = [a - b for a, b in zip(placements(first), placements(second), strict=True)]
    return 2 * ndtr(-abs(gaps[0].mean()) / sum(g.var(ddof=1) / len(g) for g in gaps) ** 0.5)


def winners(metric, rows, prevalence, leads, runs, seed=0):
    """The share of runs with a winner; and with a winner by DeLong's test of the first two."""
    rng, found = np.random.default_rng([seed, rows, len(leads)]), []
    for _ in range(runs):
        truth, scores = models(rng, rows, prevalence, leads)
        if metric in ("rmse", "mae"):
            actual = rng.normal(size=rows)
            given = {
                "y_true": actual,
                "y_pred": {k: actual + np.log(s / (1 - s)) for k, s in scores.items()},
            }
        else:
            given = {"y_true": truth, "y_score": scores}
        result = sw.compare(**given, metrics=[metric])
        found.append((result.winner is not None, delong(truth, scores["m0"], scores["m1"]) < 0.05))
    return np.mean(found, 0)


def main(runs=2000):
    sizes, rows = ((500, 0.02), (100, 0.3), (2000, 0.3)), []
    for metric in ("roc_auc", "average_precision", "accuracy", "f1", "log_loss", "rmse"):
        two = [winners(metric, *size, [1.5] * 2, int(runs))[0] for size in sizes]
        five = winners(metric, 300, 0.3, [1.5] * 5, int(runs) // 4)[0]
        rows.append([f"`{metric}`", *(f"{share:.1%}" for share in (*two, five))])
    header = [
        "equal models, by",
        "two; 10 positives in 500",
        "30 in 100",
        "600 in 2,000",
        "five; 90 in 300",
    ]
    ours, theirs = winners("roc_auc", 500, 0.3, [1.5, 1.25], int(runs))
    power = f"Where one of two models is better, it wins by AUC in {ours:.1%} of runs;"
    power += f" DeLong's test rejects in {theirs:.1%}."
    publish("methods.md", "winners", f"{markdown(header, rows)}\n\n{power}")


if __name__ == "__main__":
    main(*sys.argv[1:])
