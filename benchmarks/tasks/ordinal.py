"""Ratings. Besides `coverage` and `speed`:

python -m benchmarks.tasks.ordinal asking [RUNS]
python -m benchmarks.tasks.ordinal findings [RUNS]
"""

import sys
from functools import partial

import numpy as np
from scipy.special import ndtri, softmax

import scorewell as sw
from benchmarks.harness import markdown, publish
from benchmarks.tasks import Design, Race, main

EVEN, REVIEWS = np.full(5, 0.2), np.array([0.08, 0.04, 0.08, 0.2, 0.6])
OWN_METRICS = {"task": "ordinal", "metrics": ["weighted_kappa", "mae"]}


def ratings(shares, latent):
    """Codes with these shares, from standard normal values."""
    return ndtri(shares.cumsum()[:-1]).searchsorted(latent)


def judged(shares, likeness, latent, noise):
    return ratings(shares, likeness * latent + (1 - likeness**2) ** 0.5 * noise)


def _two_judges(shares, likeness, normal, rows):
    latent = normal()
    pred = judged(shares, likeness, latent, normal())
    return {"y_true": ratings(shares, latent), "y_pred": pred, **OWN_METRICS}


def _rare_blunders(normal, rows):
    given = _two_judges(REVIEWS, 0.97, normal, rows)
    given["y_pred"] = np.where(normal() > ndtri(0.99), 4 - given["y_true"], given["y_pred"])
    return given


DESIGNS = [
    Design("even", partial(_two_judges, EVEN, 0.7), (50, 1000)),
    Design("reviews with rare blunders", _rare_blunders, (200,)),
]


def races():
    import torch
    import torchmetrics.classification as tm
    from sklearn import metrics as sk
    from torchmetrics import MetricCollection
    from torchmetrics.functional import mean_absolute_error

    def scikit_learn(truth, pred):
        for score in (sk.accuracy_score, sk.balanced_accuracy_score, sk.matthews_corrcoef):
            score(truth, pred)
        for average in ("macro", "micro", "weighted"):
            sk.precision_recall_fscore_support(truth, pred, average=average)
        for weights in (None, "quadratic"):
            sk.cohen_kappa_score(truth, pred, weights=weights)
        sk.mean_absolute_error(truth, pred)

    quick = {"num_classes": 5, "validate_args": False}
    kinds = (tm.MulticlassPrecision, tm.MulticlassRecall, tm.MulticlassF1Score)
    members = {
        f"{kind.__name__} {average}": kind(average=average, **quick)
        for kind in (tm.MulticlassAccuracy, *kinds)
        for average in ("macro", "micro", "weighted")
    }
    members |= {str(w): tm.MulticlassCohenKappa(weights=w, **quick) for w in (None, "quadratic")}
    collection = MetricCollection(members | {"mcc": tm.MulticlassMatthewsCorrCoef(**quick)})

    def torchmetrics(truth, pred):
        """Metrics that share their counts are updated once."""
        collection.reset()
        collection.update(pred, truth)
        return collection.compute(), mean_absolute_error(pred, truth)

    for rows in (1_000, 1_000_000):
        latent, noise = np.random.default_rng(0).standard_normal((2, rows))
        pair = ratings(EVEN, latent), judged(EVEN, 0.7, latent, noise)
        peers = {
            "scikit-learn": partial(scikit_learn, *pair),
            "torchmetrics": partial(torchmetrics, *map(torch.from_numpy, pair)),
        }
        yield Race(f"5 ratings, {rows:,} rows", partial(sw.evaluate, *pair, task="ordinal"), peers)


def _asks(truth, *models):
    try:
        if len(models) == 1:
            sw.evaluate(truth, models[0])
        else:
            sw.compare(truth, dict(zip("ab", models, strict=True)))
    except sw.InputError as error:
        return "classes or ratings" in str(error)
    return False


def _nominal(classes, models, rng, rows):
    """Each class is a random point, and each model sees it through noise in its own directions."""
    shares = rng.dirichlet(np.full(classes, 3))
    truth = np.append(range(classes), rng.choice(classes, rows, p=shares))
    centres, preds = rng.standard_normal((classes, 4)), []
    for _ in range(models):
        own = centres * rng.uniform(0.1, 1.5, 4)
        seen = own[truth] + rng.standard_normal((len(truth), 4))
        preds.append((seen @ own.T - (own**2).sum(1) / 2).argmax(1))
    return truth, *preds


def _of_real_data(name):
    """Naive Bayes on two sets of three random features, with the codes as they come."""
    from sklearn import datasets
    from sklearn.naive_bayes import GaussianNB

    features, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
    features = features[:, features.std(0) > 0]

    def draw(rng, rows):
        parts = (features[:, rng.choice(features.shape[1], 3)] for _ in range(2))
        return truth, *(GaussianNB().fit(part, truth).predict(part) for part in parts)

    return draw


def _always_near(rng, rows):
    truth = rng.integers(5, size=rows)
    return truth, np.abs(4 - np.abs(4 - truth - rng.choice([-1, 1], rows)))


def _near_against_lucky(rng, rows):
    """One is right in 45% of the rows and else a step off. The other: 60%, and else anywhere."""
    truth, near = _always_near(rng, rows)
    anywhere = (truth + rng.integers(1, 5, rows)) % 5
    return truth, *(
        np.where(rng.random(rows) < right, truth, wrong)
        for right, wrong in ((0.45, near), (0.6, anywhere))
    )


def asking_table(runs):
    cases = {
        **{f"{k} classes, one model": partial(_nominal, k, 1) for k in (3, 10)},
        **{f"{k} classes, two models": partial(_nominal, k, 2) for k in (3, 4, 10)},
        "ratings, always a step off": _always_near,
        "ratings, near against more often right": _near_against_lucky,
    }
    rng = np.random.default_rng(2027)

    def share(draw, rows):
        return f"{np.mean([_asks(*draw(rng, rows)) for _ in range(runs)]):.1%}"

    lines = [[name, share(draw, 200), share(draw, 5000)] for name, draw in cases.items()]
    real = [f"{name} {share(_of_real_data(name), None)}" for name in ("iris", "wine", "digits")]
    table = markdown(["input", "200 rows", "5,000 rows"], lines)
    return f"{table}\n\nOn pairs of models of scikit-learn's data: {', '.join(real)}."


def _best_answers(shares, noise, rng, rows):
    """The likeliest rating and every rating's true probability, with a group and features."""
    truth = rng.choice(5, rows, p=shares)
    seen = truth + rng.normal(0, noise, rows)
    score = softmax(np.log(shares) - ((seen[:, None] - np.arange(5)) / noise) ** 2 / 2, 1)
    context = {"by": rng.integers(3, size=rows), "features": {"seen": seen, "x": rng.random(rows)}}
    return {"y_true": truth, "y_pred": score.argmax(1), "y_score": score, **context}


def findings_table(runs):
    rng, lines = np.random.default_rng(2027), []
    for name, shares, noise in (("even", EVEN, 0.8), ("reviews", REVIEWS, 1.5)):
        false = found = 0
        for _ in range(runs):
            given = _best_answers(shares, noise, rng, 1000)
            false += any(
                f.severity != "note" for f in sw.evaluate(**given, task="ordinal").findings
            )
            lower = (given["y_pred"] - (rng.random(1000) < 0.6)).clip(0)
            result = sw.evaluate(given["y_true"], lower, task="ordinal")
            found += any(finding.code == "biased" for finding in result.findings)
        lines.append([name, f"{false / runs:.1%}", f"{found / runs:.1%}"])
    return markdown(["ratings", "any false finding", "`biased`, with 60% moved down"], lines)


if __name__ == "__main__":
    what, *count = sys.argv[1:]
    if make := {"asking": asking_table, "findings": findings_table}.get(what):
        text = make(int(*count or [200]))
        print(text)
        publish("ratings.md", what, text)
    else:
        main("ordinal", DESIGNS, races)
