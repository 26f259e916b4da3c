"""Coverage and speed of the quantile task; and with `findings`, how often it finds a fault."""

import sys

import numpy as np
from scipy import stats
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri

import scorewell as sw
from benchmarks.harness import markdown, publish
from benchmarks.tasks import Design, Race, main

LEVELS = np.array([0.05, 0.5, 0.95])
HUB_LEVELS = np.array([0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99])


def uneven_noise(normal, rows, levels=LEVELS):
    centre, spread = normal(), np.exp(0.4 * normal())
    pred = centre[:, None] + spread[:, None] * ndtri(levels)
    return {"y_true": centre + spread * normal(), "y_pred": pred, "quantiles": levels}


def long_tail(normal, rows):
    """Log-normal amounts, under ranges that are too narrow."""
    centre = 0.5 * normal()
    pred = np.exp(centre[:, None] + 0.5 * ndtri(LEVELS))
    return {"y_true": np.exp(centre + 0.7 * normal()), "y_pred": pred, "quantiles": LEVELS}


def rare_misses(normal, rows):
    centre = normal()
    return {"y_true": centre + normal(), "y_pred": centre + ndtri(0.99), "quantiles": 0.99}


DESIGNS = [
    Design("uneven noise", uneven_noise),
    Design("long tail", long_tail),
    Design("a 99% quantile", rare_misses),
]


def races():
    import scoringrules
    from sklearn.metrics import mean_pinball_loss

    def race(levels):
        rng, rows = np.random.default_rng(0), 1_000_000
        given = uneven_noise(lambda: rng.standard_normal(rows), rows, levels)
        truth, pred, half = given["y_true"], given["y_pred"], len(levels) // 2

        def whole(backend):
            column, low, high = truth[:, None], pred[:, :half], pred[:, : -half - 1 : -1]
            loss = scoringrules.quantile_score(column, pred, levels, backend=backend).mean()
            if not half:
                return loss, (column <= pred).mean()
            return loss, ((low <= column) & (column <= high)).mean(0), (high - low).mean(0)

        def by_level(loss):
            found = [loss(truth, pred[:, i], alpha=each).mean() for i, each in enumerate(levels)]
            for low, high in zip(pred.T[:half], pred.T[::-1], strict=False):
                found += [((low <= truth) & (truth <= high)).mean(), (high - low).mean()]
            return found if half else (found, (truth <= pred[:, 0]).mean())

        peers = {
            "scikit-learn": lambda: by_level(lambda *a, **k: np.array(mean_pinball_loss(*a, **k))),
            "scoringrules, by level": lambda: by_level(scoringrules.quantile_score),
            "scoringrules, NumPy": lambda: whole("numpy"),
            "scoringrules, Numba": lambda: whole("numba"),
        }
        name = f"1M rows, {len(levels)} level{'s' if half else ''}"
        return Race(name, lambda: sw.evaluate(**given), peers)

    return map(race, (np.array([0.9]), LEVELS, HUB_LEVELS))


def forecasts(kind, rng, rows, narrowing):
    """True quantiles of some kind of rows, if the outcomes' spread is not widened."""
    noise, given, levels = rng.standard_normal(rows), {}, LEVELS
    if kind == "23 levels, with groups and features":
        levels, given = HUB_LEVELS, {"by": np.arange(rows) % 4, "features": rng.random((rows, 3))}
    elif kind == "one 99% quantile":
        levels = np.array([0.99])
    elif kind == "20 tight clusters":
        given = {"cluster": np.arange(rows) % 20}
        noise = 0.9**0.5 * rng.standard_normal(20)[given["cluster"]] + 0.1**0.5 * noise
    elif kind == "in time, AR(0.9) errors":
        given = {"time": np.arange(rows)}
        noise = lfilter([0.19**0.5], [1, -0.9], rng.standard_normal(rows + 50))[50:]
    centre, noise = rng.normal(0, 3, rows), noise / narrowing
    truth, pred = centre + noise, centre[:, None] + ndtri(levels)
    if kind == "counts, mostly zeros":
        means = np.exp(centre / 3 - 1)
        truth = stats.poisson.ppf(ndtr(noise).clip(1e-12, 1 - 1e-12), means)
        pred = stats.poisson.ppf(levels, means[:, None])
    return {"y_true": truth, "y_pred": pred, "quantiles": levels, **given}


def findings_table(runs, rows=500):
    rng, table = np.random.default_rng(17), []
    for kind in (
        *("independent rows", "23 levels, with groups and features", "one 99% quantile"),
        *("counts, mostly zeros", "20 tight clusters", "in time, AR(0.9) errors"),
    ):
        shares = []
        for narrowing, codes in ((1, {"group-gap", "weak-slice", "ordered-rows"}), (0.7, set())):
            results = (sw.evaluate(**forecasts(kind, rng, rows, narrowing)) for _ in range(runs))
            wanted = {"miscovered", *codes}
            found = [any(each.code in wanted for each in result.findings) for result in results]
            shares.append(f"{np.mean(found):.1%}")
        table.append([kind, *shares])
    return markdown(["rows", "false findings", "narrow quantiles found"], table)


if __name__ == "__main__":
    if sys.argv[1] == "findings":
        table = findings_table(int(*sys.argv[2:] or [1000]))
        print(table)
        publish("quantiles.md", "findings", table)
    else:
        main("quantile", DESIGNS, races)
