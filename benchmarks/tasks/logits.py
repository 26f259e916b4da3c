"""Logits with many classes, and sequences of them."""

import warnings
from functools import partial

import numpy as np
from scipy.special import ndtr, softmax

import scorewell as sw
from benchmarks.tasks import Design, Race, main

TOKENS = 20


def _classes(count, lead):
    """The classes' shares fall as 1 / rank, and the model's logits are too confident."""

    def draw(normal, rows):
        shares = 1 / np.arange(1, count + 1)
        truth = (shares.cumsum() / shares.sum())[:-1].searchsorted(ndtr(normal()))
        logits = normal(count).astype(np.float32)
        logits[np.arange(rows), truth] += lead + normal()
        metrics = ["accuracy", "top_2_accuracy", "top_5_accuracy", "log_loss"]
        return {"y_true": truth, "y_score": 3 * logits, "logits": True, "metrics": metrics}

    return draw


DESIGNS = (Design("10 classes", _classes(10, 1.5)), Design("few misses", _classes(10, 4), (200,)))


def _batch(rows, classes):
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(classes, size=rows), rng.standard_normal((rows, classes), "f")
    logits[np.arange(rows), truth] += 3
    return truth, logits


def _torchmetrics(truth, logits, ranks):
    import torch
    from torchmetrics.functional import classification as tm

    truth, logits = torch.from_numpy(truth), torch.from_numpy(logits)
    shared = {"target": truth, "num_classes": logits.shape[1], "validate_args": False}
    found = [
        tm.multiclass_accuracy(logits, average="micro", **shared),
        tm.multiclass_accuracy(logits, average="micro", top_k=5, **shared),
        torch.nn.functional.cross_entropy(logits, truth),
    ]
    if ranks:
        chances = logits.softmax(1)
        found += [
            tm.multiclass_f1_score(logits, **shared),
            tm.multiclass_auroc(chances, **shared),
            tm.multiclass_average_precision(chances, **shared),
        ]
    return found


def _scikit_learn(truth, logits, ranks):
    from sklearn import metrics as sk

    chances, pred, every = softmax(logits, 1), logits.argmax(1), np.arange(logits.shape[1])
    found = [
        sk.accuracy_score(truth, pred),
        sk.top_k_accuracy_score(truth, logits, k=5, labels=every),
        sk.log_loss(truth, chances, labels=every),
    ]
    if ranks:
        present = np.unique(truth)
        found += [
            sk.f1_score(truth, pred, average="macro"),
            sk.roc_auc_score(truth[:, None] == present, chances[:, present]),
            sk.average_precision_score(truth[:, None] == present, chances[:, present]),
        ]
    return found


def _race(rows, classes, ranks):
    truth, logits = _batch(rows, classes)
    metrics = ["accuracy", "top_5_accuracy", "log_loss"]
    if ranks:
        metrics += ["f1_macro", "roc_auc", "average_precision"]
    peers = {"torchmetrics": _torchmetrics, "scikit-learn": _scikit_learn}
    return Race(
        f"{rows:,} by {classes:,} logits, {len(metrics)} metrics",
        partial(sw.evaluate, truth, y_score=logits, logits=True, metrics=metrics),
        {name: partial(peer, truth, logits, ranks) for name, peer in peers.items()},
    )


def races():
    warnings.simplefilter("ignore")  # The peers warn of each absent class.
    for rows, classes in ((2_000, 1_000), (1_000_000, 10)):
        yield _race(rows, classes, ranks=True)
        yield _race(rows, classes, ranks=False)
    yield _race(4_096, 32_000, ranks=False)


if __name__ == "__main__":
    main("logits", DESIGNS, races)
