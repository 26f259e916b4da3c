"""What does `time=` add to the time of `evaluate`? Writes a table in docs/time.md.

python -m benchmarks.time_cost
"""

import timeit
from functools import partial

import numpy as np
from scipy.special import expit

import scorewell as sw
from benchmarks.harness import duration, hardware, markdown, publish

ROWS = 10_000_000
START = np.datetime64("2020-01-01", "us")


def cases():
    """A name, the predictions, and the arguments that put them in time."""
    rng, row = np.random.default_rng(0), np.arange(ROWS)
    walk, order = rng.normal(size=ROWS).cumsum(), rng.permutation(ROWS)
    amounts = {"y_true": walk, "y_pred": walk + rng.normal(size=ROWS)}
    truth = rng.random(ROWS) < 0.3
    classes = {"y_true": truth, "y_score": expit(truth + rng.normal(size=ROWS))}
    minutes, days = START + row.astype("m8[m]"), START + (row // 10_000).astype("m8[D]")
    shuffled = {role: values[order] for role, values in amounts.items()}
    yield "two classes, in order", classes, {"time": minutes}
    yield "two classes, shuffled", classes, {"time": minutes[order]}
    yield "one series, in order", amounts, {"time": minutes}
    yield "one series, shuffled", shuffled, {"time": minutes[order]}
    yield "10,000 series, by day", amounts, {"time": days, "series": row % 10_000}


def warm_time(arguments):
    """The first call also pays for memory that the process has never touched."""
    sw.evaluate(**arguments)
    return min(timeit.repeat(partial(sw.evaluate, **arguments), number=1, repeat=5))


def main():
    rows = []
    for name, given, timing in cases():
        without, timed = warm_time(given), warm_time(given | timing)
        rows.append([name, duration(without), duration(timed), f"{timed / without:.2f}x"])
    table = markdown(["10M rows", "without", "with `time=`", "ratio"], rows)
    publish("time.md", "cost", f"{table}\n\n{hardware()}")


if __name__ == "__main__":
    main()
