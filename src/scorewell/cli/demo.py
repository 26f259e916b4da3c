"""A tour on real predictions, made by `scripts/make_demo_data.py`."""

from collections.abc import Callable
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
    folder = Path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise sw.InputError(f"cannot make {out}: {error.strerror}; choose another folder") from None
    write_whole(folder / DATA.name, DATA.read_bytes())
    evaluation.save(folder / "evaluation.json")
    evaluation.save(folder / "report.html")
    comparison.save(folder / "comparison.html")
    print(f"\nOpen {folder / 'report.html'} for the full report. The data is beside it.")
    print("Try your own predictions: scorewell evaluate FILE")
