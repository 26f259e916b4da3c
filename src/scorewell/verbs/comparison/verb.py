"""The `compare` verb."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from scorewell.aliases import ArrayLike, Label, Task
from scorewell.checks.thresholds import parse_rule
from scorewell.checks.verdict import headline
from scorewell.errors import InputError, listing, option
from scorewell.inference.paired import Entrant, difference
from scorewell.io.gather import Request, opened
from scorewell.io.names import FileOptions
from scorewell.metrics import catalogue, formulas
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison, Difference
from scorewell.summaries.bundle import Summaries
from scorewell.verbs.comparison.pairing import own_tables, pair_in_batches, pair_models
from scorewell.verbs.comparison.ranking import differences, no_worse, rank, requirements_of
from scorewell.verbs.evaluation.assess import assess
from scorewell.verbs.evaluation.options import Options, parse_memory
from scorewell.verbs.evaluation.prepare import Prepared


def compare(
    y_true: ArrayLike = None,
    y_pred: Mapping[str, ArrayLike] | Sequence[str] | None = None,
    *,
    y_score: Mapping[str, ArrayLike] | Sequence[str] | None = None,
    metric: str | Metric | None = None,
    data: Any = None,
    key: str | None = None,
    champion: str | None = None,
    margin: float | None = None,
    task: Task | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    sample_weight: ArrayLike = None,
    cluster: ArrayLike = None,
    by: ArrayLike = None,
    features: ArrayLike = None,
    time: ArrayLike = None,
    threshold: float | str | None = None,
    costs: Mapping[str, float] | None = None,
    n_features: int | None = None,
    metrics: Sequence[str | Metric] | None = None,
    require: str | Sequence[str] | None = None,
    missing: Literal["error", "drop"] = "error",
    confidence: float = 0.95,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    memory: int | str = "1GiB",
    scheduler: str | None = None,
) -> Comparison:
    """Say which model is best on the same rows, or that the data cannot tell.

    Args:
        y_pred: Each model's predictions by name; or columns of `data`, one for each model.
        y_score: Likewise, each model's scores.
        metric: What decides the winner. By default, the headline metric of `evaluate`.
        data: One table; or a dictionary with a table or a path for each model.
        key: The column that pairs the rows of separate tables. Without it they pair by position.
        champion: Require every other model to be no worse than this one, the first by default.
        margin: By how much they may be worse, in the metric's units.
        require: Bars that every model but the champion must clear.

    The other arguments are those of `evaluate`.

    >>> truth = [0, 1] * 20
    >>> compare(truth, {"old": [0, 0, 1, 1] * 10, "new": truth}).winner
    'new'
    """
    parse_rule(threshold, costs, 0.95)
    deciding = (
        [catalogue.cost_metric(**costs)]
        if costs and metric in (None, "cost")
        else catalogue.named(metric)
    )

    options = Options(
        task=task,
        positive=positive,
        labels=labels,
        threshold=threshold,
        costs=costs,
        n_features=n_features,
        metrics=metrics,
        require=require,
        missing=missing,
        confidence=confidence,
        seed=seed,
        also=deciding or (),
    )
    columns = {
        "y_true": y_true,
        "y_pred": y_pred,
        "y_score": y_score,
        "sample_weight": sample_weight,
        "cluster": cluster,
        "by": by,
        "features": features,
        "time": time,
        "key": key,
    }
    request = Request(columns, data, FileOptions(encoding, sheet, date_order))
    request = request if own_tables(data) else opened(request)
    if batched := pair_in_batches(request, options, parse_memory(memory), scheduler):
        prepared, summaries = (
            {k: v[0] for k, v in batched.items()},
            {k: v[1] for k, v in batched.items()},
        )
    elif scheduler is not None:
        raise InputError(f"{option('scheduler')} needs the models as named columns of one table")
    else:
        prepared = pair_models(request, options)
        classes = max(len(model.rows.classes) for model in prepared.values())
        summaries = {
            name: model.summarise(seed, classes=classes) for name, model in prepared.items()
        }
    gated = champion is not None or margin is not None
    champion = next(iter(prepared)) if gated and champion is None else champion
    if gated and champion not in prepared:
        raise InputError(
            f"{option('champion')} must be one of {listing(prepared)}, not {champion!r}"
        )
    if not 0 <= (margin or 0) < float("inf"):
        raise InputError(f"{option('margin')} is how much worse a model may be, so 0 or more")
    result, decider = _compared(prepared, summaries, options)
    if gated and decider.better == "zero":
        raise InputError(
            f"{option('margin')} does not apply to {decider.name!r}; choose another metric"
        )
    requirements = requirements_of(result.models, champion)
    requirements += [] if champion is None else no_worse(result, decider, champion, margin or 0.0)
    return replace(result, requirements=requirements)


def _compared(
    prepared: dict[str, Prepared], summaries: dict[str, Summaries], options: Options
) -> tuple[Comparison, Metric]:
    models = {name: assess(prepared[name], summaries[name], options) for name in prepared}
    first = next(iter(prepared))
    shared = [
        m for m in options.chosen(prepared[first].rows) if all(m.name in e for e in models.values())
    ]
    if not shared:
        raise InputError(
            f"the models have no metric in common; pass {option('threshold')} for the scores"
        )
    asked = [metric for metric in shared if options.also and metric.name == options.also[0].name]
    decider = headline(summaries[first], asked or shared)
    if decider.formula is formulas.max_error:
        raise InputError("one row decides max_error, so it cannot be tested; choose another metric")
    pairs = [d for metric in shared for d in _differences(metric, summaries, options.confidence)]
    each = [model.provenance(options) for model in prepared.values()]
    provenance = {
        key: [*dict.fromkeys(x for p in each for x in p[key])]
        for key in ("notes", "sources", "_inputs")
    }
    return rank(models, decider, pairs, options=options.recorded(), **provenance), decider


def _differences(
    metric: Metric, summaries: dict[str, Summaries], confidence: float
) -> list[Difference]:
    entrants = {name: Entrant.of(metric, each) for name, each in summaries.items()}
    return differences(
        metric,
        list(entrants),
        lambda a, b: difference(metric, entrants[a], entrants[b], confidence),
    )
