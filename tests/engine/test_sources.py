"""Inputs that must be read once, or a little at a time; and the processes that read them."""

import os
import signal
import subprocess
import sys

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import scorewell as sw
from scorewell.io import columnar, forks
from tests.problems import problem, values

ARGUMENTS = problem("binary", 600, 0)
FRAME = pl.DataFrame({key: ARGUMENTS[key] for key in ("y_true", "y_score")})
EXPECTED = pytest.approx(values(sw.evaluate(data=FRAME)))

STREAMS = {
    "reader": lambda table: table.to_reader(100),
    "scanner": lambda table: ds.dataset(table).scanner(),
    "DuckDB": lambda table: pytest.importorskip("duckdb").from_arrow(table.to_reader(100)),
}


@pytest.mark.parametrize("memory", ["1GB", "20kB"])
@pytest.mark.parametrize("kind", STREAMS)
def test_an_arrow_stream(kind, memory, monkeypatch):
    monkeypatch.setattr(columnar, "STREAM_ROWS", 250)
    result = sw.evaluate(data=STREAMS[kind](FRAME.to_arrow()), memory=memory)
    assert (values(result), result.sources) == (EXPECTED, [])


def test_streams_in_other_verbs():
    def stream():
        return FRAME.to_arrow().to_reader()

    assert sw.compare(data={"a": stream(), "b": stream()}).rows == 600
    assert [each.rows for each in sw.monitor(stream(), stream(), every=300).windows] == [300, 300]
    with pytest.raises(sw.InputError, match="no rows"):
        sw.evaluate(data=FRAME.clear().to_arrow().to_reader())


def test_a_lazy_frame_keeps_its_rows_together_and_computes_no_other_column():
    rng = np.random.default_rng(0)
    shuffled = FRAME.lazy().map_batches(lambda rows: rows[rng.permutation(len(rows))])
    query = shuffled.with_columns(unneeded=pl.format("word {}", "y_true").cast(pl.Int8))
    assert values(sw.evaluate(data=query)) == EXPECTED


@pytest.mark.parametrize("scheduler", ["threads", lambda *given, **more: dask.get(*given, **more)])
def test_the_work_behind_a_dask_frame_is_done_once(scheduler, tmp_path):
    def counted(part):
        with (tmp_path / "calls").open("a") as calls:
            calls.write(".")
        return part

    rows = FRAME.to_pandas()
    data = dd.from_pandas(rows, npartitions=3).map_partitions(counted, meta=rows[:0])
    with dask.config.set(scheduler=scheduler):
        assert values(sw.evaluate(data=data)) == EXPECTED
        assert (tmp_path / "calls").read_text() == "..."
        sw.monitor(FRAME, data, every=300)
        assert (tmp_path / "calls").read_text() == "......"


def test_a_huge_row_group_is_read_by_pages(tmp_path, monkeypatch):
    sizes, by_pages = [], columnar._by_pages

    def measured(*arguments):
        for frame in by_pages(*arguments):
            sizes.append(len(frame))
            yield frame

    monkeypatch.setattr(columnar, "HUGE_ROW_GROUP", 500)
    monkeypatch.setattr(columnar, "_by_pages", measured)
    nested = FRAME.select("y_true", model=pl.struct(other=1, p="y_score"))
    pq.write_table(nested.to_arrow(), path := tmp_path / "a.parquet")
    assert values(sw.evaluate(y_score="model.p", data=path, memory="30kB")) == EXPECTED
    assert max(sizes) == 50


def in_a_fork(work):
    """The child's process id. Its status is 0 if `work` gives something true."""
    if child := os.fork():
        return child
    try:
        signal.alarm(20)
        os._exit(0 if work() else 1)
    finally:
        os._exit(2)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_refused_and_does_not_hang(tmp_path, monkeypatch):
    def is_refused():
        with pytest.raises(sw.InputError, match=r"forked.*spawn"):
            sw.evaluate(data=path)
        with pytest.raises(sw.InputError, match=r"forked.*spawn"):
            sw.evaluate([1.5, 2, 3], [1, 2, 4], time=["2026-01-01", "2026-01-02", "2026-01-03"])
        return True

    monkeypatch.setattr(forks, "PATIENCE", 0.1)
    FRAME.write_csv(path := tmp_path / "a.csv")
    sw.evaluate(data=path)
    assert os.waitpid(in_a_fork(is_refused), 0)[1] == 0


WAITS_WITH_SPILLS = """
import os, sys, time, scorewell as sw
from scorewell.io.spills import SpillFile

def write_and_wait(self, pieces, write=SpillFile.write):
    write(self, pieces)
    print(flush=True)
    time.sleep(60)

SpillFile.write = write_and_wait
sw.monitor(sys.argv[1], sys.argv[1], time="time", every="1h", memory="20kB")
"""


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs Linux")
def test_a_terminated_run_leaves_nothing(tmp_path):
    FRAME.with_columns(time=pl.from_epoch(pl.int_range(600) * 60)).write_parquet(tmp_path / "a")
    (spare := tmp_path / "spare").mkdir()
    command = [sys.executable, "-c", WAITS_WITH_SPILLS, tmp_path / "a"]
    environment = os.environ | {"TMPDIR": str(spare)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        opened = [os.readlink(each) for each in os.scandir(f"/proc/{process.pid}/fd")]
        process.terminate()
    assert any(name.startswith(str(spare)) for name in opened)
    assert (process.returncode, list(spare.iterdir())) == (-signal.SIGTERM, [])
