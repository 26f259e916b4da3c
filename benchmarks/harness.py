"""Timing, and writing measured tables into the docs."""

import os
import platform
import re
import time
from importlib.metadata import version
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
SLOW = 1.5
"""Seconds. A call that takes longer is run twice, and a quicker one at least four times."""


def best_time(call, budget=0.25):
    """The value, and the best time of as many calls as fit the budget. Even a slow one warms up."""
    times = []
    while len(times) < (2 if times and min(times) > SLOW else 4) or sum(times) < budget:
        start = time.perf_counter()
        value = call()
        times.append(time.perf_counter() - start)
    return value, min(times)


def duration(seconds):
    for limit, scale, unit in ((1e-3, 1e6, "µs"), (1, 1e3, "ms"), (float("inf"), 1, "s")):
        if seconds < limit:
            return f"{seconds * scale:.{0 if seconds * scale >= 10 else 1}f} {unit}"


def times(ratio):
    return f"{ratio:,.{0 if ratio >= 10 else 1}f}x"


def hardware(*packages):
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", *packages))
    processor = found[1] if found else platform.processor()
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}."


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(page, name, text):
    """Replace the part of a docs page between `<!-- name -->` and `<!-- end -->`."""
    path = DOCS / page
    before, _, rest = path.read_text().partition(f"<!-- {name} -->\n")
    path.write_text(f"{before}<!-- {name} -->\n{text}\n{rest[rest.index('<!-- end -->') :]}")
