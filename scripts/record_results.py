"""Record what the verbs give for many inputs, to show that a change of design changes no result.

python -m scripts.record_results before.json              # on the old code
python -m scripts.record_results after.json before.json   # on the new: prints what differs
"""

import contextlib
import json
import math
import sys
import tempfile
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import scorewell as sw

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
TASKS = ("binary", "rare", "multiclass", "regression")
UNSTEADY = ("seconds", "version", "sources", "date")


def table(task, rows, seed=0):
    """Rows with two models' predictions, some faults to find, and every kind of extra column."""
    rng = np.random.default_rng([seed, rows])
    age, zone = rng.normal(50, 12, rows), rng.choice(["north", "south", "east"], rows)
    weak = (age > 60) & (zone == "east")
    columns = {
        "age": age,
        "zone": zone,
        "weight": rng.uniform(0.2, 3, rows) * (rng.random(rows) > 0.02),
        "user": rng.integers(0, min(rows // 5 + 1, 900), rows),
        "at": np.datetime64("2026-01-05") + np.arange(rows) * 60 // rows,
    }
    if task == "regression":
        signal = rng.normal(20, 4, rows)
        actual = signal + 0.002 * (age - 50) ** 2 + rng.standard_t(4, rows) * (1 + 2 * weak)
        rival = signal + rng.normal(0, 0.5, rows)
        return pl.DataFrame(columns | {"actual": actual, "predicted": signal, "rival": rival})
    if task == "multiclass":
        names, codes = np.array(["ant", "bee", "cow"]), rng.integers(0, 3, rows)
        scores = softmax(rng.normal(size=(rows, 3)) + 1.5 * np.eye(3)[codes] * ~weak[:, None], 1)
        columns |= {f"prob_{name}": scores[:, place] for place, name in enumerate(names)}
        rival = np.where(rng.random(rows) < 0.7, codes, rng.integers(0, 3, rows))
        labels = {"actual": codes, "predicted": scores.argmax(1), "rival": rival}
        return pl.DataFrame(columns | {name: names[each] for name, each in labels.items()})
    odds = 2 * rng.normal(size=rows) - (4 if task == "rare" else 0.5)
    actual = (rng.random(rows) < expit(0.8 * odds * ~weak)).astype(int)
    rival = expit(odds + rng.normal(0, 0.5, rows))
    return pl.DataFrame(columns | {"actual": actual, "score": expit(odds), "rival": rival})


def evaluations():
    extras = {
        "plain": {},
        "weights": {"sample_weight": "weight"},
        "clusters": {"cluster": "user"},
        "all": {"sample_weight": "weight", "cluster": "user", "by": ["zone"], "confidence": 0.9},
        "patterns": {"features": ["age", "zone"], "by": "zone", "seed": 3},
        "time": {"time": "at"},
    }
    for task, rows, extra in product(TASKS, (4, 40, 3000, 250_000), extras):
        data = table(task, rows).drop([] if extra == "time" else ["at"])
        yield f"evaluate {task} {rows} {extra}", partial(sw.evaluate, data=data, **extras[extra])
    choices = [
        {"threshold": 0.3},
        {"threshold": 7.0},
        {"threshold": "f1"},
        {"threshold": "recall>=0.8", "cluster": "user"},
        {"threshold": "precision>=0.6", "sample_weight": "weight"},
        {"threshold": "precision>=0.999"},
        {"costs": {"fp": 1, "fn": 5}},
        {"positive": 0},
        {"y_score": "age"},
        {"y_score": "age", "features": ["zone"]},
        {"y_score": "actual"},
        {"metrics": ["f1", "recall"], "require": ["recall>=0.3", "brier<=0.1"]},
        {"metrics": ["log_loss"]},
        {"metrics": ["average_precision"]},
        {"metrics": ["kappa"]},
        {"metrics": ["mae"]},
        {"metrics": ["median_absolute_error", "bias"]},
        {"metrics": ["max_error"]},
        {"n_features": 3},
        {"y_pred": "rival"},
        {"labels": ["ant", "bee", "cow", "doe"], "y_pred": "rival"},
        {"metrics": [sw.Metric("f2", lambda c: 5 * c.tp / (5 * c.tp + 4 * c.fn + c.fp))]},
        {"metrics": [sw.Metric.from_loss("short", lambda y, p: np.maximum(y - p.T, 0).T)]},
    ]
    for task, (number, options) in product(TASKS, enumerate(choices)):
        data = table(task, 2000)
        yield f"evaluate {task} choice {number}", partial(sw.evaluate, data=data, **options)


def comparisons():
    extras = [{}, {"cluster": "user"}, {"sample_weight": "weight"}, {"champion": "rival"}]
    for task, rows, (number, extra) in product(TASKS, (30, 3000, 60_000), enumerate(extras)):
        data = table(task, rows)
        models = {"y_score": ["score", "rival"]}
        if "predicted" in data:
            models = {"y_pred": ["predicted", "rival"]}
        yield f"compare {task} {rows} {number}", partial(sw.compare, data=data, **models, **extra)


def monitorings():
    for task, every in product(TASKS, (1500, "1w", "1mo", "36h")):
        reference, logs = table(task, 4000).drop("at"), table(task, 6000, 1)
        late = pl.int_range(6000) > 4500
        logs = logs.with_columns(
            pl.when(late).then(None).otherwise("actual").alias("actual"),
            pl.when(late).then(pl.col("age") + 9).otherwise("age").alias("age"),
        )
        call = partial(sw.monitor, reference, logs, time="at", every=every)
        yield f"monitor {task} {every}", call


def fits():
    for task in TASKS:
        data = table(task, 400)
        score = "predicted" if task == "regression" else data.columns[5 + (task != "multiclass")]
        inputs, target = data.select("age", score).to_numpy(), data["actual"].to_numpy()
        model = Ridge() if task == "regression" else LogisticRegression()
        validate = partial(sw.cross_validate, model, inputs, target)
        yield f"cross_validate {task}", partial(validate, learning_curve=True, by=data["zone"])
        yield f"cross_validate {task} groups", partial(validate, groups=data["user"])
        yield f"cross_validate {task} repeats", partial(validate, repeats=2)
        yield f"cross_validate {task} time", partial(validate, time=data["at"])
        yield f"tune {task}", partial(sw.tune, model, inputs, target, trials=4)
        if task == "regression":
            yield "ols", partial(sw.ols, inputs, target)
        else:
            rivals = {"tree": DecisionTreeClassifier(max_depth=2), "svm": LinearSVC()}
            yield f"cross_validate {task} two", partial(sw.cross_validate, rivals, inputs, target)


def files():
    for task, suffix, memory in product(TASKS, ("csv", "parquet"), ("1GB", "200kB")):
        path = f"{task}.{suffix}"
        getattr(table(task, 3000), f"write_{suffix}")(path)
        call = partial(sw.evaluate, data=path, by="zone", memory=memory)
        yield f"file {task} {suffix} {memory}", call
    for path in sorted(SHARED.glob("*/*.csv")):
        for positive in (None, "2:Y", "Class1"):
            call = partial(sw.evaluate, data=path, positive=positive)
            yield f"shared {path.name} {positive}", call


def outcome(call):
    try:
        result = call()
    except sw.InputError as error:
        return {"error": str(error)}
    text = "" if isinstance(result, sw.Tuning) else str(result)
    return result.to_dict() | {"text": text}


def differences(old, new, path=""):
    """Where two JSON values differ by more than rounding."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in dict.fromkeys([*old, *new]):
            if key not in UNSTEADY:
                yield from differences(old.get(key), new.get(key), f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}/{place}")
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12):
            yield f"{path}: {old} became {new}"
    elif old != new:
        yield f"{path}: {old!r:.300} became {new!r:.300}"


def main(target, earlier=None):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        calls = [*evaluations(), *comparisons(), *monitorings(), *fits(), *files()]
        recorded = {name: outcome(call) for name, call in calls}
    Path(target).write_text(json.dumps(recorded))
    if earlier:
        before = json.loads(Path(earlier).read_text())
        changed = {name: list(differences(before[name], recorded[name])) for name in before}
        for name, lines in changed.items():
            if lines:
                print(f"{name}: {len(lines)} differences", *lines[:3], sep="\n  ")
        print(f"{sum(not lines for lines in changed.values())} of {len(before)} are unchanged")


if __name__ == "__main__":
    main(*sys.argv[1:])
