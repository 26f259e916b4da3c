"""Coverage and speed for marks and judges' scores."""

import numpy as np
from scipy.special import ndtri

import scorewell as sw
from benchmarks.tasks import Design, Race, main

ROWS = 1_000_000


def grades(shares):
    """Draws each grade with its share."""
    values, cuts = np.array([*shares]), ndtri(np.cumsum([*shares.values()])[:-1])
    return lambda normal, rows: {"grade": values[cuts.searchsorted(normal())]}


DESIGNS = [
    Design("70% right", grades({0: 0.3, 1: 0.7}), (100, 1000)),
    Design("98% right", grades({0: 0.02, 1: 0.98}), (30, 200)),
    Design("spread scores", grades({1: 0.05, 2: 0.1, 3: 0.2, 4: 0.35, 5: 0.3}), (30, 1000)),
    Design("nearly all 5", grades({1: 0.04, 4: 0.04, 5: 0.92}), (30, 200)),
]


def races():
    import torch
    from sklearn.metrics import accuracy_score
    from torchmetrics import MeanMetric

    def torch_mean(values):
        mean = MeanMetric()
        mean.update(torch.from_numpy(values))
        return mean.compute()

    rng = np.random.default_rng(0)
    marks, right = rng.random(ROWS) < 0.7, np.ones(ROWS, bool)
    scores = rng.integers(1, 6, ROWS).astype(np.float64)
    of_marks = {
        "torchmetrics": lambda: torch_mean(marks),
        "scikit-learn": lambda: accuracy_score(right, marks),
    }
    of_scores = {"torchmetrics": lambda: torch_mean(scores)}
    return [
        Race("1M marks", lambda: sw.evaluate(grade=marks), of_marks),
        Race("1M scores", lambda: sw.evaluate(grade=scores), of_scores),
    ]


if __name__ == "__main__":
    main("graded", DESIGNS, races)
