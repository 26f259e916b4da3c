"""Merging a unit's equal rows must change no result."""

import numpy as np
import pytest

import scorewell as sw
from scorewell.summaries import batch, tallies
from scorewell.summaries.units import Arrangement

ROWS = 220_000


def _inputs(kind):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, ROWS)
    pred = np.where(rng.random(ROWS) < 0.6, truth, rng.integers(0, 3, ROWS))
    gaps = rng.random(ROWS) < 0.02
    ratings = {"y_true": truth, "y_pred": pred, "task": "ordinal"}
    return {
        "ratings": ratings,
        "weighted": ratings | {"sample_weight": rng.random(ROWS)},
        "clusters": ratings | {"cluster": rng.integers(0, 50, ROWS), "by": truth % 2},
        "baseline": ratings | {"baseline": rng.integers(0, 3, ROWS)},
        "stray ratings": ratings | {"y_pred": np.where(gaps, np.nan, pred), "missing": "wrong"},
        "stray labels": {
            "y_true": truth % 2,
            "y_pred": np.where(gaps, np.nan, pred % 2),
            "missing": "wrong",
        },
        "marks": {"grade": truth == pred},
        "scores": {"grade": truth + pred + 1.0, "sample_weight": rng.random(ROWS)},
    }[kind]


@pytest.mark.parametrize(
    "kind",
    [
        *("ratings", "weighted", "clusters", "baseline"),
        *("stray ratings", "stray labels", "marks", "scores"),
    ],
)
def test_a_tally_gives_what_the_rows_do(kind, monkeypatch):
    given, made = _inputs(kind), []

    def watched(*arguments):
        made.append(tallies.tally_rows(*arguments))
        return made[-1]

    monkeypatch.setattr(batch, "tally_rows", watched)
    ours = sw.evaluate(**given)
    assert made[0] is not None
    monkeypatch.setattr(batch, "tally_rows", lambda *_: None)
    plain = sw.evaluate(**given)

    assert (ours.verdict, ours.findings) == (plain.verdict, plain.findings)
    for part, same in zip([ours, *ours.slices], [plain, *plain.slices], strict=True):
        for name, estimate in part.metrics.items():
            for field in ("value", "low", "high", "baseline"):
                expected = getattr(same.metrics[name], field)
                assert getattr(estimate, field) == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("kind", ["ratings", "marks"])
def test_tallied_rows_are_not_put_in_order(kind, monkeypatch):
    moved, move = [], Arrangement.move
    monkeypatch.setattr(Arrangement, "move", lambda *given: moved.append(1) or move(*given))
    sw.evaluate(**_inputs(kind))
    assert not moved


@pytest.mark.parametrize("odd", [0.5, -1])
def test_a_late_grade_that_is_no_code_counts_as_it_is(odd):
    grades = np.append(np.arange(ROWS) % 2, odd)
    (estimate,) = sw.evaluate(grade=grades).metrics.values()
    assert estimate.value == pytest.approx(grades.mean(), abs=1e-12)
