"""A tour on real predictions, made by `scripts/make_demo_data.py`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import scorewell as sw

DATA = Path(__file__).parent / "data" / "doctor_visits.csv"
INTRODUCTION = """\
Who will see a doctor ten or more times in a year? A logistic model's out-of-fold predictions
for people in the RAND Health Insurance Experiment (public domain).
"""


def run(out: str, deliver: Callable[..., Any]) -> None:
    from scorewell.results.files import write_whole

    print(INTRODUCTION)
    features = ["health", "limited_mobility", "chronic_diseases"]
    evaluation = sw.evaluate(data=DATA, features=features)
    deliver(evaluation)
    print("\nWould it help to know how people rate their health?\n")
    comparison = sw.compare(y_score=["score", "with_health"], data=DATA, metric="roc_auc")
    print(comparison.verdict)
    print("\nA simulated year in production, in which a fault sets in after week 30:\n")
    monitoring = _simulated_year()
    print(monitoring.verdict)
    folder = Path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise sw.InputError(f"cannot make {out}: {error.strerror}; choose another folder") from None
    write_whole(folder / DATA.name, DATA.read_bytes())
    evaluation.save(folder / "evaluation.json")
    evaluation.save(folder / "report.html")
    comparison.save(folder / "comparison.html")
    monitoring.save(folder / "simulated_monitoring.html")
    print(f"\nOpen {folder / 'report.html'} for the full report. The data is beside it.")
    print("Try your own predictions: scorewell evaluate FILE")


def _simulated_year() -> "sw.Monitoring":
    """Rows drawn anew each week. From week 30 on, half of the people's diseases go unrecorded."""
    import numpy as np
    import polars as pl

    people, rng, size = pl.read_csv(DATA).drop("with_health"), np.random.default_rng(0), 8_000
    week = np.arange(52 * size) // size
    faulty = pl.Series((week >= 30) & (rng.random(len(week)) < 0.5))
    healthy_score = people.filter(pl.col("chronic_diseases") == 0)["score"].median()
    logs = people[rng.integers(0, len(people), len(week))].with_columns(
        day=np.datetime64("2026-01-05") + 7 * week,
        chronic_diseases=pl.when(faulty).then(0).otherwise("chronic_diseases"),
        score=pl.when(faulty).then(healthy_score).otherwise("score"),
        actual=pl.when(pl.Series(week < 48)).then("actual"),
    )
    reference = people[rng.integers(0, len(people), 50_000)]
    return replace(
        sw.monitor(reference, logs, time="day", every="1w"), notes=["The rows are simulated."]
    )
