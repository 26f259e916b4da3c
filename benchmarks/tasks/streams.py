"""An `Evaluator` against torchmetrics, from making it to its result, on the same tensors.

python -m benchmarks.tasks.streams counts
python -m benchmarks.tasks.streams ranks
"""

import sys
import warnings
from functools import partial

import torch
from torchmetrics import MetricCollection
from torchmetrics import classification as peer

import scorewell as sw
from benchmarks.harness import best_times, duration, markdown, publish, times

COUNTS = ["accuracy", "f1_macro"]
RANKS = [*COUNTS, "roc_auc", "average_precision"]
INPUTS = {"counts": ("labels", "logits"), "ranks": ("probabilities", "logits")}
EPOCHS = {
    "counts": [
        *((classes, size, 100) for classes in (2, 10, 100, 1000) for size in (32, 1024)),
        *((classes, 32, 2000) for classes in (2, 10, 100, 1000)),
        *((classes, 1024, 1000) for classes in (2, 10, 100)),
    ],
    "ranks": [
        *((2, 32, 100), (2, 32, 2000), (2, 1024, 100), (2, 1024, 1000)),
        *((10, 32, 100), (10, 32, 2000), (10, 1024, 100)),
        *((100, 32, 100), (100, 256, 100), (1000, 32, 100), (1000, 128, 100)),
    ],
}
"""Classes, rows in a batch, and batches."""
MOST_SCORES = 1 << 24
"""A longer epoch of counts repeats its batches, which does not change the work."""


def epoch(classes, size, count, kind):
    """Pairs of true classes and what the model gave. Two classes have one score in each row."""
    torch.manual_seed(0)
    rows = size * min(count, MOST_SCORES // (size * classes))
    truth, logits = torch.randint(classes, (rows,)), torch.randn(rows, classes)
    logits[torch.arange(rows), truth] += 0.5 + torch.tensor(classes).log() / 2
    if kind == "labels":
        given = logits.argmax(1)
    elif classes == 2:
        given = logits[:, 1] - logits[:, 0]
        given = given if kind == "logits" else given.sigmoid()
    else:
        given = logits if kind == "logits" else logits.softmax(1)
    batches = list(zip(truth.split(size), given.split(size), strict=True))
    return [batches[place % len(batches)] for place in range(count)]


def ours(batches, classes, kind, metrics):
    if classes == 2:
        metrics = [name.removesuffix("_macro") for name in metrics]
    task = "binary" if classes == 2 else "multiclass"
    evaluator = sw.Evaluator(task, labels=range(classes), logits=kind == "logits", metrics=metrics)
    for truth, given in batches:
        if kind == "labels":
            evaluator.update(truth, given)
        else:
            evaluator.update(truth, y_score=given)
    result = evaluator.result()
    return [result[name].value for name in metrics]


def theirs(batches, classes, metrics, collected):
    quick = {"validate_args": False}
    if classes == 2:
        kinds = peer.BinaryAccuracy, peer.BinaryF1Score, peer.BinaryAUROC
        makers = [*kinds, peer.BinaryAveragePrecision]
    else:
        quick["num_classes"] = classes
        kinds = peer.MulticlassF1Score, peer.MulticlassAUROC, peer.MulticlassAveragePrecision
        makers = [partial(peer.MulticlassAccuracy, average="micro"), *kinds]
    made = [make(**quick) for make in makers[: len(metrics)]]
    updated = [MetricCollection(made)] if collected else made
    for truth, given in batches:
        for each in updated:
            each.update(given, truth)
    values = updated[0].compute().values() if collected else [each.compute() for each in made]
    return list(map(float, values))


def race(what, classes, size, count):
    cells, metrics = [], COUNTS if what == "counts" else RANKS
    for kind in INPUTS[what]:
        batches = epoch(classes, size, count, kind)
        calls = [partial(ours, batches, classes, kind, metrics)]
        calls += [partial(theirs, batches, classes, metrics, each) for each in (True, False)]
        (values, checked, _), (taken, *others) = best_times(calls, budget=1)
        fastest = min(others)
        assert abs(values[0] - checked[0]) < 1e-4, "the accuracies differ"
        cells += [duration(taken), duration(fastest), times(fastest / taken)]
    return [f"{classes:,}", f"{count:,} of {size:,}", *cells]


def main(what):
    warnings.simplefilter("ignore")  # The peer's, about classes that have no rows.
    rows = [race(what, *each) for each in sorted(EPOCHS[what])]
    headings = [each for kind in INPUTS[what] for each in (kind, "torchmetrics", "ratio")]
    print(table := markdown(["classes", "batches", *headings], rows))
    publish("benchmarks.md", f"streams {what}", table)


if __name__ == "__main__":
    main(sys.argv[1])
