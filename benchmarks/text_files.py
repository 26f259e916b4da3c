"""Reading delimited text, beside Polars' own reader. Writes the tables in docs/files.md.

python -m benchmarks.text_files [WORD...]     with words: only the jobs that have one, unpublished
"""

import gzip
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import scorewell as sw
from benchmarks.harness import best_time, duration, hardware, markdown, publish

ROWS = 2_000_000
PEAK = """import sys, time, scorewell
for path in sys.argv[1:]:
    start = time.perf_counter()
    scorewell.evaluate(data=path)
print(time.perf_counter() - start, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])
"""


def table(rows, others=0, **more):
    random = np.random.default_rng(0)
    score = random.random(rows)
    columns = {"actual": (random.random(rows) < score).astype(int), "score": score}
    unread = random.random(rows).round(4)
    return pl.DataFrame(columns | {f"c{i}": unread for i in range(others)}).with_columns(**more)


def cycling(*values):
    return (pl.int_range(pl.len()) % len(values)).replace_strict(dict(enumerate(values)))


def gzipped(path):
    path.write_bytes(gzip.compress(table(ROWS).write_csv().encode(), 1))


def saving(rows=ROWS, others=0, how=None, **more):
    return lambda path: table(rows, others, **more).write_csv(path, **(how or {}))


DAYS = (pl.int_range(pl.len()) // 2000 + 18_000).cast(pl.Date)
WORDS = pl.col("actual").replace_strict({0: "ham", 1: "spam"})
NOTES = cycling("plain", "one, two", 'a "quoted"\nnote', "très bien")
JOBS = {
    # Each has a way to save it, the other columns that are read, and the options.
    "8,000,000 rows by 2 columns": (saving(8_000_000), [], {}),
    "400,000 rows by 82 columns": (saving(400_000, 80), [], {}),
    "notes with commas, quotes, newlines and accents": (saving(note=NOTES), [], {}),
    "labels that are words": (saving(actual=WORDS), [], {"positive": "spam"}),
    "CRLF and a byte order mark": (
        saving(how={"line_terminator": "\r\n", "include_bom": True}),
        [],
        {},
    ),
    "gzip": (gzipped, [], {}),
    "a column of dates": (saving(date=DAYS), ["date"], {}),
    "`by` a column of words": (saving(area=cycling("N", "S", "W")), ["area"], {"by": "area"}),
    "`memory` of 100 MB, so in batches": (saving(), [], {"memory": "100MB"}),
}


def beside_polars(job, path):
    save, others, options = JOBS[job]
    save(path)

    def peer():
        columns = ["actual", "score", *others]
        frame = pl.read_csv(path, columns=columns, try_parse_dates="date" in others)
        return sw.evaluate(data=frame, **options)

    expected, theirs = best_time(peer, budget=1)
    found, ours = best_time(lambda: sw.evaluate(data=path, **options), budget=1)
    assert abs(found["roc_auc"].value - expected["roc_auc"].value) < 1e-12
    return [job, duration(ours), duration(theirs), f"{theirs / ours:.2f}x"]


def wide(columns, folder):
    """In a new process, which first warms up on a narrow file."""
    paths = [folder / "narrow.csv", folder / "wide.csv"]
    table(100).write_csv(paths[0])
    table(100, columns - 2).write_csv(paths[1])
    seconds, peak = subprocess.check_output([sys.executable, "-c", PEAK, *paths]).split()
    return [f"{columns:,}", duration(float(seconds)), f"{int(peak) / 1024:.0f} MiB"]


def small_files(suffix, rows, folder):
    """The processor's time for 100 files, in batches and in memory."""
    (folder := folder / f"{suffix}{rows}").mkdir()
    for number, part in enumerate(table(100 * rows).iter_slices(rows)):
        getattr(part, f"write_{suffix}")(folder / f"{number:03}.{suffix}")

    def processor_time(memory):
        start = time.process_time()
        sw.evaluate(data=folder, memory=memory)
        return time.process_time() - start

    half = 100 * rows * 50  # Of what the rows are expected to need.
    batched, whole = (min(processor_time(memory) for _ in range(4)) for memory in (half, "1GB"))
    return [
        f"{suffix}, {rows:,} rows",
        duration(batched),
        duration(whole),
        f"{batched / whole:.1f}",
    ]


def main(*words):
    def chosen(job):
        return not words or any(word in job for word in words)

    with tempfile.TemporaryDirectory() as name:
        folder, tables = Path(name), []
        rows = [beside_polars(job, folder / "table.csv") for job in JOBS if chosen(job)]
        tables.append(markdown(["file", "from its path", "through Polars", "speed"], rows))
        if chosen("wide"):
            rows = [wide(columns, folder) for columns in (1_600, 5_000, 20_000)]
            tables.append(markdown(["columns, in 100 rows", "time", "peak memory"], rows))
        if chosen("small"):
            sizes = [(suffix, rows) for suffix in ("csv", "parquet") for rows in (1_000, 10_000)]
            rows = [small_files(*each, folder) for each in sizes]
            tables.append(markdown(["each of 100 files", "in batches", "in memory", "ratio"], rows))
    text = "\n\n".join([*tables, f"Measured on {hardware('polars')}"])
    print(text)
    if not words:
        publish("files.md", "text", text)


if __name__ == "__main__":
    main(*sys.argv[1:])
