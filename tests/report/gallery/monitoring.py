"""Monitoring runs."""

import numpy as np
import polars as pl
from scipy.special import expit

import scorewell as sw

START = np.datetime64("2026-01-05")
INCOME = "household_income_in_the_twelve_months_before_the_application"
SHOP = "北海道札幌市中央区の店舗"


def days(first, count, each=200, seed=0):
    """Healthy rows of a binary model, from the `first` day after `START`."""
    rng, rows = np.random.default_rng([seed, first + 1000]), count * each
    signal = rng.normal(0, 1.5, rows)
    return pl.DataFrame(
        {
            "day": START + first + np.arange(count).repeat(each),
            "actual": rng.random(rows) < expit(signal),
            "score": expit(signal),
            INCOME: rng.lognormal(15, 0.5, rows),
            "age": rng.integers(18, 90, rows),
            "shop": rng.choice([SHOP, "north", "south", "west"], rows),
        }
    )


def from_day(day):
    return pl.col("day") >= START + day


def watch(logs, **options):
    return sw.monitor(days(-28, 28), logs, time="day", **options)


def healthy():
    return watch(days(0, 87))


def broken_shop():
    """One shop's scores turn round, incomes rise, and ages go missing for two weeks."""
    in_shop = from_day(56) & (pl.col("shop") == SHOP)
    logs = days(0, 112).with_columns(
        pl.when(from_day(70)).then(2 * pl.col(INCOME)).otherwise(INCOME).alias(INCOME),
        score=pl.when(in_shop).then(1 - pl.col("score")).otherwise("score"),
        age=pl.when(~from_day(14) | from_day(28)).then("age"),
        actual=pl.when(~from_day(98)).then("actual"),
    )
    return watch(logs, by="shop")


def many_incidents(windows=1000, columns=30):
    """No labels, windows that are counts of rows, and columns that come and go."""
    rng = np.random.default_rng(0)

    def rows(count, shifts):
        values = 1e-5 * (rng.normal(size=(columns, count)) + shifts)
        return {f"sensor_{place}_of_the_cooling_line": each for place, each in enumerate(values)}

    shifts = 3.0 * (rng.random((columns, windows)) < 0.01)
    shifts[:20, -50:] = 3
    reference, logs = rows(3000, 0), rows(40 * windows, shifts.repeat(40, 1))
    reference["score"], logs["score"] = rng.random(3000), rng.random(40 * windows)
    return sw.monitor(reference, logs, y_score="score", every=40)


def one_window():
    """Amounts in the millions, with no time, whose predictions have fallen behind."""

    def rows(count, growth, seed):
        rng = np.random.default_rng(seed)
        predicted = rng.lognormal(15, 0.3, count)
        towns = [f"{SHOP} {place}" for place in rng.zipf(2 - growth / 2, count) % 60]
        actual = predicted * rng.normal(growth, 0.1, count)
        return {"actual": actual, "predicted": predicted, "town": towns}

    return sw.monitor(rows(4000, 1, 0), rows(3000, 1.4, 1), features="town")


PAGES = {
    "healthy_logs": healthy,
    "broken_shop": broken_shop,
    "many_incidents": many_incidents,
    "one_window": one_window,
}
