"""The commands' options, each with its line of help."""

from functools import partial
from typing import Annotated

import typer
from typer.models import OptionInfo

from scorewell.cli.help import Heading


def _option(heading: Heading, spelling: str, text: str, least: int | None = None) -> OptionInfo:
    """`spelling` is as the help shows it: the flags, and then a word for the value, if any."""
    words = spelling.split()
    metavar = None if words[-1].startswith("-") else words.pop()
    info: OptionInfo = typer.Option(
        *words, metavar=metavar, help=text, min=least, rich_help_panel=heading
    )
    return info


_fitting = partial(_option, Heading.FITTING)
_meaning = partial(_option, Heading.MEANING)
_time = partial(_option, Heading.TIME)
_joining = partial(_option, Heading.JOINING)
_metrics = partial(_option, Heading.METRICS)
_gate = partial(_option, Heading.GATE)
_output = partial(_option, Heading.OUTPUT)
_reading = partial(_option, Heading.READING)


def _column(flag: str, text: str) -> OptionInfo:
    return _option(Heading.COLUMNS, f"{flag} COLUMN", text)


Text = str | None
Texts = list[str] | None

_FORMATS = "CSV, TSV, text, Parquet, Arrow, JSON Lines or xlsx, gzipped or not"
Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help=f"The predictions and the true values: {_FORMATS}. A folder or a quoted pattern "
        "stands for its files, and - for standard input.",
    ),
]
TrainingPath = Annotated[
    str, typer.Argument(metavar="FILE", help=f"The features and the true values: {_FORMATS}.")
]
_REFERENCE = "Predictions from a time when the model was good, on rows that it was not trained on."
References = Annotated[list[str], typer.Argument(metavar="REFERENCE...", help=_REFERENCE)]
Reference = Annotated[
    str, typer.Argument(metavar="REFERENCE", help=f"{_REFERENCE} Or their saved profile.")
]
Logs = Annotated[
    list[str],
    typer.Argument(metavar="LOGS...", help="The predictions since: files, folders or patterns."),
]

_MODEL_KINDS = "The kind of model to fit: logistic, linear, forest or boosting."
Model = Annotated[str, _fitting("--model KIND", _MODEL_KINDS)]
Models = Annotated[list[str], _fitting("--model KIND", f"{_MODEL_KINDS} Repeat to compare kinds.")]
Folds = Annotated[
    int | None, _fitting("--folds N", "How many parts to split the rows into. Default: 5.", least=2)
]
Repeats = Annotated[int, _fitting("--repeats N", "How often to draw the folds anew.", least=1)]
LearningCurve = Annotated[
    bool, _fitting("--learning-curve", "Also fit on fewer rows, to see whether more would help.")
]
Method = Annotated[str, _fitting("--method NAME", "How to search: bayes, grid, random or halving.")]
Trials = Annotated[
    int | None,
    _fitting("--trials N", "The most settings to try. Default: 30, if there is no other limit."),
]
Seconds = Annotated[
    float | None, _fitting("--seconds N", "The time allowed, including the final fit.")
]
Study = Annotated[
    Text, _fitting("--study FILE", "Keep finished trials here, so that a stopped run can resume.")
]
Estimating = Annotated[
    bool,
    _fitting(
        "--estimate/--no-estimate",
        "Whether to score the tuned model on rows that the search never saw. Default: yes.",
    ),
]

Truth = Annotated[Text, _column("--truth", "The classes or amounts to predict.")]
Truths = Annotated[
    Texts, _column("--truth", "The true classes or amounts. Repeat if rows have several of them.")
]
Pred = Annotated[
    Texts,
    _column("--pred", "The predicted classes or amounts. Repeat for each target or quantile."),
]
Scores = Annotated[
    Texts,
    _column("--score", "The positive class's probability or score. Or repeat for each class."),
]
Grades = Annotated[
    Texts,
    _column(
        "--grade",
        "Each answer's mark or a judge's score, in place of --truth and --pred. Repeat for "
        "several samples of a prompt.",
    ),
]
Preds = Annotated[Texts, _column("--pred", "Predicted classes or amounts. Repeat for each model.")]
ModelScores = Annotated[
    Texts, _column("--score", "Probabilities or scores. Repeat for each model.")
]
ModelGrades = Annotated[
    Texts, _column("--grade", "Marks or a judge's scores of answers. Repeat for each model.")
]
Baseline = Annotated[
    Text, _column("--baseline", "Predictions to beat, in place of a trivial model's.")
]
Weight = Annotated[Text, _column("--weight", "How much each row counts, if rows were sampled.")]
Cluster = Annotated[
    Text, _column("--cluster", "What related rows share, such as a patient or a prompt.")
]
NoCluster = Annotated[
    bool,
    _option(Heading.COLUMNS, "--no-cluster", "Do not look for a column that names the prompts."),
]
By = Annotated[
    Texts, _column("--by", "Compare the groups in this column, such as regions. Repeatable.")
]
Segments = Annotated[
    Texts, _column("--by", "Also watch each group in this column on its own. Repeatable.")
]
Features = Annotated[
    Texts, _column("--feature", "Search this column for where the model is weak. Repeatable.")
]
Inputs = Annotated[
    Texts, _column("--feature", "Fit on this column. Repeatable. Default: all but ids and dates.")
]
Watched = Annotated[
    Texts,
    _column(
        "--feature", "Watch this column for drift. Repeatable. Default: all but ids and times."
    ),
]

_TASKS = "binary, multiclass, ordinal, multilabel, regression, multioutput, quantile or graded."
_KIND = "The kind of prediction, if the values leave a doubt:"
TaskName = Annotated[Text, _meaning("--task TASK", f"{_KIND} {_TASKS}")]
FittedTask = Annotated[
    Text, _meaning("--task TASK", f"{_KIND} binary, multiclass, ordinal or regression.")
]
Positive = Annotated[
    Text, _meaning("--positive LABEL", "The class to look for, unless it is 1, true or yes.")
]
Labels = Annotated[
    Texts,
    _meaning(
        "--label LABEL",
        "Repeat for each class, in the order of the scores, or of ratings from the lowest.",
    ),
]
Quantiles = Annotated[
    list[float] | None,
    _meaning("--quantile LEVEL", "The level of each --pred column, such as 0.9. Repeatable."),
]
Logits = Annotated[bool, _meaning("--logits", "The scores are logits, not probabilities.")]
Ignore = Annotated[
    Text, _meaning("--ignore LABEL", "Leave out the rows with this true label, such as -100.")
]
Missing = Annotated[
    str,
    _meaning(
        "--missing RULE",
        "What to do with a row that lacks a value: error refuses it, drop leaves it out, and "
        "wrong counts a missing answer as a mistake.",
    ),
]

Time = Annotated[
    Text,
    _time(
        "--time COLUMN",
        "When each row happened. Intervals then allow for errors that follow one another.",
    ),
]
FoldTime = Annotated[
    Text, _time("--time COLUMN", "When each row happened. Models then train only on the past.")
]
LogTime = Annotated[Text, _time("--time COLUMN", "When each prediction was made.")]
NoTime = Annotated[bool, _time("--no-time", "Do not look for a column of times.")]
Series = Annotated[
    Text, _time("--series COLUMN", "Which series a row of a forecast belongs to, such as a shop.")
]
Season = Annotated[
    int | None, _time("--season STEPS", "The length of a cycle, if the dates do not show it.")
]
Horizon = Annotated[
    int | None, _time("--horizon STEPS", "How far ahead the forecast was made. Default: 1.")
]
Every = Annotated[
    Text,
    _time(
        "--every SIZE",
        "The size of each window: a period such as 6h, 1d, 1w or 1mo, or a number of rows. "
        "Default: a week, if there are dates.",
    ),
]
Until = Annotated[
    Text,
    _time(
        "--until TIME",
        "The logs are complete up to this time. From cron, pass now, so that logs which have "
        "stopped raise an alert.",
    ),
]

Outcomes = Annotated[
    Text, _joining("--outcomes FILE", "Take the true values from this file, joined by --key.")
]
Key = Annotated[Text, _joining("--key COLUMN", "The id that pairs the rows of separate files.")]
RowKey = Annotated[
    Text, _joining("--key COLUMN", "Each row's id. A row that is logged twice then counts once.")
]

Metrics = Annotated[
    Texts, _metrics("--metric NAME", "Compute only this metric, such as f1 or rmse. Repeatable.")
]
WatchedMetrics = Annotated[
    Texts, _metrics("--metric NAME", "Watch this metric, in place of the usual ones. Repeatable.")
]
Deciding = Annotated[
    Texts,
    _metrics(
        "--metric NAME",
        "The metric that decides between models. If repeated, the first decides and only these "
        "are computed.",
    ),
]
TunedMetric = Annotated[Text, _metrics("--metric NAME", "The metric to tune for, such as f1.")]
_THRESHOLD = "The lowest score that counts as positive."
Level = Annotated[float | None, _metrics("--threshold NUMBER", _THRESHOLD)]
Threshold = Annotated[
    Text,
    _metrics(
        "--threshold VALUE",
        f"{_THRESHOLD} Or have it chosen: pass f1, or a goal such as 'recall>=0.95'.",
    ),
]
Costs = Annotated[
    Text,
    _metrics(
        "--cost COSTS",
        "What a false alarm and a miss cost, such as fp=1,fn=20. The cheapest threshold is chosen.",
    ),
]
FeatureCount = Annotated[
    int | None, _metrics("--n-features N", "The model's number of features, for adjusted R².")
]
Confidence = Annotated[float, _metrics("--confidence LEVEL", "The intervals' confidence level.")]

Require = Annotated[
    Texts,
    _gate(
        "--require BAR",
        "Exit with 1 unless the whole interval clears this bar, such as 'recall>=0.8'. Repeatable.",
    ),
]
Champion = Annotated[
    Text,
    _gate(
        "--champion MODEL",
        "Exit with 1 unless every other model is shown to be no worse than this one. Give its "
        "column, or its file's name without the ending.",
    ),
]
Margin = Annotated[
    float | None,
    _gate("--margin SIZE", "How much worse than the champion they may be, in the metric's units."),
]
Tolerance = Annotated[
    Texts,
    _gate(
        "--tolerance NAME=SIZE",
        "The least change that raises an alert, for a metric, a column or a kind of alert, such "
        "as roc_auc=0.05. Repeatable.",
    ),
]
FailOn = Annotated[
    Texts,
    _gate(
        "--fail-on KIND",
        "Exit with 1 only for this kind of alert: volume, performance, calibration, "
        "estimated-performance, data-quality, prediction or feature. Repeatable.",
    ),
]

_SAVE = "Save a page (.html), a summary (.md) or every figure (.json)"
Outputs = Annotated[Texts, _output("--output -o FILE", f"{_SAVE}. Repeatable.")]
MonitorOutputs = Annotated[
    Texts, _output("--output -o FILE", f"{_SAVE}, or gauges for Prometheus (.prom). Repeatable.")
]
ProfilePath = Annotated[str, _output("--output -o FILE", "Where to save the profile, as .json.")]
Json = Annotated[bool, _output("--json", "Print the result as JSON, and nothing else.")]
Name = Annotated[Text, _output("--name NAME", "The model's name, which titles what is saved.")]
Card = Annotated[
    Text,
    _output("--card FILE", "A TOML file of your statements for the model card, such as its owner."),
]
Predictions = Annotated[
    Text, _output("--predictions FILE", "Save the held-out predictions, as .csv or .parquet.")
]
SavedModel = Annotated[Text, _output("--save-model FILE", "Save the fitted model, with joblib.")]
DemoFolder = Annotated[str, _output("--out FOLDER", "Where to write the data and the reports.")]

Encoding = Annotated[
    Text,
    _reading("--encoding NAME", "A text file's encoding, unless UTF-8, UTF-16 or Windows-1252."),
]
Separator = Annotated[
    Text, _reading("--separator MARK", "The mark between cells, if it is not detected.")
]
Sheet = Annotated[Text, _reading("--sheet NAME", "Which sheet of a workbook to read.")]
DateOrder = Annotated[
    Text, _reading("--date-order ORDER", "Whether 03/04/2026 is 3 April (dmy) or March 4 (mdy).")
]
Memory = Annotated[
    str, _reading("--memory SIZE", "Files that need more memory than this are read in batches.")
]
Scheduler = Annotated[
    Text, _reading("--scheduler ADDRESS", "Share the batches out on this Dask scheduler, or local.")
]

Seed = Annotated[int, _option(Heading.OTHER, "--seed N", "The seed of anything random.")]
