"""The options that the commands share."""

from typing import Annotated

import typer
from typer.models import OptionInfo


def _option(flag: str, metavar: str, panel: str, text: str, *short: str) -> OptionInfo:
    info: OptionInfo = typer.Option(flag, *short, metavar=metavar, help=text, rich_help_panel=panel)
    return info


def _count(flag: str, least: int, text: str) -> OptionInfo:
    info = _asking(flag, "N", text)
    info.min = least
    return info


def _column(flag: str, text: str) -> OptionInfo:
    return _option(flag, "COLUMN", "Columns (the obvious ones are found unasked)", text)


def _reading(flag: str, metavar: str, text: str) -> OptionInfo:
    return _option(flag, metavar, "How to read them", text)


def _asking(flag: str, metavar: str, text: str) -> OptionInfo:
    return _option(flag, metavar, "What to work out", text)


Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="CSV, TSV, text, Parquet, Arrow, JSON Lines or xlsx, gzipped or not; - for stdin.",
    ),
]
Truth = Annotated[str | None, _column("--truth", "The true values.")]
Truths = Annotated[
    list[str] | None, _column("--truth", "The true values; or repeat for each label or target.")
]
Pred = Annotated[
    list[str] | None, _column("--pred", "The predictions; or repeat for each target or quantile.")
]
Scores = Annotated[
    list[str] | None, _column("--score", "The positive class's scores; or repeat for each class.")
]
Preds = Annotated[list[str] | None, _column("--pred", "Predictions; repeat for each model.")]
ModelScores = Annotated[list[str] | None, _column("--score", "Scores; repeat for each model.")]
Grades = Annotated[
    list[str] | None, _column("--grade", "Marks or a judge's scores; or repeat for each sample.")
]
ModelGrades = Annotated[list[str] | None, _column("--grade", "Grades; repeat for each model.")]
Key = Annotated[str | None, _column("--key", "What pairs the rows of separate files.")]
Cluster = Annotated[str | None, _column("--cluster", "What related rows share, such as a patient.")]
By = Annotated[
    list[str] | None, _column("--by", "Compare its groups, or bands of its numbers. Repeatable.")
]
Features = Annotated[
    list[str] | None, _column("--feature", "Search it for weak spots. Repeatable.")
]
Time = Annotated[str | None, _column("--time", "When each row happened.")]
NoTime = Annotated[
    bool,
    typer.Option("--no-time", help="Use no column of times.", rich_help_panel="How to read them"),
]
NoCluster = Annotated[
    bool,
    typer.Option(
        "--no-cluster", help="Take no column for the prompts.", rich_help_panel="How to read them"
    ),
]
Series = Annotated[str | None, _column("--series", "Which series each row of a forecast is of.")]
Baseline = Annotated[str | None, _column("--baseline", "Your own predictions to beat.")]
Weight = Annotated[str | None, _column("--weight", "Sampling weights.")]

_TASKS = "binary, multiclass, ordinal, multilabel, regression, multioutput, quantile or graded."
TaskName = Annotated[str | None, _reading("--task", "TASK", _TASKS)]
Positive = Annotated[str | None, _reading("--positive", "LABEL", "The class to look for.")]
Labels = Annotated[
    list[str] | None, _reading("--label", "LABEL", "Repeat for each class, in the scores' order.")
]
Quantiles = Annotated[
    list[float] | None, _reading("--quantile", "LEVEL", "Repeat for each column of predictions.")
]
Logits = Annotated[
    bool, typer.Option("--logits", help="Scores are logits.", rich_help_panel="How to read them")
]
Ignore = Annotated[str | None, _reading("--ignore", "LABEL", "Leave out rows of this true label.")]
Missing = Annotated[
    str, _reading("--missing", "error|drop|wrong", "What to do with incomplete rows.")
]
Encoding = Annotated[
    str | None, _reading("--encoding", "NAME", "If not UTF-8, UTF-16 or Windows-1252.")
]
Separator = Annotated[
    str | None, _reading("--separator", "MARK", "Between cells, if it is not found unasked.")
]
DateOrder = Annotated[str | None, _reading("--date-order", "dmy|mdy", "How to read 03/04/2026.")]
Memory = Annotated[str, _reading("--memory", "SIZE", "Larger files are read in batches.")]
Scheduler = Annotated[str | None, _reading("--scheduler", "local|ADDRESS", "Work on Dask.")]
Sheet = Annotated[str | None, _reading("--sheet", "NAME", "The sheet of a workbook.")]

Metrics = Annotated[list[str] | None, _asking("--metric", "NAME", "Only this metric. Repeatable.")]
Threshold = Annotated[
    str | None, _asking("--threshold", "T", "A number, f1, or a goal like 'recall>=0.95'.")
]
Season = Annotated[int | None, _asking("--season", "STEPS", "A cycle, if dates do not show it.")]
Horizon = Annotated[int | None, _asking("--horizon", "STEPS", "How far ahead it forecasts: 1.")]
Costs = Annotated[str | None, _asking("--cost", "fp=1,fn=20", "Choose the cheapest threshold.")]
FeatureCount = Annotated[
    int | None, _asking("--n-features", "N", "The model's number of features, for adjusted R².")
]

Deciding = Annotated[
    list[str] | None, _asking("--metric", "NAME", "What decides. Repeat to compute only these.")
]
Require = Annotated[
    list[str] | None,
    _asking("--require", "BAR", "Exit 1 unless the interval clears it: 'recall>=0.8'. Repeatable."),
]
Champion = Annotated[
    str | None, _asking("--champion", "MODEL", "Exit 1 unless the others are shown to be no worse.")
]
Margin = Annotated[float | None, _asking("--margin", "M", "By how much they may be worse.")]
Confidence = Annotated[float, _asking("--confidence", "LEVEL", "Of the intervals.")]
Seed = Annotated[int, _asking("--seed", "N", "For anything random.")]

TrainingPath = Annotated[
    str, typer.Argument(metavar="FILE", help="The features and the true values.")
]
_MODEL_KINDS = "logistic, linear, forest or boosting."
Model = Annotated[str, _asking("--model", "KIND", _MODEL_KINDS)]
Models = Annotated[list[str], _asking("--model", "KIND", f"{_MODEL_KINDS} Repeat to compare.")]
Folds = Annotated[int | None, _count("--folds", 2, "How many parts to split the rows into.")]
Repeats = Annotated[int, _count("--repeats", 1, "How often to draw the folds anew.")]
LearningCurve = Annotated[
    bool,
    typer.Option(
        "--learning-curve", help="Also fit on fewer rows.", rich_help_panel="What to work out"
    ),
]
TunedMetric = Annotated[str | None, _asking("--metric", "NAME", "What to tune for.")]
Method = Annotated[str, _asking("--method", "NAME", "bayes, grid, random or halving.")]
Trials = Annotated[int | None, _asking("--trials", "N", "The most settings to try.")]
Seconds = Annotated[float | None, _asking("--seconds", "N", "The time for the whole search.")]
Study = Annotated[str | None, _asking("--study", "PATH", "Keep trials here, to resume later.")]
Inputs = Annotated[list[str] | None, _column("--feature", "Use only this. Repeatable.")]
Estimating = Annotated[
    bool, typer.Option(help="Score on held-out rows.", rich_help_panel="What to work out")
]
Predictions = Annotated[
    str | None, _option("--predictions", "FILE", "Output", "Save held-out predictions.")
]
SavedModel = Annotated[
    str | None, _option("--save-model", "FILE", "Output", "Save the fitted model, with joblib.")
]

Watched = Annotated[list[str] | None, _column("--feature", "Watch only this. Repeatable.")]
Every = Annotated[str | None, _asking("--every", "1w|5000", "A window's period or rows.")]
Until = Annotated[str | None, _asking("--until", "TIME|now", "The logs are complete up to then.")]
Outcomes = Annotated[str | None, _reading("--outcomes", "FILE", "True values, joined by --key.")]
Segments = Annotated[list[str] | None, _column("--by", "Watch each of its values. Repeatable.")]
RowKey = Annotated[str | None, _column("--key", "What names a row, and joins its outcome.")]
Tolerance = Annotated[
    list[str] | None,
    _asking("--tolerance", "NAME=SIZE", "The least change that matters. Repeatable."),
]
FailOn = Annotated[
    list[str] | None, _asking("--fail-on", "KIND", "Exit 1 only for this. Repeatable.")
]
Name = Annotated[str | None, _option("--name", "NAME", "Output", "The model's name.")]
Card = Annotated[
    str | None, _option("--card", "FILE", "Output", "A TOML file of what the model card says.")
]
ProfilePath = Annotated[str, _option("--output", "FILE", "Output", "Save as .json.", "-o")]
Level = Annotated[float | None, _asking("--threshold", "T", "The lowest score that is positive.")]

Outputs = Annotated[
    list[str] | None,
    _option("--output", "FILE", "Output", "Save as .html, .md, .json or (monitor) .prom.", "-o"),
]
Json = Annotated[
    bool, typer.Option("--json", help="Print JSON and nothing else.", rich_help_panel="Output")
]
