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

    Each column argument is array-like, or the name of a column in `data`.

    Args:
        y_true: The true classes or amounts. Left out, it is looked for in `data`.
        y_pred: The predicted classes or amounts.
        y_score: The positive class's scores, or a column of scores for each class.
        grade: Each answer's mark or a judge's score, in place of true values and predictions.
            Several in a row are samples of one prompt.
        data: A data frame, a path, a glob or a list of paths.
        outcomes: Another such table, which has the true values.
        key: The column that pairs the rows of `data` with those of `outcomes`.
        task: "binary", "multiclass", "ordinal", "multilabel", "regression", "multioutput",
            "quantile" or "graded". It is inferred when the values leave no doubt.
        positive: The class that the model looks for, unless it is 1, true or yes.
        labels: All the classes, in the order of the columns of `y_score`. Ratings that are words
            go from the lowest to the highest.
        quantiles: The level of each column of `y_pred`, such as `[0.1, 0.5, 0.9]`.
        logits: Whether the scores are logits, which sigmoid or softmax makes probabilities.
        ignore: Leave out the rows with this true label, such as -100, and count them in `dropped`.
        sample_weight: Sampling weights. Only their ratios matter.
        cluster: What rows have in common when they are not independent, such as a patient.
            For grades, an obvious column of prompts is found unasked, unless this is False.
        by: One column or a list. Each group gets its own metrics, and gaps between them are tested.
        features: Columns to search for weak slices and for patterns in the residuals.
        time: When each row happened. Intervals and tests then allow for dependence along it, and
            amounts must beat a naive forecast. An obvious column or index is found unasked, unless
            this is False.
        series: Which series each row of a forecast belongs to.
        season: The steps in a cycle. Days, weeks and years are inferred from regular dates.
        horizon: How many steps ahead the forecast was made; 1 by default.
        baseline: Your own reference predictions, in place of the trivial model.
        threshold: The lowest score that is positive; 0.5 by default for probabilities. Or choose
            it with `"f1"`, or with a goal such as `"precision>=0.9"`.
        costs: Such as `{"fp": 1, "fn": 20}`. They choose the threshold, and `cost` leads.
        n_features: The model's number of features, for `adjusted_r2`.
        metrics: Compute only these.
        require: Bars such as `"recall>=0.8"`, which the whole interval must clear: see `passed`.
        missing: Rows that lack a value are refused (`"error"`), or dropped and counted (`"drop"`).
            With `"wrong"`, a missing or unusable predicted label or grade is a mistake.
        name: The model's, for the title of its page and its card.
        card: What the card says of the model: `predicts`, `use`, `owner`, `data`, `limits` and
            any other key, in a mapping or a TOML file.
        confidence: Of the intervals.
        seed: Decides which rows share a bucket when there are too many to resample singly.
        encoding: Of a text file that is not UTF-8, UTF-16 or Windows-1252.
        separator: Of a text file, if it is not found unasked.
        sheet: Of a workbook.
        date_order: Whether 03/04/2026 has the day or the month first.
        memory: Files that would need more than this are read in batches.
        scheduler: `"local"`, or the address of a Dask scheduler, to share out the batches.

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
