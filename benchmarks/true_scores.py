"""Is `tune`'s score true, and do equal estimators tie? Writes a table in docs/tuning.md.

python -m benchmarks.true_scores [RUNS]
"""

import sys

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from statsmodels.datasets import fair

import scorewell as sw
from benchmarks.harness import markdown, publish


def scores(X, y, rows, runs):
    rng, found = np.random.default_rng(0), []
    for seed in range(runs):
        train, test = np.split(rng.permutation(len(y)), [rows])
        result = sw.tune(
            DecisionTreeClassifier(),
            X[train],
            y[train],
            trials=12,
            method="random",
            n_jobs=1,
            seed=seed,
        )
        truth = roc_auc_score(y[test], result.model.predict_proba(X[test])[:, 1])
        best = max(trial.value for trial in result.trials if trial.state == "complete")
        found.append(
            (
                result.score.value - truth,
                result.score.low <= truth <= result.score.high,
                best - truth,
            )
        )
    (bias, covered, naive), error = np.mean(found, 0), 2 * np.std(found, 0)[0] / runs**0.5
    return [f"{bias:+.3f} ± {error:.3f}", f"{covered:.0%}", f"{naive:+.3f}"]


def false_winners(runs):
    """Two trees that differ only in which of two equally good halves of the features they see."""
    rng, winners = np.random.default_rng(0), 0
    models = {name: Half(side) for side, name in enumerate("ab")}
    for seed in range(runs):
        y = rng.random(200) < 0.5
        X = rng.normal(0.6 * y[:, None], 1, (200, 4))
        winners += bool(
            sw.cross_validate(
                models, X, y, repeats=4, metrics=["roc_auc"], n_jobs=1, seed=seed
            ).winner
        )
    return winners / runs


class Half(DecisionTreeClassifier):
    def __init__(self, side=0):
        super().__init__(min_samples_leaf=5, random_state=0)
        self.side = side

    def fit(self, X, y):
        return super().fit(X * (np.arange(4) % 2 == self.side), y)


def main(runs=150):
    rng, survey, runs = np.random.default_rng(0), fair.load_pandas(), int(runs)
    noise = rng.normal(size=(20_000, 5)), rng.random(20_000) < 0.5
    real = survey.exog.to_numpy(), survey.endog.to_numpy() > 0
    rows = [
        ["noise, 300 rows", *scores(*noise, 300, runs)],
        ["Fair's survey, 1,000 rows", *scores(*real, 1000, runs)],
    ]
    table = markdown(
        ["data", "`score` minus the truth", "interval covers", "best trial minus the truth"], rows
    )
    ties = (
        "Two equally good trees, under 4 repeats of 5 folds, had a winner in "
        f"{false_winners(2 * runs):.1%}"
    )
    publish(
        "tuning.md", "honesty", f"{table}\n\nEach row is {runs} runs. {ties} of {2 * runs} runs."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
