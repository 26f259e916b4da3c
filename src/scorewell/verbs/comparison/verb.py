"""The `compare` verb."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from math import inf
from typing import Any, Literal

from scorewell.aliases import ArrayLike, Data, Label, MetricLike, Missing
from scorewell.engine.predictions import Predictions
from scorewell.errors import InputError, listing, option
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison
from scorewell.results.files import full_paths
from scorewell.schema.options import Options
from scorewell.schema.request import Request
from scorewell.tasks.choosing_metrics import name_of
from scorewell.verbs.assess import assess
from scorewell.verbs.comparison.champion import gate_outcome, no_worse, why_no_threshold
from scorewell.verbs.comparison.groups import with_groups
from scorewell.verbs.comparison.pairing import read_models
from scorewell.verbs.comparison.pairs import differences, paired_test
from scorewell.verbs.comparison.ranking import rank, requirements_of, shared_metrics
from scorewell.verbs.misplaced import refusing_models


@refusing_models
def compare(
    y_true: ArrayLike = None,
    y_pred: Mapping[str, ArrayLike] | Sequence[str] | None = None,
    *,
    y_score: Mapping[str, ArrayLike] | Sequence[str] | None = None,
    grade: Mapping[str, ArrayLike] | Sequence[str] | None = None,
    metric: MetricLike = None,
    data: Data = None,
    outcomes: Data = None,
    key: str | None = None,
    champion: str | None = None,
    margin: float | None = None,
    task: str | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    quantiles: float | Sequence[float] | None = None,
    logits: bool = False,
    ignore: Label | None = None,
    sample_weight: ArrayLike = None,
    cluster: ArrayLike = None,
    by: ArrayLike = None,
    features: ArrayLike = None,
    time: ArrayLike = None,
    series: ArrayLike = None,
    season: int | None = None,
    horizon: int | None = None,
    threshold: float | str | None = None,
    costs: Mapping[str, float] | None = None,
    n_features: int | None = None,
    metrics: Sequence[MetricLike] | None = None,
    require: str | Sequence[str] | None = None,
    missing: Missing = "error",
    name: str | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    memory: int | str = "1GiB",
    scheduler: str | None = None,
) -> Comparison:
    """Say which model is best on the same rows, or that the data cannot tell.

    The result is a `Comparison`. Its `winner` is None unless one model clearly beats the others.

    Args:
        y_pred: Each model's predictions, as in `{"old": old, "new": new}`; or a list of columns of
            `data`, one for each model.
        y_score: Each model's probabilities or scores, in the same form.
        grade: Each model's marks or a judge's scores, in the same form, if there are no true
            values.
        metric: The metric that decides the winner; by default, the one that `evaluate` would lead
            with.
        data: One table for all the models; or a dictionary with a table or a path for each model.
        key: The column that pairs the rows of separate tables. Without it they pair by position.
        champion: The model to keep up with. The result's `passed` is then true only if every other
            model is shown to be no worse. With only a `margin`, it is the first model.
        margin: How much worse than the champion the others may be, in the units of `metric`; 0 by
            default.
        require: Bars, such as `"recall>=0.8"`, that every model but the champion must clear.

    The other arguments are those of `evaluate`.

    >>> truth = [0, 1] * 20
    >>> compare(truth, {"old": [0, 0, 1, 1] * 10, "new": truth}).winner
    'new'
    """
    arguments = locals()
    options = comparing_options(arguments)
    request = Request.among(arguments)
    with read_models(request, data, options, memory, scheduler, outcomes) as models:
        return compare_models(models, options, champion, margin)


def comparing_options(arguments: Mapping[str, Any]) -> Options:
    """Among a verb's arguments. Costs decide, unless a metric is named."""
    options = Options.among(arguments)
    if not 0 <= (arguments["margin"] or 0) < inf:
        raise InputError(f"{option('margin')} is how much worse a model may be, so 0 or more")
    if options.costs and options.metric is None:
        return replace(options, metric="cost")
    return options


def compare_models(
    models: dict[str, Predictions], options: Options, champion: str | None, margin: float | None
) -> Comparison:
    if champion is None and margin is not None:
        champion = next(iter(models))
    if champion is not None and champion not in models:
        raise InputError(f"{option('champion')} must be one of {listing(models)}, not {champion!r}")
    # A model's own slices and each of its pairs share one arrangement of its rows by group.
    models = {name: replace(model, grouped=cache(model.grouped)) for name, model in models.items()}
    result, deciding = _compared(models, options)
    requirements = requirements_of(result.models, champion)
    if champion is not None:
        requirements += no_worse(result, models, deciding, champion, margin or 0.0)
    result = replace(result, requirements=requirements)
    if deciding:
        result = with_groups(result, models, deciding, champion, margin or 0.0)
    if champion is None:
        return result
    return replace(result, verdict=f"{result.verdict} {gate_outcome(result, champion)}")


def _compared(models: dict[str, Predictions], options: Options) -> tuple[Comparison, Metric | None]:
    """Also the deciding metric; None if another stands in for it, as a threshold is lacking."""
    evaluations = {name: assess(model, options) for name, model in models.items()}
    settled = [model.settled for model in models.values()]
    shared = shared_metrics([each.task for each in settled], options)
    asked = [m for m in shared if options.deciding and m.name == name_of(options.deciding)]
    first = next(iter(models.values())).summaries
    deciding = first.task.headline(first.task.class_shares(first), asked or shared)
    if reason := deciding.inference.untestable:
        raise InputError(f"{deciding.name} cannot be tested, as {reason}; choose another metric")
    pairs = []
    for metric in shared:
        test = partial(paired_test, metric, options.confidence)
        pairs += differences(metric, models, test, options.confidence)
    unanswered = {name: model.settled.origin.unanswered for name, model in models.items()}
    paths = list(dict.fromkeys(path for each in settled for path in each.origin.paths))
    notes = list(dict.fromkeys(note for each in evaluations.values() for note in each.notes))
    stands_in = options.deciding is not None and not asked and bool(why_no_threshold(models))
    if stands_in:
        notes.append(f"A model has no threshold, so they are ranked by {deciding.title}.")
    result = replace(
        rank(evaluations, deciding, pairs, unanswered),
        notes=notes,
        options=options.recorded(),
        sources=paths,
        _inputs=full_paths(paths),
    )
    first.task.confirm_winner(result, {name: model.summaries for name, model in models.items()})
    return result, None if stands_in else deciding
