"""The promises of every task beyond one label or one amount, on rows that are few or alike.

python -m benchmarks.tasks.promises tests|monitor [RUNS]
"""

import sys

import numpy as np
import polars as pl
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit, ndtr

import scorewell as sw
from benchmarks.harness import markdown, publish

POPULATION = 150_000
LEVELS = np.array([0.1, 0.5, 0.9])
LABEL_ODDS = np.array([0.0, -1, -2, -2.5, -3, -4])
STARS = np.array([-1.9, -1.3, -0.5, 0.5])
GOOD, WORSE, BROKEN = 0.4, 0.9, 2.5
"""How much noise a model adds to what can be known."""


def few_rows(rng, rows=40):
    return lambda *shape: rng.standard_normal((rows, *shape)), {}


def uneven_clusters(rng, rows=600):
    """Log-normal sizes. A cluster's rows share half of their variance."""
    count = rows // 15
    sizes = rng.lognormal(0, 1, count)
    cluster = rng.choice(count, rows, p=sizes / sizes.sum())

    def normal(*shape):
        shared = rng.standard_normal((count, *shape))[cluster]
        return 0.5**0.5 * (shared + rng.standard_normal((rows, *shape)))

    return normal, {"cluster": cluster}


def in_time(rng, rows=600):
    """Everything is AR(0.9): what can be known, the outcomes' noise and the models'."""

    def normal(*shape):
        steps = rng.standard_normal((rows + 50, *shape))
        return lfilter([0.19**0.5], [1, -0.9], steps, axis=0)[50:]

    return normal, {"time": np.datetime64("2020-01-01") + np.arange(rows)}


def in_seasons(rng, rows=600):
    """Each day is like the same day of the week before."""

    def normal(*shape):
        steps = rng.standard_normal((rows + 140, *shape))
        return lfilter([0.51**0.5], [1, *[0] * 6, -0.7], steps, axis=0)[140:]

    return normal, {"time": np.datetime64("2020-01-01") + np.arange(rows)}


# A world gives the arguments that models share, and a model for any amount of added noise.
# With none added, the model is right.


def quantiles(normal):
    level, shape = 1.2 * normal(), stats.gamma(4)
    truth = np.exp(level / 2) * shape.ppf(ndtr(normal()))

    def model(noise):
        return {"y_pred": np.exp((level + noise * normal()) / 2)[:, None] * shape.ppf(LEVELS)}

    return {"y_true": truth, "quantiles": LEVELS}, model


def label_sets(normal):
    odds = LABEL_ODDS + normal()[:, None] + 1.5 * normal(len(LABEL_ODDS))
    truth = ndtr(normal(len(LABEL_ODDS))) < expit(odds)

    def model(noise):
        return {"y_score": expit(odds + 1.5 * noise * normal(len(LABEL_ODDS)))}

    return {"y_true": truth.astype(int), "task": "multilabel"}, model


def ratings(normal):
    liking = normal()
    truth = 1 + STARS.searchsorted(liking + 0.6 * normal())

    def model(noise):
        return {"y_pred": 1 + STARS.searchsorted(liking + noise * normal())}

    return {"y_true": truth, "task": "ordinal", "labels": [1, 2, 3, 4, 5]}, model


def targets(normal):
    means, scales = 2 * normal(3), np.array([1, 10, 300])
    noise = stats.laplace.ppf(ndtr(0.8 * normal()[:, None] + 0.6 * normal(3)))

    def model(added):
        return {"y_pred": scales * (means + 2 * added * normal(3))}

    return {"y_true": scales * (means + noise), "task": "multioutput"}, model


def marks(normal):
    ease = normal()
    return {}, lambda noise: {"grade": (ease + 0.7 * normal() > noise - 1.5).astype(int)}


def judged(normal):
    ease = normal()
    return {}, lambda noise: {"grade": (8 - noise + ease + 0.7 * normal()).round().clip(1, 10)}


def logits(normal):
    known = 2 * normal(12)
    truth = (known - np.log(-np.log(ndtr(normal(12))))).argmax(1)

    def model(noise):
        return {"y_score": known + 2 * noise * normal(12)}

    return {"y_true": truth, "logits": True}, model


WORLDS = (quantiles, label_sets, ratings, targets, marks, judged, logits)
SAMPLINGS = (few_rows, uneven_clusters, in_time, in_seasons)


def true_values(world, noise):
    shared, model = world(few_rows(np.random.default_rng(0), POPULATION)[0])
    return sw.evaluate(**shared, **model(noise)).metrics


def paired(shared, **models):
    (role,) = next(iter(models.values()))
    return shared | {role: {name: model[role] for name, model in models.items()}}


def tests_table(runs):
    """Each sampling's runs are pooled over the worlds, by the metric that decides a comparison."""
    rng, found = np.random.default_rng(29), {sampling: [] for sampling in SAMPLINGS}
    for world in WORLDS:
        good, worse = true_values(world, GOOD), true_values(world, WORSE)
        shared, model = world(few_rows(rng, 1000)[0])
        name = sw.compare(**paired(shared, a=model(GOOD), b=model(GOOD))).metric
        truth, deficit = good[name].value, abs(good[name].value - worse[name].value)
        for sampling in SAMPLINGS:
            for _ in range(runs):
                normal, given = sampling(rng)
                shared, model = world(normal)
                shared |= given | {"metrics": [name], "metric": name}
                equal = sw.compare(**paired(shared, a=model(GOOD), b=model(GOOD)))
                unequal = sw.compare(
                    **paired(shared, a=model(GOOD), b=model(WORSE)), champion="a", margin=deficit
                )
                own = equal.models["a"].metrics[name]
                covered = np.nan if own.low is None else own.low <= truth <= own.high
                found[sampling].append(
                    (covered, equal.winner is not None, unequal.winner == "a", unequal.passed)
                )
    rows = [
        [sampling.__name__.replace("_", " "), *(f"{share:.1%}" for share in np.nanmean(each, 0))]
        for sampling, each in found.items()
    ]
    return markdown(["rows", "coverage", "false winner", "true winner", "gate passes"], rows)


def alerts(world, rng, noise, reference=731, rows=1096):
    """Of monthly windows with one row a day. The model has that `noise` in the last half year."""
    normal, given = in_time(rng, rows)
    shared, model = world(normal)
    ((role, predictions),) = model(GOOD).items()
    if noise != GOOD:
        predictions[-183:] = model(noise)[role][-183:]
    table, options = {}, {}
    for name, value in (shared | given | {role: predictions}).items():
        if np.shape(value)[:1] != (rows,):
            options[name] = value
        elif value.ndim == 1:
            table[name], options[name] = value, name
        else:
            options[name] = [f"{name}{place}" for place in range(value.shape[1])]
            table.update(zip(options[name], value.T, strict=True))
    frame = pl.DataFrame(table)
    return sw.monitor(frame[:reference], frame[reference:], every="1mo", **options).alerts


def monitor_table(runs):
    rng, rows = np.random.default_rng(31), []
    for world in WORLDS:
        shares = (
            np.mean([bool(alerts(world, rng, noise)) for _ in range(runs)])
            for noise in (GOOD, BROKEN)
        )
        rows.append([world.__name__.replace("_", " "), *(f"{share:.0%}" for share in shares)])
    return markdown(["predictions", "healthy", "broken"], rows)


if __name__ == "__main__":
    what, *runs = sys.argv[1:]
    page, make = (
        ("methods.md", tests_table) if what == "tests" else ("monitoring.md", monitor_table)
    )
    table = make(int(*runs or [100]))
    print(table)
    publish(page, f"promises {what}", table)
