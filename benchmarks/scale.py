"""Time and peak memory on files larger than memory. Writes a table in docs/scale.md.

python -m benchmarks.scale [MILLIONS...]     needs about 20 bytes of temporary disk for each row
python -m benchmarks.scale growth            how time and memory grow with rows and with files
python -m benchmarks.scale json              JSON Lines beside Polars' own reader
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import distributed
import polars as pl

import scorewell as sw
from benchmarks.harness import best_time, duration, hardware, markdown, publish, times
from benchmarks.verbs import predictions
from scorewell.errors import plural

FILE_ROWS = 10_000_000
OURS = "import scorewell as sw; area = sw.evaluate(data=folder)['roc_auc'].value"
THEIRS = """import pandas as pd; from sklearn.metrics import roc_auc_score
rows = pd.read_parquet(folder); area = roc_auc_score(rows.y_true, rows.y_score)"""
PEAK = "print([area, int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])])"

MEMORY, CAP = "32MB", 1 << 30
"""What `growth` allows, and the bytes of data beyond which the system refuses it more."""
CAPPED = f"""import resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}))
import scorewell as sw
sw.evaluate(data=sys.argv[1], memory="50kB")
start = time.perf_counter()
rows = sw.evaluate(data=sys.argv[2], memory="{MEMORY}").rows
peak = int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])
print([rows, time.perf_counter() - start, peak / 2**10])"""


def in_process(code, folder):
    """A whole process's AUC, seconds and peak GiB."""
    start = perf_counter()
    out = subprocess.check_output(
        [sys.executable, "-c", f"folder = {str(folder)!r}\n{code}\n{PEAK}"]
    )
    area, peak = json.loads(out)
    return area, perf_counter() - start, peak / 2**20


def on_workers(folder, count):
    """The AUC, seconds, and bytes that passed between workers."""
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # Dask limits its workers' threads through this process's environment, which later runs inherit.
    with patch.dict(os.environ), distributed.Client(n_workers=count, **local) as client:
        start = perf_counter()
        area = sw.evaluate(data=folder, scheduler=client.scheduler.address)["roc_auc"].value
        taken = perf_counter() - start
        moved = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return area, taken, sum(moved.values())


def main(*millions):
    rows, sizes = [], [int(m) * 1_000_000 for m in millions or (100, 500)]
    with tempfile.TemporaryDirectory() as folder:
        for size in sizes:
            for number in range(size // FILE_ROWS):
                if not (path := Path(folder, f"{number:03}.parquet")).exists():
                    truth, score = predictions(FILE_ROWS, number)
                    pl.DataFrame({"y_true": truth, "y_score": score}).write_parquet(path)
            area, taken, peak = in_process(OURS, folder)
            rows.append(
                [
                    f"{size:,}",
                    "scorewell",
                    duration(taken),
                    f"{taken / size * 1e9:.0f} ns",
                    f"{peak:.2f} GiB",
                ]
            )
            print(rows[-1], flush=True)
            if size == sizes[0]:
                expected, slow, peak = in_process(THEIRS, folder)
                assert abs(area - expected) < 1e-12
                rows.append(
                    [
                        f"{size:,}",
                        "pandas and scikit-learn, AUC alone",
                        f"{duration(slow)} ({times(slow / taken)})",
                        f"{slow / size * 1e9:.0f} ns",
                        f"{peak:.2f} GiB",
                    ]
                )
                for count in (1, 2):
                    found, taken, moved = on_workers(folder, count)
                    assert abs(found - expected) < 1e-12
                    rows.append(
                        [
                            f"{size:,}",
                            f"Dask, {plural(count, 'worker')}; {moved / 1e6:,.0f} MB moved",
                            duration(taken),
                            f"{taken / size * 1e9:.0f} ns",
                            "",
                        ]
                    )
                    print(rows[-2:], flush=True)
                minutes, traffic = taken * 10e9 / size / 60, moved * 10e9 / size / 1e9
    projection = (
        f"A projection, not a measurement: at the two-worker rate, 10 billion rows would take "
        f"{minutes:.0f} minutes and move {traffic:.0f} GB, with 80 GB of scores held by the "
        "workers."
    )
    table = markdown(["rows", "run by", "time", "for each row", "peak memory"], rows)
    if not millions:
        machine = hardware("polars", "dask", "scikit-learn")
        publish("scale.md", "scale", f"{table}\n\n{projection}\n\nMeasured on {machine}")


def scored(rows, seed=0):
    return pl.DataFrame(predictions(rows, seed), schema=["y_true", "y_score"])


def write_folder(path, rows, each=4000):
    for number in range(rows // each):
        (folder := path / f"shard={number}").mkdir(parents=True)
        scored(each, number).write_parquet(folder / "part.parquet")


GROWING = {
    "Parquet, a folder of files of 4,000 rows": (write_folder, [40_000, 400_000, 4_000_000]),
    "Parquet, one file": (lambda path, rows: scored(rows).write_parquet(path), [2e6, 2e7]),
    "Parquet, one row group": (
        lambda path, rows: scored(rows).write_parquet(path, row_group_size=rows),
        [2.5e6, 2.5e7],
    ),
    "JSON Lines": (lambda path, rows: scored(rows).write_ndjson(path), [5e5, 5e6]),
}


def growth():
    """Each input in a new process, which has warmed up on a small file."""
    table = []
    for name, (write, sizes) in GROWING.items():
        for size in map(int, sizes):
            with tempfile.TemporaryDirectory() as folder:
                scored(2000).write_parquet(small := Path(folder, "small"))
                write(path := Path(folder, "input"), size)
                out = subprocess.check_output([sys.executable, "-c", CAPPED, small, path])
            rows, taken, peak = json.loads(out)
            assert rows == size
            each = f"{taken / size * 1e9:,.0f} ns"
            table.append([name, f"{size:,}", duration(taken), each, f"{peak:.0f} MiB"])
            print(table[-1], flush=True)
    header = ["input", "rows", "time", "for each row", "peak memory"]
    publish("scale.md", "growth", f"{markdown(header, table)}\n\nMeasured on {hardware('polars')}")


def json_lines(rows=500_000):
    """Polars takes its types from the first 100 lines, unless it is told to look at all."""
    frame = scored(rows).with_columns(
        doc=pl.struct(id=pl.int_range(rows), text=pl.lit("a few words"))
    )
    with tempfile.TemporaryDirectory() as folder:
        frame.write_ndjson(path := Path(folder, "log.jsonl"))

        def timed(read):
            return best_time(lambda: sw.evaluate(data=read(), cluster=False)["roc_auc"].value)

        area, ours = timed(lambda: path)
        table = [["the path", duration(ours), ""]]
        for lines in (100, None):
            expected, theirs = timed(partial(pl.read_ndjson, path, infer_schema_length=lines))
            assert area == expected
            name = f"`pl.read_ndjson(path, infer_schema_length={lines})`"
            table.append([name, duration(theirs), f"{theirs / ours:.2f}x"])
    print(text := markdown(["`evaluate` on", "time", "the path's speed against it"], table))
    publish("scale.md", "json", text)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["growth"]:
            growth()
        case ["json"]:
            json_lines()
        case millions:
            main(*millions)
