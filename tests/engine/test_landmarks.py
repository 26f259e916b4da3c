"""Figures at one place in a ranking stay exact when a large input keeps only an outline of it."""

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import scorewell as sw
from scorewell.columns import rows as sampling
from scorewell.summaries import runs
from tests.engine.test_one_answer import answer, differences
from tests.metrics.test_risk_measures import NAMES, risks

ROWS = 12_000
LIMITS = ("low", "high", "p_value")


@pytest.mark.parametrize(
    ("route", "arguments"),
    [
        ("file", {"y_score": "new", "by": "shop"}),
        ("file", {"y_score": "single", "sample_weight": "weight", "cluster": "user"}),
        ("file", {"y_score": "points", "time": "day"}),
        ("file", {"y_score": "new", "baseline": "old"}),
        ("Dask", {"y_score": ["new", "old"], "metric": "ks"}),
    ],
)
def test_batches_give_the_result_of_a_frame(route, arguments, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", 1000)
    monkeypatch.setattr(runs, "OUTLINE_POINTS", 256)
    rng, (truth, score) = np.random.default_rng(0), risks(ROWS, slope=0.8)
    columns = {
        "actual": truth,
        "new": score,
        "old": score.round(1),
        "single": score.astype(np.float32),
        "points": (1000 * score).astype(int),
        "weight": rng.lognormal(size=ROWS),
        "shop": rng.choice(["east", "west"], ROWS),
        "user": rng.integers(200, size=ROWS),
        "day": rng.integers(100, size=ROWS),
    }
    frame = pl.DataFrame(columns)
    # Gini's interval follows the outline, as that of ROC AUC does.
    names = [name for name in NAMES if name != "gini"]
    if arguments["y_score"] == "points":
        names = ["ks", "lift@10%"]
    options = arguments | {"y_true": "actual", "threshold": 0.22, "metrics": [*names, "lift@77"]}
    verb = sw.compare if "metric" in options else sw.evaluate
    if route == "Dask":
        with dask.config.set(scheduler=lambda *given, **more: dask.get(*given, **more)):
            found = verb(data=dd.from_pandas(frame.to_pandas(), npartitions=3), **options)
    else:
        frame.write_parquet(tmp_path / "rows.parquet")
        found = verb(data=tmp_path / "rows.parquet", memory="400kB", **options)
    differing = differences(answer(found), answer(verb(data=frame, **options)))
    assert any("curves" in path for path in differing)
    # The limits of a gap between groups are those of ROC AUC, so they follow the outline too.
    outlined = {path for path in differing if path[0] == "gaps" and path[-1] in LIMITS}
    # The slider's stops are points of the curves.
    assert {path for path in differing if not {"curves", "stops"} & {*path}} <= outlined
    assert all(np.isclose(*differing[path], rtol=0, atol=2e-4) for path in outlined)
