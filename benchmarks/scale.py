"""Time and peak memory on files larger than memory. Writes a table in docs/scale.md.

python -m benchmarks.scale [MILLIONS...]     needs about 20 bytes of temporary disk for each row
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import distributed
import polars as pl

import scorewell as sw
from benchmarks.harness import duration, hardware, markdown, publish, times
from benchmarks.verbs import predictions
from scorewell.errors import plural

FILE_ROWS = 10_000_000
OURS = "import scorewell as sw; area = sw.evaluate(data=folder)['roc_auc'].value"
THEIRS = """import pandas as pd; from sklearn.metrics import roc_auc_score
rows = pd.read_parquet(folder); area = roc_auc_score(rows.y_true, rows.y_score)"""
PEAK = "print([area, int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])])"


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
    with distributed.Client(n_workers=count, **local) as client:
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


if __name__ == "__main__":
    main(*sys.argv[1:])
