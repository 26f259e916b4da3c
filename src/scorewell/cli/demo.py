"""A tour on real predictions, made by `scripts/make_demo_data.py`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import scorewell as sw

DATA = Path(__file__).parent / "data" / "flights.csv"
INTRODUCTION = """\
Will a flight arrive 15 minutes late or more? A model's predictions as each one leaves the gate,
for 8,000 flights from New York in 2013 (the nycflights13 data, CC0).
"""
_CARD = {
    "predicts": "Whether a flight will arrive 15 minutes late or more, as it leaves the gate.",
    "use": "To warn passengers who have a connection to make.",
    "data": "Flights from New York in 2013. It was fitted on odd days, and is tested on even ones.",
    "limits": ["It is not told the weather.", "Cancelled and diverted flights are left out."],
}

_WEEKS = 52
_ROWS_PER_DAY = 900
_REFERENCE_WEEKS = 8
_FIRST_FAULTY_WEEK = 30
_FIRST_UNLABELLED_WEEK = 48


def run(out: str, deliver: Callable[["sw.Evaluation"], None]) -> None:
    """Print the tour, and save its data and reports in the folder `out`."""
    from scorewell.results.files import write_whole

    print(INTRODUCTION)
    evaluation = sw.evaluate(
        data=DATA, features=["weather", "airport"], name="Late arrivals", card=_CARD
    )
    deliver(evaluation)
    print("\nWould it help to tell the model the weather?\n")
    comparison = sw.compare(y_score=["score", "with_weather"], data=DATA, name="Late arrivals")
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
    evaluation.save(folder / "card.md")
    comparison.save(folder / "comparison.html")
    monitoring.save(folder / "simulated_monitoring.html")
    print(f"\nOpen {folder / 'report.html'} for the full report. The data is beside it.")
    print("Try your own predictions: scorewell evaluate FILE")


def _simulated_year() -> "sw.Monitoring":
    """Rows drawn anew each week. After the fault, half of the delays at the gate are read as 0."""
    import numpy as np
    import polars as pl

    flights = pl.read_csv(DATA).drop("date", "with_weather")
    rng = np.random.default_rng(0)
    day = np.arange(-7 * _REFERENCE_WEEKS, 7 * _WEEKS).repeat(_ROWS_PER_DAY)
    week = day // 7
    faulty = pl.Series((week >= _FIRST_FAULTY_WEEK) & (rng.random(len(week)) < 0.5))
    punctual_score = flights.filter(pl.col("delay") == 0)["score"].median()
    rows = flights[rng.integers(0, len(flights), len(week))].with_columns(
        day=np.datetime64("2026-01-05") + day,
        delay=pl.when(faulty).then(0).otherwise("delay"),
        score=pl.when(faulty).then(punctual_score).otherwise("score"),
        actual=pl.when(pl.Series(week < _FIRST_UNLABELLED_WEEK)).then("actual"),
    )
    reference, logs = rows.filter(week < 0), rows.filter(week >= 0)
    monitoring = sw.monitor(reference, logs, time="day", every="1w", name="Late arrivals")
    return replace(monitoring, notes=["The rows are simulated."])
