"""Give the readers damaged files of every format. Each must end in a result or an `InputError`.

python -m scripts.fuzz_readers [CASES [FIRST_SEED]]

A seed makes one case, so `1 SEED` repeats it. Cases run in a child process, which is replaced if
one of them crashes it or hangs.
"""

import gzip
import io
import multiprocessing
import random
import sys
import tempfile
import traceback
from collections import Counter
from functools import cache
from pathlib import Path

import polars as pl

import scorewell as sw

SECONDS = 30
"""For one case, which may have to compile kernels."""
SOUND = ("result", "refused")
ROWS = 60
ENCODINGS = ["utf-16", "utf-16-be", "utf-32", "utf-8-sig", "cp1252", "cp037"]
SCRAPS = [
    *(bytes([byte]) for byte in b'",;\t\n\r\0\xff[]{}'),
    b"1e999",
    b"NaN",
    b"Total",
    b"9" * 40,
]


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


@cache
def samples():
    draw = random.Random(0)
    score = [round(draw.random(), 3) for _ in range(ROWS)]
    frame = pl.DataFrame(
        {
            "actual": [int(draw.random() < p) for p in score],
            "score": score,
            "note": [draw.choice(["très", 'a "b", c', "two\nlines"]) for _ in score],
            "date": [f"2026-01-{1 + row // 3:02}" for row in range(ROWS)],
        }
    )
    amounts = frame.with_columns(actual=pl.col("score") * 9 + 0.1).rename({"score": "predicted"})
    vectors = frame.with_columns(score=pl.format("[{} {}]", 1 - pl.col("score"), "score"))
    return {
        "csv": written(frame.write_csv),
        "amounts": written(amounts.write_csv),
        "vectors": written(vectors.write_csv),
        "tsv": frame.write_csv(separator="\t", line_terminator="\r\n").encode(),
        "decimal commas": amounts.write_csv(separator=";", decimal_comma=True).encode(),
        "spaces": frame.write_csv(separator=" ").encode(),
        "parquet": written(frame.write_parquet),
        "arrow": written(frame.write_ipc),
        "arrow stream": written(frame.write_ipc_stream),
        "json lines": written(frame.write_ndjson),
        "json": written(frame.write_json),
        "xlsx": written(frame.write_excel),
    }


def damaged(content, draw):
    """What was done, and the bytes."""
    start, end = sorted(draw.randrange(len(content) + 1) for _ in range(2))
    other = draw.choice(list(samples().values()))
    versions = {
        "truncated": content[:end],
        "beheaded": content[start:],
        "cut": content[:start] + content[end:],
        "repeated": content[:end] + content[start:],
        "spliced": content[:start] + other[draw.randrange(len(other)) :],
        "inserted": content[:start] + draw.choice(SCRAPS) + content[start:],
        "overwritten": content[:start] + draw.randbytes(1) + content[start + 1 :],
        "re-encoded": content.decode(errors="replace").encode(draw.choice(ENCODINGS), "replace"),
        "gzipped": gzip.compress(content, mtime=0),
    }
    return draw.choice(list(versions.items()))


def case(seed):
    """Its description, its bytes, and the memory that it is read within."""
    draw = random.Random(seed)
    name, content = draw.choice(list(samples().items()))
    for _ in range(draw.choice([1, 1, 2, 3])):
        damage, content = damaged(content, draw)
        name += f", {damage}"
    return name, content, draw.choice(["1GB", "1GB", 3000])


def outcome(seed, folder):
    """One of `SOUND`, or else what went wrong."""
    _, content, memory = case(seed)
    (path := Path(folder, "case")).write_bytes(content)
    try:
        sw.evaluate(data=path, memory=memory)
    except sw.InputError:
        return "refused"
    except (Exception, pl.exceptions.PanicException):
        return traceback.format_exc(limit=-4)
    return "result"


def serve(seeds, folder, pipe):
    for seed in seeds:
        pipe.send(outcome(seed, folder))


def outcomes(seeds):
    """Each seed with its outcome. The parent only watches, so a crash or a hang is one too."""
    context, waiting = multiprocessing.get_context("spawn"), list(seeds)
    with tempfile.TemporaryDirectory() as folder:
        while waiting:
            ours, theirs = context.Pipe(duplex=False)
            child = context.Process(target=serve, args=(waiting, folder, theirs), daemon=True)
            child.start()
            theirs.close()
            found = None
            while waiting and found not in ("crashed", "hung"):
                try:
                    found = ours.recv() if ours.poll(SECONDS) else "hung"
                except EOFError:
                    found = "crashed"
                yield waiting.pop(0), found
            child.kill()
            child.join()


def main(cases=2000, first=0):
    counts = Counter()
    for seed, found in outcomes(range(first, first + cases)):
        counts[found if found in SOUND else "fault"] += 1
        if found not in SOUND:
            print(f"seed {seed} ({case(seed)[0]}): {found}", flush=True)
    print(dict(counts))
    return 1 if counts["fault"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
