"""What the whole tuning procedure scores on rows that it never saw."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from scorewell.checks.calibration import calibrate
from scorewell.columns.rows import Rows
from scorewell.inference.intervals import estimates
from scorewell.inference.paired import Entrant, difference
from scorewell.metrics.catalogue import METRICS
from scorewell.metrics.definition import Metric
from scorewell.results.tuning import Remedy
from scorewell.summaries.bundle import summarise
from scorewell.verbs.comparison.ranking import differences
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.models.data import Data, Split
from scorewell.verbs.models.fitting import score, stack
from scorewell.verbs.models.folds import assess_folds, pooled, widened
from scorewell.verbs.models.search import Search, held_out

LARGE_ROWS, LARGE_CLASS = 10_000, 500
"""From this size, with this many rows in the smallest class, one hold-out is precise enough."""


def is_large(data: Data) -> bool:
    smallest = np.bincount(data.rows.truth).min() if data.rows.classes else len(data)
    few_groups = data.groups is not None and data.groups.max() < 500
    return bool(len(data) >= LARGE_ROWS and smallest >= LARGE_CLASS and not few_groups)


def outer_predictions(search: Search, test: Data) -> tuple[Rows, Rows | None]:
    """What a finished search's choice predicts; and the estimator's own settings, if they fit."""
    plan, best = search.plan, search.best
    params = plan.params(best) if best else {}
    calls = [
        (plan.model(each), search.data, test, None) for each in ([params, {}] if params else [{}])
    ]
    tuned, *others = plan.workers.map(held_out, calls)
    if isinstance(tuned, Exception):
        raise tuned
    own = others[0] if others else tuned
    return tuned, None if isinstance(own, Exception) else own


def held_out_fields(
    data: Data,
    splits: Sequence[Split],
    found: Sequence[tuple[Rows, Rows | None]],
    metric: Metric,
    options: Options,
) -> dict[str, Any]:
    """The fields of a `Tuning` that come from the outer folds."""
    tuned, own = [pair[0] for pair in found], [pair[1] for pair in found if pair[1] is not None]
    confidence = widened(options.confidence, splits)

    def summaries(parts: Sequence[Rows]) -> Any:
        if (
            metric.summary == "ranks"
        ):  # Each fold's model has its own scale, so pool only the ranks.
            parts = [replace(p, score=(rankdata(p.score, axis=0) - 0.5) / len(p)) for p in parts]
        return pooled(data, splits, parts, options).summarise(options.seed)

    ours, gain = summaries(tuned), None
    if len(own) == len(tuned):
        test = difference(
            metric, Entrant.of(metric, ours), Entrant.of(metric, summaries(own)), confidence
        )
        (gain,) = differences(metric, ["tuned", "untuned"], lambda a, b: test)
    how = "a locked hold-out" if len(splits) == 1 else "nested cross-validation"
    estimate = estimates(metric, ours, confidence)[0]
    return {
        "score": replace(estimate, method=f"{how}; {estimate.method}"),
        "gain": gain,
        "evaluation": assess_folds(pooled(data, splits, tuned, options), splits, options),
        "_predictions": _predictions(splits, stack(tuned)),
    }


def _predictions(splits: Sequence[Split], rows: Rows) -> dict[str, Any]:
    places = np.concatenate([test for _, test in splits])
    rows = rows.take(order := places.argsort(kind="stable"))
    assert rows.pred is not None
    names = np.array(rows.classes)
    columns = {"row": places[order], "actual": rows.truth, "predicted": rows.pred}
    if rows.classes:
        columns |= {"actual": names[rows.truth], "predicted": names[rows.pred]}
    if rows.score is not None:
        word = "prob" if rows.probabilities else "score"
        columns |= {f"{word}_{rows.classes[code]}": values for code, values in rows.scores()}
    return columns


def remedies(search: Search) -> list[Remedy]:
    """The estimator's own settings: as they are, with class weights, and with a moved threshold."""
    plan = search.plan
    if not plan.class_weight or [r.state for r in search.records[:2]] != ["complete"] * 2:
        return []
    plain, balanced = (
        stack(
            search.plain_and_balanced.get(r.balanced)
            or search.folds(plan.params(r), search.splits, None)
        )
        for r in search.records[:2]
    )
    ways = {"as it is": plain, 'class_weight="balanced"': balanced}
    names = (
        ("recall", "precision") if plain.task == "binary" else ("recall_macro", "precision_macro")
    )
    if plain.task == "binary" and plain.score is not None:
        recall = score(METRICS["recall"], balanced)
        cut = float(np.quantile(plain.score[plain.truth == 1], 1 - recall, method="lower"))
        ways[f"threshold moved to {cut:.3g}"] = replace(
            plain, pred=(plain.score >= cut).view(np.int8)
        )
    return [
        Remedy(
            name,
            score(METRICS[names[0]], rows),
            score(METRICS[names[1]], rows),
            calibrate(summarise(rows), 0.95)[0].error if rows.probabilities else np.nan,
        )
        for name, rows in ways.items()
    ]
