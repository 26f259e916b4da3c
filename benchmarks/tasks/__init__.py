"""Coverage and speed of the tasks beyond one label or one amount. Each has a module here.

python -m benchmarks.tasks.quantile coverage [RUNS]
python -m benchmarks.tasks.quantile speed
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import scorewell as sw
from benchmarks.harness import best_times, duration, markdown, publish, times

POPULATION = 2_000_000
CLUSTER = 10
"""Rows in a cluster. They share 30% of the variance of their noise."""
SAMPLINGS = ("plain", "weights", "clusters")


class Design(NamedTuple):
    """`draw(normal, rows)` gives arguments of `evaluate`, from `normal(*row_shape)` alone."""

    name: str
    draw: Callable
    sizes: tuple[int, ...] = (200, 2000)
    population: int = POPULATION


class Race(NamedTuple):
    """`peers` are calls by name, which give the point values of the same metrics."""

    name: str
    ours: Callable
    peers: dict[str, Callable]


def sample(design, rng, rows, sampling="plain"):
    def normal(*shape):
        own = rng.standard_normal((rows, *shape))
        if sampling != "clusters":
            return own
        shared = rng.standard_normal((rows // CLUSTER, *shape)).repeat(CLUSTER, 0)
        return 0.7**0.5 * own + 0.3**0.5 * shared

    arguments = design.draw(normal, rows)
    if sampling == "weights":
        arguments["sample_weight"] = rng.lognormal(0, 0.6, rows)
    if sampling == "clusters":
        arguments["cluster"] = np.arange(rows) // CLUSTER
    return arguments


def coverage_table(designs, runs):
    """Each metric's worst cell under each kind of sampling, and its widths over the ideal."""
    cells, widths = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    rng = np.random.default_rng(2027)
    for design in designs:
        truths = sw.evaluate(**sample(design, rng, design.population)).metrics
        for rows in design.sizes:
            for sampling in SAMPLINGS:
                drawn = (sample(design, rng, rows, sampling) for _ in range(runs))
                for name, (value, low, high) in _intervals(drawn).items():
                    covered = np.mean((low <= truths[name].value) & (truths[name].value <= high))
                    cells[name][sampling].append(covered)
                    widths[name].append(np.mean(high - low) / (2 * 1.96 * value.std()))
                    if covered < 0.93:
                        print(f"{name}: {covered:.1%} for {design.name}, {rows} rows, {sampling}")
    rows = [
        [f"`{name}`", *(f"{min(found[each]):.1%}" for each in SAMPLINGS), _span(widths[name])]
        for name, found in cells.items()
    ]
    return markdown(["metric", "lowest", "with weights", "with clusters", "width"], rows)


def _intervals(samples):
    """For each metric: its values and their limits, in the samples where it has any."""
    found = defaultdict(list)
    for arguments in samples:
        for name, estimate in sw.evaluate(**arguments).metrics.items():
            if estimate.low is not None:
                found[name].append((estimate.value, estimate.low, estimate.high))
    return {name: np.transpose(each) for name, each in found.items()}


def _span(widths):
    return f"{min(widths):.2f} to {max(widths):.2f}"


def speed_table(races):
    rows = []
    for race in races:
        _, (ours, *others) = best_times([race.ours, *race.peers.values()], budget=1)
        theirs, peer = min(zip(others, race.peers, strict=True))
        rows.append([race.name, duration(ours), peer, duration(theirs), times(theirs / ours)])
    return markdown(["job", "scorewell", "fastest peer", "its time", "ratio"], rows)


def main(task, designs, races):
    """`races` makes them, so that the peers are needed only for timing."""
    what, *runs = sys.argv[1:]
    if what == "coverage":
        page, table = "methods.md", coverage_table(designs, int(*runs or [1000]))
    else:
        page, table = "benchmarks.md", speed_table(races())
    print(table)
    publish(page, f"{task} {what}", table)
