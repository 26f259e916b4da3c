"""Input beyond a limit is refused before it can use much memory."""

import gc
import gzip
import tracemalloc

import numpy as np
import pytest

import scorewell as sw
from scorewell.columns.rows import Rows
from scorewell.io import formats
from tests.problems import TASKS, problem

ROWS = np.arange(200_000)
SMALL = {"x": [1.5, 2.5, 2.0]}
CALLS = {
    "limit is 5,000 classes": lambda: sw.evaluate(ROWS, ROWS, task="multiclass"),
    "at most 10,000": lambda: sw.evaluate(ROWS % 2, ROWS % 2, by={"user_id": ROWS}),
    "at most 200; join": lambda: sw.evaluate(
        ROWS % 1000, ROWS % 1000, task="multiclass", by=ROWS % 999, metrics=["accuracy"]
    ),
    "2 to 50 models": lambda: sw.compare([0, 1], {str(i): [0, 1] for i in range(51)}),
    "at most 2,000 columns": lambda: sw.evaluate([0, 1], [0, 1], features=np.zeros((2, 2001))),
    "limit is 10,000": lambda: sw.monitor(SMALL, {"x": ROWS}, every=1),
    "stray time": lambda: sw.monitor(
        SMALL, SMALL | {"t": ["2016-01-01", "2026-01-01", "2026-01-02"]}, time="t", every="1min"
    ),
}
FILES = {
    "a row of over": b"y,p\n1," + b"5" * 40_000_000,
    "20,000; drop": b"y," * 30_000 + b"\n" + b"1," * 30_000,
    "unpacks to over": b"[" + b'{"y": 1, "p": 0.5},' * 3_000_000,
}


@pytest.mark.parametrize("cause", CALLS)
def test_arguments(cause):
    tracemalloc.start()
    with pytest.raises(sw.InputError, match=cause):
        CALLS[cause]()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


@pytest.mark.parametrize("cause", FILES)
def test_files(cause, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MOST_BYTES", 1 << 25)
    (path := tmp_path / "rows.gz").write_bytes(gzip.compress(FILES[cause], 1))
    with pytest.raises(sw.InputError, match=cause):
        sw.evaluate(data=path)


@pytest.mark.parametrize("time", [None, np.arange(300)])
@pytest.mark.parametrize("task", TASKS)
def test_no_copy_of_the_rows_waits_for_the_garbage_collector(task, time):
    arguments = problem(task, 300, 0) | {"time": time, "by": np.arange(300) % 2}
    sw.evaluate(**arguments)  # Loading a kernel leaves cycles of its own.
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)  # What only the collector could free is then kept as garbage.
    try:
        sw.evaluate(**arguments)
        gc.collect()
        assert not any(type(each) is Rows for each in gc.garbage)
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
