"""A tour on real predictions, made by `scripts/make_demo_data.py`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import scorewell as sw

DATA = Path(__file__).parent / "data" / "doctor_visits.csv"
INTRODUCTION = """\
Who will see a doctor ten or more times in a year? A logistic model's out-of-fold predictions
for people in the RAND Health Insurance Experiment (public domain).
"""

_WEEKS = 52
_ROWS_PER_WEEK = 8_000
_REFERENCE_ROWS = 50_000
_FIRST_FAULTY_WEEK = 30
_FIRST_UNLABELLED_WEEK = 48


def run(out: str, deliver: Callable[["sw.Evaluation"], None]) -> None:
    """Print the tour, and save its data and reports in the folder `out`."""
    from scorewell.results.files import write_whole

    print(INTRODUCTION)
    features = ["health", "limited_mobility", "chronic_diseases"]
    evaluation = sw.evaluate(data=DATA, features=features)
    deliver(evaluation)
    print("\nWould it help to know how people rate their health?\n")
    comparison = sw.compare(y_score=["score", "with_health"], data=DATA, metric="roc_auc")
    print(comparison.verdict)
    print(
        f"\nA simulated year in production, in which a fault sets in after "
        f"week {_FIRST_FAULTY_WEEK}:\n"
    )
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
    """Rows drawn anew each week. After the fault, half of the people's diseases go unrecorded."""
    import numpy as np
    import polars as pl

    people = pl.read_csv(DATA).drop("with_health")
    rng = np.random.default_rng(0)
    week = np.arange(_WEEKS).repeat(_ROWS_PER_WEEK)
    faulty = pl.Series((week >= _FIRST_FAULTY_WEEK) & (rng.random(len(week)) < 0.5))
    healthy_score = people.filter(pl.col("chronic_diseases") == 0)["score"].median()
    logs = people[rng.integers(0, len(people), len(week))].with_columns(
        day=np.datetime64("2026-01-05") + 7 * week,
        chronic_diseases=pl.when(faulty).then(0).otherwise("chronic_diseases"),
        score=pl.when(faulty).then(healthy_score).otherwise("score"),
        actual=pl.when(pl.Series(week < _FIRST_UNLABELLED_WEEK)).then("actual"),
    )
    reference = people[rng.integers(0, len(people), _REFERENCE_ROWS)]
    monitoring = sw.monitor(reference, logs, time="day", every="1w")
    return replace(monitoring, notes=["The rows are simulated."])
