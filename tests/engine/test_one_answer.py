"""The same rows give the same result, however they arrive.

Every task is tried with each entry of `VARIANTS`, by each route that the verb has. To cover a new
option, add a variant, and any column that it needs to `rows_for`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from math import isclose

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from scipy.stats import norm

import scorewell as sw
from scorewell.columns import rows as sampling
from scorewell.columns.roles import ROLES
from scorewell.engine import large
from scorewell.metrics.registry import METRICS
from scorewell.verbs.monitoring import stretches
from tests.problems import TASKS

ROWS = 900
SMALL_SAMPLE = 600
SMALL_MEMORY = "80kB"
PARTS = list(pairwise([0, 5, 5, 400, ROWS]))
"""Uneven, with one empty and one too short to hold every class."""
OUTLINE_ERROR = 0.02
"""How far an outline may move an interval's end or a test's z, as a share of the width or of z."""

CLASSES = {"binary": ["no", "yes"], "multiclass": ["ant", "bee", "cat"]}
COLUMNS = {
    "binary": {"y_score": "new"},
    "multiclass": {"y_pred": "new", "y_score": ["prob_cat", "prob_ant", "prob_bee"]},
    "regression": {"y_pred": "new"},
}


@dataclass
class Variant:
    """Arguments for some verbs. Columns are given by name."""

    name: str
    arguments: dict = field(default_factory=dict)
    verbs: tuple[str, ...] = ("evaluate", "compare")


VARIANTS = [
    Variant("plain", verbs=("evaluate", "compare", "monitor")),
    Variant("weights and groups", {"sample_weight": "weight", "by": ["shop", "age"]}),
    Variant("bands in clusters", {"by": ["age"], "cluster": "user"}),
    Variant("clusters and gaps", {"y_true": "patchy", "cluster": "user", "missing": "drop"}),
    Variant("features and time", {"features": ["age", "shop"], "time": "hour"}, ("evaluate",)),
    Variant("series in time", {"time": "day", "series": "shop", "horizon": 2, "by": "shop"}),
    Variant("clusters in time", {"time": "hour", "cluster": "user", "sample_weight": "weight"}),
    Variant("own baseline", {"baseline": "old"}, ("evaluate",)),
    Variant("windows of rows", {"every": 200, "features": ["age", "shop"]}, ("monitor",)),
    Variant("days", {"time": "hour", "every": "7d"}, ("monitor",)),
]


@cache
def rows_for(task, seed=0, noise=1.0):
    """Two models' predictions. The rows are sorted by the truth, so no part is like the whole."""
    rng = np.random.default_rng([seed, TASKS.index(task)])
    age = rng.uniform(20, 70, ROWS)
    spread = noise * np.where(age > 60, 3.0, 1.0)
    if task == "regression":
        truth = rng.normal(20, 3, ROWS)
        new = truth + rng.normal(0.3, spread)
        columns = {"actual": truth, "new": new, "old": new + rng.normal(0, 1, ROWS)}
    else:
        names = np.array(CLASSES[task])
        codes = rng.integers(len(names), size=ROWS)
        logits = 1.5 * np.eye(len(names))[codes]
        logits += spread[:, None] * rng.normal(size=logits.shape)
        new, old = softmax(logits, 1), softmax(logits + rng.normal(size=logits.shape), 1)
        columns = {"actual": names[codes]}
        if task == "binary":
            columns |= {"new": new[:, 1].round(2), "old": old[:, 1]}
        else:
            columns |= {"new": names[new.argmax(1)], "old": names[old.argmax(1)]}
            columns |= {f"prob_{name}": new[:, code] for code, name in enumerate(names)}
    columns |= {
        "age": age,
        "shop": rng.choice(["east", "north", "west"], ROWS),
        "user": rng.integers(60, size=ROWS),
        "weight": rng.choice([0, 0.5, 1, 2.5], ROWS),
        "hour": np.datetime64("2024-01-01", "us") + rng.permutation(ROWS).astype("m8[h]"),
    }
    frame = pl.DataFrame(columns).sort("actual", maintain_order=True)
    patchy = pl.when(pl.int_range(ROWS) % 50 > 5).then("actual")
    return frame.with_columns(patchy=patchy, day=pl.col("hour").dt.truncate("1d"))


def arguments_for(verb, task, variant):
    columns = COLUMNS[task]
    if verb == "compare":
        columns = {"y_score" if task == "binary" else "y_pred": ["new", "old"]}
    return {"y_true": "actual"} | columns | variant.arguments


def run(verb, task, data, arguments):
    if verb == "monitor":
        return sw.monitor(rows_for(task, seed=1, noise=0.5), data, **arguments)
    return getattr(sw, verb)(data=data, **arguments)


def as_arrays(frame, folder):
    return {column.name: column.to_numpy() for column in frame}


def as_pandas(frame, folder):
    return frame.to_pandas()


def as_csv(frame, folder):
    frame.write_csv(folder / "rows.csv")
    return folder / "rows.csv"


def as_parquet(frame, folder):
    frame.write_parquet(folder / "rows.parquet")
    return folder / "rows.parquet"


def as_csv_files(frame, folder):
    for number, (start, stop) in enumerate(PARTS):
        frame[start:stop].write_csv(folder / f"{number}.csv")
    return folder


def as_dask(frame, folder):
    return dd.from_pandas(frame.to_pandas(), npartitions=3)


@dataclass
class Route:
    name: str
    store: Callable
    options: dict = field(default_factory=dict)
    verbs: tuple[str, ...] = ("evaluate", "compare", "monitor")


WHOLE = [
    Route("arrays", as_arrays),
    Route("pandas", as_pandas),
    Route("CSV", as_csv),
    Route("Parquet", as_parquet),
    Route("files", as_csv_files),
]
BATCHED = [
    Route("CSV batches", as_csv_files, {"memory": SMALL_MEMORY}),
    Route("Parquet batches", as_parquet, {"memory": SMALL_MEMORY}),
    Route("Dask", as_dask, verbs=("evaluate", "compare")),
]


def cases(routes, verbs=("evaluate", "compare", "monitor")):
    return [
        pytest.param(verb, variant, route, id=f"{verb}, {variant.name}, {route.name}")
        for verb in verbs
        for variant in VARIANTS
        for route in routes
        if verb in variant.verbs and verb in route.verbs
    ]


def leaves(value, path=()):
    """Each number, word or null of nested lists and dictionaries, by its path."""
    if not isinstance(value, dict | list):
        return {path: value}
    found = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        found |= leaves(item, (*path, key))
    return found


def answer(result):
    """All that a result says, but for where its rows came from."""
    return {path: v for path, v in leaves(result.to_dict()).items() if "sources" not in path}


def alike(ours, theirs):
    """Sums that are taken in another order may differ in their last digits."""
    if isinstance(ours, float) and isinstance(theirs, float):
        return isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12)
    return ours == theirs


def differences(ours, theirs):
    pairs = {path: (ours.get(path, "absent"), theirs.get(path, "absent")) for path in ours | theirs}
    return {path: pair for path, pair in pairs.items() if not alike(*pair)}


def assert_same(found, expected):
    assert differences(answer(found), answer(expected)) == {}


def follows_outline(path, pair, expected):
    """Whether a difference is one that an outline of the sorted values accounts for.

    Beyond the sample, the values of metrics of ranks are exact, but the points of a curve and each
    row's influence on such a metric are taken from an outline.
    """
    if "curves" in path or "stops" in path or "short_threshold" in path:
        return True
    if "loadings" in path:
        return METRICS[path[-2]].summary in ("ranks", "sizes")
    *estimate, part = path
    if part not in ("low", "high", "classical_low", "classical_high", "p_value", "p_adjusted"):
        return False
    metric = expected.get((*estimate, "metric"), estimate[-1])
    if metric not in METRICS or METRICS[metric].summary not in ("ranks", "sizes"):
        return False
    if part.startswith("p_"):
        if path[0] == "group_differences":  # Undo Bonferroni's correction, to get the test's z.
            pair = np.divide(pair, len({key[1] for key in expected if key[0] == path[0]}))
        return isclose(*norm.isf(np.divide(pair, 2)), rel_tol=OUTLINE_ERROR)
    width = expected[*estimate, "high"] - expected[*estimate, "low"]
    return isclose(*pair, abs_tol=OUTLINE_ERROR * width)


@pytest.fixture(autouse=True)
def dask_in_this_thread():
    """A scheduler that is not one of Dask's own is treated as a cluster is."""
    with dask.config.set(scheduler=lambda *given, **more: dask.get(*given, **more)):
        yield


@pytest.fixture
def batched(monkeypatch):
    """A list that grows whenever a verb reads its input in parts."""
    calls = []

    def record(module, name):
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: calls.append(name) or original(*given))

    record(large, "read_in_batches")
    record(stretches, "file_partitions")
    return calls


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("verb", "variant", "route"), cases(WHOLE + BATCHED))
def test_every_route_gives_the_result_of_a_polars_frame(
    verb, variant, route, task, tmp_path, batched
):
    frame, arguments = rows_for(task), arguments_for(verb, task, variant)
    found = run(verb, task, route.store(frame, tmp_path), arguments | route.options)
    assert bool(batched) == (route in BATCHED)
    assert_same(found, run(verb, task, frame, arguments))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("verb", "variant", "route"), cases(BATCHED, ("evaluate", "compare")))
def test_batches_that_outgrow_the_sample_give_it_too(
    verb, variant, route, task, tmp_path, batched, monkeypatch
):
    monkeypatch.setattr(sampling, "SAMPLE", SMALL_SAMPLE)
    frame, arguments = rows_for(task), arguments_for(verb, task, variant)
    found = run(verb, task, route.store(frame, tmp_path), arguments | route.options)
    assert batched
    expected = answer(run(verb, task, frame, arguments))
    differing = differences(answer(found), expected).items()
    assert {path: v for path, v in differing if not follows_outline(path, v, expected)} == {}


@pytest.mark.parametrize(("task", "route"), [("binary", BATCHED[0]), ("multiclass", BATCHED[2])])
def test_logits_and_ignored_rows_give_it_too(task, route, tmp_path, batched, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", SMALL_SAMPLE)
    scores = "old" if task == "binary" else COLUMNS[task]["y_score"]
    frame = rows_for(task).with_columns(
        pl.col(scores) * 100 - 50, pl.col("patchy").fill_null("pad")
    )
    arguments = {"y_true": "patchy", "y_score": scores, "logits": True, "ignore": "pad"}
    if task == "multiclass":
        arguments |= {"require": "top_2_accuracy>=0.8", "by": "shop"}
    found = run("evaluate", task, route.store(frame, tmp_path), arguments | route.options)
    assert batched
    expected = answer(run("evaluate", task, frame, arguments))
    differing = differences(answer(found), expected).items()
    assert {path: v for path, v in differing if not follows_outline(path, v, expected)} == {}


def with_values(arguments, frame):
    """The arguments with each column's values in place of its name."""
    return {key: frame[value] if key in ROLES else value for key, value in arguments.items()}


def variants_of(verb, without=()):
    chosen = [v for v in VARIANTS if verb in v.verbs and v.arguments.keys().isdisjoint(without)]
    return [pytest.param(variant, id=variant.name) for variant in chosen]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("variant", variants_of("evaluate"))
def test_values_give_the_result_of_their_names(variant, task):
    frame, arguments = rows_for(task), arguments_for("evaluate", task, variant)
    found = sw.evaluate(**with_values(arguments, frame))
    assert_same(found, sw.evaluate(data=frame, **arguments))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("variant", variants_of("evaluate", without=("features",)))
def test_an_evaluator_gives_the_result_of_evaluate(variant, task):
    frame, arguments = rows_for(task), arguments_for("evaluate", task, variant)
    columns = {key: value for key, value in arguments.items() if key in ROLES}
    evaluator = sw.Evaluator(**{key: arguments[key] for key in arguments.keys() - columns.keys()})
    for start, stop in PARTS:
        evaluator.update(**with_values(columns, frame[start:stop]))
    assert_same(evaluator.result(), sw.evaluate(data=frame, **arguments))


@pytest.mark.parametrize(
    ("verb", "variant", "route"),
    [
        ("evaluate", VARIANTS[1], BATCHED[0]),
        ("evaluate", VARIANTS[7], BATCHED[2]),
        ("compare", VARIANTS[6], BATCHED[1]),
        ("monitor", VARIANTS[0], BATCHED[0]),
    ],
)
def test_ratings_give_one_answer(verb, variant, route, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", SMALL_SAMPLE)
    frame, scale = rows_for("multiclass"), {"task": "ordinal", "labels": ["cat", "ant", "bee"]}
    arguments = {"y_true": "actual", "y_pred": ["new", "old"] if verb == "compare" else "new"}
    arguments |= variant.arguments | scale
    found = run(verb, "multiclass", route.store(frame, tmp_path), arguments | route.options)
    assert_same(found, run(verb, "multiclass", frame, arguments))


@pytest.mark.parametrize(
    ("verb", "variant", "route"),
    [
        ("evaluate", VARIANTS[1], BATCHED[0]),
        ("compare", VARIANTS[6], BATCHED[2]),
        ("monitor", VARIANTS[0], BATCHED[1]),
    ],
)
def test_quantiles_give_one_answer(verb, variant, route, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE", SMALL_SAMPLE)
    frame, pred = rows_for("regression"), ["new", "old"]
    if verb == "compare":
        pred = {"one": pred, "other": pred[::-1]}
    arguments = {"y_true": "actual", "y_pred": pred, "quantiles": [0.75, 0.25]} | variant.arguments
    found = run(verb, "regression", route.store(frame, tmp_path), arguments | route.options)
    assert_same(found, run(verb, "regression", frame, arguments))


@pytest.mark.parametrize("memory", ["1GB", SMALL_MEMORY])
def test_times_that_turn_from_numbers_to_dates_are_refused(memory, tmp_path):
    frame = rows_for("regression")
    frame.with_columns(hour=pl.int_range(ROWS)).write_csv(tmp_path / "1.csv")
    frame.write_csv(tmp_path / "2.csv")
    with pytest.raises(sw.InputError, match=r"column 'hour' (has .* unreadable times|mixes kinds)"):
        sw.evaluate(data=tmp_path, y_pred="new", time="hour", memory=memory)
