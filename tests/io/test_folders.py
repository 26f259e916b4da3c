from datetime import date, timedelta

import polars as pl
import pyarrow.dataset as ds
import pytest

import scorewell as sw
from tests.problems import problem, values

ARGUMENTS = problem("binary", 120, 0)
FRAME = pl.DataFrame({key: ARGUMENTS[key] for key in ("y_true", "y_score")})
REGIONS = FRAME.with_columns(region=pl.Series(["a b/c", "é=5%", None] * 40))


def by_pyarrow(form):
    def write(frame, folder, keys):
        hive = {"partitioning": keys, "partitioning_flavor": "hive"}
        ds.write_dataset(frame.to_arrow(), folder, format=form, **hive)

    return write


def by_duckdb(form):
    def write(frame, folder, keys):
        rows = pytest.importorskip("duckdb").from_arrow(frame.to_arrow())
        rows.query("rows", f"copy rows to '{folder}' (format {form}, partition_by ({keys[0]}))")

    return write


def by_polars(frame, folder, keys):
    frame.write_parquet(folder, partition_by=keys)  # It keeps the keys in the files too.


WRITERS = [by_pyarrow("parquet"), by_pyarrow("csv"), by_duckdb("csv"), by_polars]


def groups(result):
    return {each.value: (each.rows, each["roc_auc"].value) for each in result.slices}


@pytest.mark.parametrize("write", WRITERS)
def test_folders_become_columns(write, tmp_path):
    write(REGIONS, folder := tmp_path / "run=7", ["region"])
    for hidden in ("_SUCCESS", "_temporary/0/a.csv", "region=x/.a.crc", "region=x/_tmp/a.csv"):
        (folder / hidden).parent.mkdir(parents=True, exist_ok=True)
        (folder / hidden).write_text("y_true,y_score\n1,0.5\n")
    (folder / "region=x" / "part-0.csv").touch()
    asked = {"by": "region", "metrics": ["roc_auc"]}
    expected = groups(sw.evaluate(data=REGIONS, **asked))
    for data, memory in ((folder.as_uri(), "1GB"), (folder / "**" / "*", "10kB")):
        assert groups(sw.evaluate(data=data, memory=memory, **asked)) == expected
    with pytest.raises(sw.InputError, match=r"no column 'run'.* 'y_score', 'region'$"):
        sw.evaluate(data=folder, by="run")


def test_keys_are_typed_and_serve_any_role(tmp_path):
    days = [date(2026, 1, 1) + timedelta(row // 30) for row in range(120)]
    frame = FRAME.with_columns(day=pl.Series(days), _shard=pl.Series([9, 10] * 60))
    by_pyarrow("csv")(frame, tmp_path, ["day", "_shard", "y_true"])
    found, expected = (sw.evaluate(data=data, by="_shard") for data in (tmp_path, frame))
    assert list(groups(found)) == [9, 10]
    assert values(found) == pytest.approx(values(expected))
    (tmp_path / "day=2026-01-04" / "just-begun.csv").touch()
    watched = sw.monitor(frame, tmp_path, time="day", every="1d", features=["_shard"])
    assert [window.rows for window in watched.windows] == [30] * 4


def test_a_glob_may_ask_for_hidden_files(tmp_path):
    FRAME.write_csv(tmp_path / "_scores.csv")
    assert sw.evaluate(data=tmp_path / "_*.csv").rows == 120


@pytest.mark.parametrize(
    ("sign", "files", "kind"),
    [("_delta_log/0.json", "", "Delta"), ("metadata/v1.metadata.json", "data", "Iceberg")],
)
def test_a_table_with_a_history_is_refused(sign, files, kind, tmp_path):
    table = tmp_path / "table"
    by_polars(REGIONS, table / files, ["y_true"])
    (table / sign).parent.mkdir()
    (table / sign).write_text("{}")
    for data in (tmp_path, table, table / files / "y_true=1", table / "**" / "*.parquet"):
        with pytest.raises(sw.InputError, match=f"table holds an? {kind} table.*scan_delta"):
            sw.evaluate(data=data)
