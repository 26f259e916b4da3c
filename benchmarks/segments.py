"""Both kinds of error of `monitor` with `by=`. Writes tables in docs/monitoring.md.

python -m benchmarks.segments [RUNS]

It needs the same data as benchmarks.real_logs.
"""

import sys
from collections import defaultdict

import numpy as np
import polars as pl
from sklearn.mixture import GaussianMixture

import scorewell as sw
from benchmarks.alarms import MONDAY, TRAFFIC, traffic
from benchmarks.harness import markdown, publish
from benchmarks.real_logs import QUIET_DAYS, bikes, flights, monitored, profile, shuffled
from scorewell.verbs.monitoring.evidence import BUDGET_SHARES, significance_levels

BROKEN_DAYS = 28
NEEDING_LABELS = ("performance", "calibration")
DAYS = {"1d": 1, "1w": 7}
DRAWS = 100_000


def faults(log, rows, rng):
    """For each fault: the predictions with it."""
    everyone, score = log.rows["predicted"], pl.col("predicted")
    own = everyone.filter(log.rows["segment"] == log.small_segment)
    classes, odds = rows["actual"].dtype == pl.Boolean, 7 * score / (1 - score)
    return {
        "random": pl.Series(rng.choice(everyone.to_numpy(), len(rows))),
        "shuffled": pl.Series(rng.choice(own.to_numpy(), len(rows))),
        "constant": pl.lit(own.mean()),
        "shifted": odds / (1 + odds) if classes else score + own.std(),
        "halved": score / 2,
        "inverted": (1 if classes else 2 * own.mean()) - score,
    }


def measure(log, every, runs):
    """For each fault: the window that first catches it in each run, with labels and without."""
    rng, found = np.random.default_rng(2027), defaultdict(list)
    first, segment = QUIET_DAYS // DAYS[every], f"segment = {log.small_segment}"
    for _ in range(runs):
        reference, logs = shuffled(log, rng)
        known = profile(log, reference, by="segment")
        quiet = monitored(known, logs, every)
        finished = sum(window.finished for window in quiet.windows)
        found["as they were"].append(len({alert.window for alert in quiet.alerts}) / finished)
        window = (pl.col("day") - logs["day"].min()).dt.total_days() // DAYS[every]
        logs = logs.filter(window < first + BROKEN_DAYS // DAYS[every])
        broken = (pl.col("segment") == log.small_segment) & (window >= first)
        for name, scores in faults(log, logs, rng).items():
            rows = logs.with_columns(predicted=pl.when(broken).then(scores).otherwise("predicted"))
            alerts = monitored(known, rows, every).alerts
            own = [each for each in alerts if each.segment == segment and each.window >= first]
            unaided = [each for each in own if each.kind not in NEEDING_LABELS]
            found[name].append(
                [some[0].window - first + 1 if some else np.inf for some in (own, unaided)]
            )
    return {
        name: f"{np.mean(each):.1%}" if name == "as they were" else in_words(*np.transpose(each))
        for name, each in found.items()
    }


def in_words(with_labels, without):
    needed = np.quantile(with_labels, 0.9, method="inverted_cdf")
    wait = f"{needed:.0f}" if np.isfinite(needed) else "-"
    return f"{np.mean(with_labels == 1):.0%} ({np.mean(without == 1):.0%}), {wait}"


def best_possible(log, every):
    """The power of Neyman and Pearson's test of random predictions, in the first broken window.

    It knows the fault, takes rows to be independent, and has the segment's whole budget. Scores are
    taken to be true probabilities, and amounts to follow mixtures of normal distributions.
    """
    rng, own = np.random.default_rng(0), log.rows.filter(pl.col("segment") == log.small_segment)
    actual = rng.choice(own["actual"].to_numpy(), DRAWS)
    unrelated = rng.choice(log.rows["predicted"].to_numpy(), DRAWS)
    if actual.dtype == bool:
        rate = actual.mean()
        ratios = np.log(np.where(actual, rate / unrelated, (1 - rate) / (1 - unrelated)))
    else:
        good = GaussianMixture(3, random_state=0).fit(own["actual", "predicted"].to_numpy())
        bad = GaussianMixture(8, random_state=0).fit(np.column_stack([actual, unrelated]))
        draws, _ = bad.sample(DRAWS)
        ratios = bad.score_samples(draws) - good.score_samples(draws)
    rows = round(len(own) / log.rows["day"].n_unique() * DAYS[every])
    sums = np.sort(rng.choice(ratios, (DRAWS // 5, rows)).sum(1))[::-1]
    false_alarms = np.exp(-sums).cumsum() / len(sums)  # By importance sampling.
    windows = QUIET_DAYS // DAYS[every] + 1
    budget = sum(significance_levels(family, 1, windows)[-1] for family in BUDGET_SHARES)
    return np.mean(false_alarms <= budget / 2 / log.rows["segment"].n_unique())


def real_table(runs):
    cells = {}
    for name, log in {"bikes": bikes(), "flights": flights()}.items():
        for every, words in (("1d", "daily"), ("1w", "weekly")):
            ideal = {"random, by an ideal test": f"{best_possible(log, every):.0%}"}
            cells[f"{name}, {words}"] = measure(log, every, runs) | ideal
    rows = [[name, *(cell[name] for cell in cells.values())] for name in cells["bikes, daily"]]
    return markdown(["the segment's predictions", *cells], rows)


def false_alarms(runs, amounts, **effects):
    """The share of runs that have any alert, with 56 days of reference and 52 of logs."""
    rng, noisy = np.random.default_rng([2027, amounts, len(effects)]), 0
    options = {"time": "at", "every": "1d", "by": "region", "features": "basket"}
    options |= {"y_pred" if amounts else "y_score": "score"}
    options |= {"cluster": "user"} if "user_effect" in effects else {}
    for _ in range(runs):
        rows = traffic(rng, 56 + 52, **effects)
        rows = rows.with_columns(region=rng.choice(4, len(rows), p=[0.03, 0.07, 0.3, 0.6]))
        if amounts:  # The errors are log-normal, and share the traffic's effects.
            rows = rows.with_columns(actual=pl.col("score") * pl.col("basket"))
        early = pl.col("at") < MONDAY + np.timedelta64(56, "D")
        noisy += bool(sw.monitor(rows.filter(early), rows.filter(~early), **options).alerts)
    return noisy / runs


def traffic_table(runs):
    rows = [
        [
            name,
            *(f"{false_alarms(runs, amounts, **TRAFFIC[name]):.0%}" for amounts in (False, True)),
        ]
        for name in ("independent rows", "all three")
    ]
    return markdown(["traffic in four segments", "classes", "skewed amounts"], rows)


def main(runs=50):
    publish("monitoring.md", "segments", real_table(int(runs)))
    publish("monitoring.md", "quiet segments", traffic_table(2 * int(runs)))


if __name__ == "__main__":
    main(*sys.argv[1:])
