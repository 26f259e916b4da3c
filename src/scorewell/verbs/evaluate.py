"""Is the model any good, and where does it fail?"""

from collections.abc import Mapping, Sequence
from typing import Literal

from scorewell.aliases import ArrayLike, Data, Label, MetricLike, Missing
from scorewell.engine.reading import read
from scorewell.errors import InputError, option
from scorewell.results.evaluation import Evaluation
from scorewell.schema.card import Card
from scorewell.schema.options import Options
from scorewell.schema.request import Request
from scorewell.verbs.assess import assess
from scorewell.verbs.misplaced import refusing_models


@refusing_models
def evaluate(
    y_true: ArrayLike = None,
    y_pred: ArrayLike = None,
    *,
    y_score: ArrayLike = None,
    grade: ArrayLike = None,
    data: Data = None,
    outcomes: Data = None,
    key: str | None = None,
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
    baseline: ArrayLike = None,
    threshold: float | str | None = None,
    costs: Mapping[str, float] | None = None,
    n_features: int | None = None,
    metrics: Sequence[MetricLike] | None = None,
    require: str | Sequence[str] | None = None,
    missing: Missing = "error",
    name: str | None = None,
    card: Card | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    memory: int | str = "1GiB",
    scheduler: str | None = None,
) -> Evaluation:
    """Say how good predictions are, how sure that is, and what a trivial model would score.

    Give the true values, and the predictions or the scores or both. Each column is a list, an
    array, a series or a tensor, or else the name of a column in `data`. The result is an
    `Evaluation`: print it, read its `verdict`, look up a metric by name, or `save` it as a report.

    Args:
        y_true: The true classes or amounts. If it is left out, a column with an obvious name, such
            as `actual`, is found in `data`. So are the predictions and the scores.
        y_pred: The predicted classes or amounts.
        y_score: The probability or score of the positive class; or one column for each class.
        grade: Each answer's mark or a judge's score, in place of true values and predictions. If a
            row has several, they are samples of one prompt.
        data: The table that holds the named columns: a data frame, a dictionary of columns, a path,
            a glob or a list of paths.
        outcomes: A second table that has the true values, if they are not in `data`.
        key: The column that pairs the rows of `data` with those of `outcomes`.
        task: The kind of prediction: "binary", "multiclass", "ordinal", "multilabel", "regression",
            "multioutput", "quantile" or "graded". It is inferred when the values leave no doubt.
        positive: The class that the model looks for. You need not give it if it is 1, true or yes.
        labels: All the classes, in the order of the columns of `y_score`. Ratings that are words go
            from the lowest to the highest.
        quantiles: For predicted quantiles, the level of each column of `y_pred`, such as `[0.1,
            0.5, 0.9]`.
        logits: Whether the scores are logits. They are then turned into probabilities.
        ignore: Leave out the rows with this true label, such as -100, and count them in `dropped`.
        sample_weight: How much each row counts, if rows were sampled unevenly. Only the ratios
            matter.
        cluster: What related rows share, such as a patient. The intervals then allow for such rows
            being alike. With grades, a column such as `prompt_id` is used unless you pass False.
        by: A column that puts the rows in groups, such as regions; or a list of them. Each group
            gets its own metrics, and the gaps between groups are tested.
        features: Columns to search for rows where the model is weak, and for patterns in its
            errors.
        time: When each row happened. Intervals and tests then allow for errors that follow one
            another, and predicted amounts must beat a naive forecast. A column such as `date`, or
            an index of times, is used unless you pass False.
        series: Which series each row of a forecast belongs to, such as a shop.
        season: How many time steps make a cycle, for the naive forecast. Days, weeks and years are
            inferred from regular dates.
        horizon: How many time steps ahead the forecast was made; 1 by default.
        baseline: Predictions for the model to beat, in place of those of a trivial model.
        threshold: The lowest score that counts as positive; 0.5 by default for probabilities. To
            have it chosen, pass `"f1"`, or a goal such as `"precision>=0.9"`.
        costs: What a false alarm and a miss each cost, such as `{"fp": 1, "fn": 20}`. The cheapest
            threshold is chosen, and the verdict rests on the metric `cost`.
        n_features: The model's number of features, for `adjusted_r2`.
        metrics: The metrics to compute, such as `["f1", "roc_auc"]`; by default, the usual ones for
            the task. Each is a name, a `Metric` or a scikit-learn function.
        require: One or more bars, such as `"recall>=0.8"`. The result's `passed` is true only if
            each metric's whole interval clears its bar.
        missing: What to do with a row that lacks a value. `"error"` refuses it, and `"drop"` leaves
            it out and counts it in `dropped`. `"wrong"` counts a missing or unusable predicted
            label or grade as a mistake.
        name: The model's name, which titles its page and its card.
        card: Your statements for the model card, as a mapping or the path of a TOML file. The usual
            keys are `predicts`, `use`, `owner`, `data` and `limits`; others are shown too.
        confidence: The confidence level of the intervals.
        seed: The seed of anything random, such as which rows are grouped to work out an
            interval. The same seed gives the same result.
        encoding: A text file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        separator: The mark between a text file's cells, if it is not detected.
        sheet: Which sheet of a workbook to read.
        date_order: Whether 03/04/2026 has the day first (`"dmy"`) or the month (`"mdy"`).
        memory: Files that would need more memory than this are read in batches.
        scheduler: Share those batches out with Dask: `"local"`, or the address of a scheduler.

    >>> evaluate([0, 0, 1, 1], y_score=[0.1, 0.4, 0.35, 0.8])["roc_auc"].value
    0.75
    """
    arguments = locals()
    options, request = Options.among(arguments), Request.among(arguments)
    if outcomes is not None:
        from scorewell.engine.outcomes import read_with_outcomes

        joined = read_with_outcomes({"": request}, [data], outcomes, options, memory, scheduler)
        return assess(joined[""], options)
    if key is not None:
        raise InputError(
            f"{option('key')} joins the true values; pass them as {option('outcomes')}"
        )
    with read({"": request}, data, options, memory, scheduler) as models:
        return assess(models[""], options)
