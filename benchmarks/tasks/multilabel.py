"""Any number of labels in each row."""

import numpy as np
from scipy.special import expit, ndtri
from sklearn import metrics

import scorewell as sw
from benchmarks.tasks import Design, Race, main


def labelled(shares, separations):
    """Labels that tend to come together, with a row's errors tending to as well."""

    def draw(normal, rows):
        def correlated():
            return 0.7**0.5 * normal(len(shares)) + 0.3**0.5 * normal(1)

        truth = correlated() < ndtri(shares)
        evidence = separations * (correlated() + separations * (truth - 0.5))
        return {"y_true": truth, "y_score": expit(evidence + np.log(shares / (1 - shares)))}

    return draw


DESIGNS = [
    Design("5 common labels", labelled(np.linspace(0.5, 0.1, 5), np.full(5, 2.0)), (100,)),
    Design("8 labels", labelled(0.3 / np.arange(1, 9) ** 1.5, np.full(8, 2.5)), (150,), 1_000_000),
    Design(
        "100 labels",
        labelled(0.3 / np.arange(1, 101) ** 1.1, np.linspace(3.2, 2.2, 100)),
        (400,),
        200_000,
    ),
]


def _torchmetrics(truth, pred, score):
    """Its metrics share their counts and their sorted scores, and it does not check its input."""
    import torch
    from torchmetrics import MetricCollection
    from torchmetrics import classification as kinds

    options = {"num_labels": truth.shape[1], "validate_args": False}
    of_labels = {"exact": kinds.MultilabelExactMatch(**options)}
    of_counts = {"hamming": kinds.MultilabelHammingDistance(**options)}
    for name in ("Precision", "Recall", "F1Score"):
        for average in ("micro", "macro", "weighted"):
            kind = getattr(kinds, f"Multilabel{name}")
            of_counts[f"{name} {average}"] = kind(average=average, **options)
    groups = [[*of_labels], [*of_counts]]
    if score is not None:
        of_labels |= {"auc": kinds.MultilabelAUROC(**options)}
        of_labels |= {"ap": kinds.MultilabelAveragePrecision(**options)}
        groups.append(["auc", "ap"])
    collection = MetricCollection(of_labels | of_counts, compute_groups=groups)
    given = torch.from_numpy(pred if score is None else score), torch.from_numpy(truth)

    def run():
        collection.reset()
        collection.update(*given)
        return collection.compute()

    return run


def _scikit_learn(truth, pred, score):
    def run():
        found = [metrics.accuracy_score(truth, pred), metrics.hamming_loss(truth, pred)]
        for average in ("micro", "macro", "weighted"):
            found.append(metrics.precision_recall_fscore_support(truth, pred, average=average))
        if score is not None:
            found.append(metrics.roc_auc_score(truth, score))
            found.append(metrics.average_precision_score(truth, score))
        return found

    return run


def races():
    rng = np.random.default_rng(0)
    for rows, labels, scored in ((1_000_000, 5, True), (1_000_000, 5, False), (2000, 20, True)):
        truth = (rng.random((rows, labels)) < np.linspace(0.4, 0.05, labels)).astype(np.int64)
        score = expit(rng.normal(3 * truth - 1.5))
        pred, score = (score >= 0.5).astype(np.int64), score if scored else None
        given = {"y_score": score} if scored else {"y_pred": pred}
        peers = {
            "torchmetrics": _torchmetrics(truth, pred, score),
            "scikit-learn": _scikit_learn(truth, pred, score),
        }
        name = f"{rows:,} rows by {labels} labels, {'scores' if scored else 'labels'}"
        yield Race(name, lambda truth=truth, given=given: sw.evaluate(truth, **given), peers)


if __name__ == "__main__":
    main("multilabel", DESIGNS, races)
