"""Ids keep every digit. These are so long that floats would make them all the same."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import scorewell as sw

ROWS = 120
FIRST_ID = 9_000_000_000_000_000_000

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=ROWS)
SCORE = (TRUTH + 2 * RNG.random(ROWS)) / 3
SHUFFLED = RNG.permutation(ROWS)


def as_decimals(ids):
    return [None if each is None else Decimal(each) for each in ids]


CONTAINERS = {
    "list": list,
    "list of Decimal": as_decimals,
    "pandas Int64": lambda ids: pd.Series(ids, dtype="Int64"),
    "pandas Decimal": lambda ids: pd.Series(as_decimals(ids)),
    "Polars Int64": lambda ids: pl.Series(ids, dtype=pl.Int64),
    "Polars Decimal": lambda ids: pl.Series(as_decimals(ids), dtype=pl.Decimal(20, 0)),
    "Arrow int64": lambda ids: pa.array(ids, pa.int64()),
    "Arrow decimal": lambda ids: pa.array(as_decimals(ids), pa.decimal128(20, 0)),
}


def users(first):
    """Thirty users. The last row has none."""
    return [*(first + row % 30 for row in range(ROWS - 1)), None]


def with_short_ids():
    return sw.evaluate(TRUTH, y_score=SCORE, cluster=users(0), missing="drop")


@pytest.mark.parametrize("container", CONTAINERS)
def test_long_ids_make_the_clusters_that_short_ones_do(container):
    ids = CONTAINERS[container](users(FIRST_ID))
    assert sw.evaluate(TRUTH, y_score=SCORE, cluster=ids, missing="drop") == with_short_ids()


@pytest.mark.parametrize("memory", ["1GB", "8kB"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_long_ids_in_a_file(suffix, memory, tmp_path):
    frame = pl.DataFrame({"actual": TRUTH, "score": SCORE, "user": users(FIRST_ID)})
    getattr(frame, f"write_{suffix}")(tmp_path / f"rows.{suffix}")
    options = {"data": tmp_path, "memory": memory}
    clustered = sw.evaluate(cluster="user", missing="drop", **options)
    assert clustered.metrics == with_short_ids().metrics
    groups = {each.value for each in sw.evaluate(by="user", **options).slices}
    assert groups == set(users(FIRST_ID))


def test_long_ids_in_an_evaluator_when_only_some_batches_have_gaps():
    ids, evaluator = pd.Series(users(FIRST_ID), dtype="Int64"), sw.Evaluator(missing="drop")
    for rows in (slice(60), slice(60, ROWS)):
        evaluator.update(TRUTH[rows], y_score=SCORE[rows], cluster=ids[rows])
    assert evaluator.result() == with_short_ids()


@pytest.mark.parametrize("container", [*CONTAINERS, "CSV"])
def test_long_keys_join_outcomes_to_their_own_rows(container, tmp_path):
    keys = [FIRST_ID + row for row in range(ROWS)]
    late = {"id": [keys[row] for row in SHUFFLED], "actual": TRUTH[SHUFFLED]}
    if container == "CSV":
        outcomes = tmp_path / "outcomes.csv"
        pl.DataFrame(late).write_csv(outcomes)
    else:
        outcomes = late | {"id": CONTAINERS[container](late["id"])}
    reference, logs = {"actual": TRUTH, "score": SCORE}, {"id": keys, "score": SCORE}
    (window,) = sw.monitor(reference, logs, outcomes=outcomes, key="id", every=ROWS).windows
    assert window.labelled == ROWS
    assert window.metrics["roc_auc"].value == pytest.approx(roc_auc_score(TRUTH, SCORE))


def test_long_keys_pair_the_rows_of_two_models(tmp_path):
    frame = pl.DataFrame({"id": FIRST_ID + np.arange(ROWS), "actual": TRUTH, "score": SCORE})
    frame[SHUFFLED].write_csv(tmp_path / "shuffled.csv")
    decimals = frame.cast({"id": pl.Decimal(20, 0)})
    result = sw.compare(data={"a": decimals, "b": tmp_path / "shuffled.csv"}, key="id")
    assert result.models["b"]["roc_auc"].value == pytest.approx(roc_auc_score(TRUTH, SCORE))
    assert result.difference("a", "b").value == 0


@pytest.mark.parametrize("memory", ["1GB", "8kB"])
def test_long_ids_beside_a_file_that_stores_floats(memory, tmp_path):
    frame = pl.DataFrame({"actual": TRUTH, "score": SCORE, "user": users(FIRST_ID)})
    frame.write_parquet(tmp_path / "1.parquet")
    frame[:2].with_columns(user=pl.Series([7.0, np.nan])).write_parquet(tmp_path / "2.parquet")
    result = sw.evaluate(data=tmp_path, by="user", memory=memory)
    assert {each.value for each in result.slices} == {7, *users(FIRST_ID)}


def test_fractions_beside_long_integers_are_not_cut_off(tmp_path):
    pl.DataFrame({"actual": [FIRST_ID], "predicted": [FIRST_ID]}).write_parquet(
        tmp_path / "1.parquet"
    )
    pl.DataFrame({"actual": [1.75], "predicted": [1.25]}).write_parquet(tmp_path / "2.parquet")
    assert sw.evaluate(data=tmp_path)["mae"].value == 0.25


@pytest.mark.parametrize("memory", ["1GB", "4kB"])
def test_na_is_a_gap_among_numbered_ids_but_an_id_among_words(memory, tmp_path):
    frame = pl.DataFrame({"actual": TRUTH, "score": SCORE, "user": users(FIRST_ID)})
    frame.write_csv(tmp_path / "1.csv", null_value="NA")
    options = {"data": tmp_path, "cluster": "user", "missing": "drop", "memory": memory}
    assert sw.evaluate(**options).metrics == with_short_ids().metrics
    frame[:1].with_columns(user=pl.lit("EU")).write_csv(tmp_path / "2.csv")
    assert sw.evaluate(**options).rows == ROWS + 1
