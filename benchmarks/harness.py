"""Timing, and writing measured tables into the docs."""

import platform
import re
import time
from importlib.metadata import version
from pathlib import Path

from scorewell.kernels.threads import thread_count

DOCS = Path(__file__).parents[1] / "docs"


def best_times(calls, budget=0.25):
    """Each call's value, and its best time.

    Every call warms up once. All are then timed equally often: twice, or as many times as the
    slowest fits into `budget` seconds.
    """
    values = [call() for call in calls]
    first = [_seconds(call) for call in calls]
    repeats = max(1, int(budget / max(first)))
    later = [min(_seconds(call) for _ in range(repeats)) for call in calls]
    return values, list(map(min, first, later))


def best_time(call, budget=0.25):
    """The same for a call that has no rival."""
    (value,), (seconds,) = best_times([call], budget)
    return value, seconds


def _seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def duration(seconds):
    for limit, scale, unit in ((1e-3, 1e6, "µs"), (1, 1e3, "ms"), (float("inf"), 1, "s")):
        if seconds < limit:
            return f"{seconds * scale:.{0 if seconds * scale >= 10 else 1}f} {unit}"


def times(ratio):
    return f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 0.1 else 2}f}x"


def hardware(*packages):
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", *packages))
    processor = found[1] if found else platform.processor()
    return f"{processor}, {thread_count()} cores; Python {platform.python_version()}, {versions}."


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(page, name, text):
    """Replace the part of a docs page between `<!-- name -->` and `<!-- end -->`."""
    path = DOCS / page
    before, _, rest = path.read_text().partition(f"<!-- {name} -->\n")
    path.write_text(f"{before}<!-- {name} -->\n{text}\n{rest[rest.index('<!-- end -->') :]}")
