"""Logits with many classes, and sequences of them."""

import sys
import warnings
from functools import partial

import numpy as np
from scipy.special import ndtr, softmax

import scorewell as sw
from benchmarks.harness import markdown, publish
from benchmarks.tasks import Design, Race, main

TOKENS = 20
METRICS = ["accuracy", "top_2_accuracy", "top_5_accuracy", "log_loss"]


def _classes(count, lead):
    """The classes' shares fall as 1 / rank, and the model's logits are too confident."""

    def draw(normal, rows):
        shares = 1 / np.arange(1, count + 1)
        truth = (shares.cumsum() / shares.sum())[:-1].searchsorted(ndtr(normal()))
        logits = normal(count).astype(np.float32)
        logits[np.arange(rows), truth] += lead + normal()
        return {"y_true": truth, "y_score": 3 * logits, "logits": True, "metrics": METRICS}

    return draw


DESIGNS = (Design("10 classes", _classes(10, 1.5)), Design("few misses", _classes(10, 4), (200,)))


def _sequences(rng, count):
    """A sequence's tokens share most of their difficulty. Each is padded from a random place."""
    truth = rng.integers(10, size=(count, TOKENS))
    lead = 1.5 + 1.5 * rng.normal(size=(count, 1, 1)) + 0.3 * rng.normal(size=(count, TOKENS, 1))
    logits = rng.normal(size=(count, TOKENS, 10)) + lead * np.eye(10)[truth]
    truth[np.arange(TOKENS) >= rng.integers(2, TOKENS + 1, (count, 1))] = -100
    return truth, logits


def sequence_table(runs):
    rng, rows = np.random.default_rng(2027), []
    evaluate = partial(sw.evaluate, logits=True, ignore=-100, metrics=METRICS)
    truth, logits = _sequences(rng, 100_000)
    exact = evaluate(truth, y_score=logits)
    for count, flat in ((20, False), (100, False), (100, True)):
        covered = np.zeros(len(METRICS))
        for _ in range(runs):
            truth, logits = _sequences(rng, count)
            if flat:
                truth, logits = truth.ravel(), logits.reshape(-1, 10)
            result = evaluate(truth, y_score=logits)
            covered += [result[m].low <= exact[m].value <= result[m].high for m in METRICS]
        name = f"{count}, flattened by hand" if flat else str(count)
        rows.append([name, *(f"{each / runs:.1%}" for each in covered)])
    return markdown(["sequences", *(f"`{name}`" for name in METRICS)], rows)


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
    if sys.argv[1] == "sequences":
        print(table := sequence_table(1000))
        publish("methods.md", "logits sequences", table)
    else:
        main("logits", DESIGNS, races)
