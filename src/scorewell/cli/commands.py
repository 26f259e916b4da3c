"""Each command passes its options to the verb of the same name. Nothing heavy loads before then."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

import scorewell as sw
from scorewell.cli import options as o
from scorewell.cli.arguments import deciding, fitting_arguments, model_names, verb_arguments
from scorewell.cli.help import GroupWithHelp
from scorewell.cli.repeats import StrictCommand

if TYPE_CHECKING:
    from scorewell.results.base import Result

app = typer.Typer(
    cls=GroupWithHelp,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"scorewell {sw.__version__}")
        raise typer.Exit


@app.callback()
def _scorewell(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Is the model any good? Honest answers, in plain words.

    Start with `scorewell demo`. `scorewell COMMAND --help` explains each command.

    The exit status is 0 if all is well, 1 if a requirement is not met or an alert stands, and 2 if
    the input is bad.
    """


def deliver(result: "Result", outputs: Sequence[str] | None = None, as_json: bool = False) -> None:
    """Save and print a result."""
    from rich.console import Console

    from scorewell.report.terminal import show

    for path in outputs or ():
        result.save(path)
    if as_json:
        print(result.to_json())
    else:
        if hasattr(sys.stdout, "reconfigure"):  # A stream in memory holds any character.
            sys.stdout.reconfigure(errors="backslashreplace")
        show(result, Console(width=None if sys.stdout.isatty() else 100))


def _finish(result: "Result", outputs: Sequence[str] | None, as_json: bool) -> None:
    deliver(result, outputs, as_json)
    raise typer.Exit(0 if result.passed else 1)


@app.command(cls=StrictCommand)
def evaluate(
    files: o.Files,
    truth: o.Truths = None,
    pred: o.Pred = None,
    score: o.Scores = None,
    grade: o.Grades = None,
    outcomes: o.Outcomes = None,
    key: o.Key = None,
    weight: o.Weight = None,
    cluster: o.Cluster = None,
    by: o.By = None,
    feature: o.Features = None,
    time: o.Time = None,
    series: o.Series = None,
    baseline: o.Baseline = None,
    no_time: o.NoTime = False,
    no_cluster: o.NoCluster = False,
    task: o.TaskName = None,
    positive: o.Positive = None,
    label: o.Labels = None,
    quantile: o.Quantiles = None,
    logits: o.Logits = False,
    ignore: o.Ignore = None,
    missing: o.Missing = "error",
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    sheet: o.Sheet = None,
    date_order: o.DateOrder = None,
    metric: o.Metrics = None,
    threshold: o.Threshold = None,
    cost: o.Costs = None,
    n_features: o.FeatureCount = None,
    season: o.Season = None,
    horizon: o.Horizon = None,
    require: o.Require = None,
    confidence: o.Confidence = 0.95,
    seed: o.Seed = 0,
    memory: o.Memory = "1GiB",
    scheduler: o.Scheduler = None,
    name: o.Name = None,
    card: o.Card = None,
    output: o.Outputs = None,
    as_json: o.Json = False,
) -> None:
    """Say how good the predictions in a file are.

    \b
    Examples:
      scorewell evaluate predictions.csv -o report.html
      scorewell evaluate test.csv --truth churned --score risk --by region
      scorewell evaluate test.csv --require 'recall>=0.8'
    """
    _finish(sw.evaluate(**verb_arguments(locals())), output, as_json)


@app.command(cls=StrictCommand)
def compare(
    files: o.Files,
    truth: o.Truths = None,
    pred: o.Preds = None,
    score: o.ModelScores = None,
    grade: o.ModelGrades = None,
    outcomes: o.Outcomes = None,
    key: o.Key = None,
    weight: o.Weight = None,
    cluster: o.Cluster = None,
    by: o.By = None,
    feature: o.Features = None,
    time: o.Time = None,
    series: o.Series = None,
    no_time: o.NoTime = False,
    no_cluster: o.NoCluster = False,
    task: o.TaskName = None,
    positive: o.Positive = None,
    label: o.Labels = None,
    quantile: o.Quantiles = None,
    logits: o.Logits = False,
    ignore: o.Ignore = None,
    missing: o.Missing = "error",
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    sheet: o.Sheet = None,
    date_order: o.DateOrder = None,
    metric: o.Deciding = None,
    threshold: o.Threshold = None,
    cost: o.Costs = None,
    n_features: o.FeatureCount = None,
    season: o.Season = None,
    horizon: o.Horizon = None,
    require: o.Require = None,
    champion: o.Champion = None,
    margin: o.Margin = None,
    confidence: o.Confidence = 0.95,
    seed: o.Seed = 0,
    memory: o.Memory = "1GiB",
    scheduler: o.Scheduler = None,
    name: o.Name = None,
    output: o.Outputs = None,
    as_json: o.Json = False,
) -> None:
    """Say which of several models is best on the same rows.

    Give one file with a column for each model, or one file for each model.

    \b
    Examples:
      scorewell compare test.csv --truth churned --score old --score new
      scorewell compare old.csv new.csv --key id --champion old --margin 0.01
    """
    arguments = verb_arguments(locals())
    if metric:
        arguments |= deciding(metric)
    if len(files) > 1:
        names = model_names(files)
        arguments["data"] = dict(zip(names, files, strict=True))
        for role, columns in (("y_pred", pred), ("y_score", score), ("grade", grade)):
            if columns and len(columns) == len(files):
                arguments[role] = dict(zip(names, columns, strict=True))
    _finish(sw.compare(**arguments), output, as_json)


@app.command(cls=StrictCommand)
def monitor(
    reference: o.Reference,
    current: o.Logs,
    truth: o.Truths = None,
    pred: o.Pred = None,
    score: o.Scores = None,
    grade: o.Grades = None,
    feature: o.Watched = None,
    time: o.LogTime = None,
    weight: o.Weight = None,
    cluster: o.Cluster = None,
    by: o.Segments = None,
    key: o.RowKey = None,
    outcomes: o.Outcomes = None,
    task: o.TaskName = None,
    positive: o.Positive = None,
    label: o.Labels = None,
    quantile: o.Quantiles = None,
    logits: o.Logits = False,
    ignore: o.Ignore = None,
    missing: o.Missing = "error",
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    sheet: o.Sheet = None,
    date_order: o.DateOrder = None,
    every: o.Every = None,
    until: o.Until = None,
    metric: o.WatchedMetrics = None,
    threshold: o.Level = None,
    tolerance: o.Tolerance = None,
    fail_on: o.FailOn = None,
    name: o.Name = None,
    confidence: o.Confidence = 0.95,
    memory: o.Memory = "1GiB",
    output: o.MonitorOutputs = None,
    as_json: o.Json = False,
) -> None:
    """Check production logs against a reference period.

    The logs are cut into windows, and each is tested for worse performance, drift and bad data.
    The exit status is 1 while an alert stands.

    \b
    Examples:
      scorewell monitor reference.csv 'logs/*.csv' --time at -o report.html
      scorewell monitor profile.json logs --every 1d --until now -o churn.prom
    """
    _finish(sw.monitor(**verb_arguments(locals())), output, as_json)


@app.command(cls=StrictCommand)
def profile(
    reference: o.References,
    output: o.ProfilePath,
    truth: o.Truths = None,
    pred: o.Pred = None,
    score: o.Scores = None,
    grade: o.Grades = None,
    feature: o.Watched = None,
    time: o.LogTime = None,
    weight: o.Weight = None,
    cluster: o.Cluster = None,
    by: o.Segments = None,
    key: o.RowKey = None,
    task: o.TaskName = None,
    positive: o.Positive = None,
    label: o.Labels = None,
    quantile: o.Quantiles = None,
    logits: o.Logits = False,
    ignore: o.Ignore = None,
    missing: o.Missing = "error",
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    sheet: o.Sheet = None,
    date_order: o.DateOrder = None,
    metric: o.WatchedMetrics = None,
    threshold: o.Level = None,
    confidence: o.Confidence = 0.95,
) -> None:
    """Save what is normal in a reference period, for monitor.

    The profile holds none of the rows, and monitor takes it in place of them.

    \b
    Example:
      scorewell profile reference.csv --time at -o profile.json
    """
    made = sw.profile(**verb_arguments(locals()))
    made.save(output)
    print(made, *made.notes, f"Saved as {output}.", sep="\n")


@app.command(cls=StrictCommand, context_settings={"allow_extra_args": True})
def cross_validate(
    context: typer.Context,
    file: o.TrainingPath,
    model: o.Models,
    truth: o.Truth = None,
    feature: o.Inputs = None,
    weight: o.Weight = None,
    cluster: o.Cluster = None,
    by: o.By = None,
    time: o.FoldTime = None,
    task: o.FittedTask = None,
    positive: o.Positive = None,
    label: o.Labels = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    sheet: o.Sheet = None,
    date_order: o.DateOrder = None,
    folds: o.Folds = None,
    repeats: o.Repeats = 1,
    metric: o.Deciding = None,
    threshold: o.Threshold = None,
    cost: o.Costs = None,
    require: o.Require = None,
    learning_curve: o.LearningCurve = False,
    confidence: o.Confidence = 0.95,
    seed: o.Seed = 0,
    name: o.Name = None,
    predictions: o.Predictions = None,
    output: o.Outputs = None,
    as_json: o.Json = False,
) -> None:
    """Say how well a kind of model predicts a column of a file.

    Each row is predicted by a model that was fitted on other rows. Several kinds of model are
    compared on the same folds.

    \b
    Examples:
      scorewell cross-validate data.csv --truth churned --model boosting
      scorewell cross-validate data.csv --truth y --model linear --model forest
    """
    arguments = fitting_arguments(locals())
    from scorewell.verbs.models.from_file import cross_validate_file

    del arguments["context"], arguments["model"]
    models = list(dict.fromkeys([*model, *context.args]))  # As in `--model linear forest`.
    if metric and len(models) > 1:
        arguments |= deciding(metric)
    _finish(cross_validate_file(models=models, **arguments), output, as_json)


@app.command(cls=StrictCommand)
def tune(
    file: o.TrainingPath,
    model: o.Model,
    truth: o.Truth = None,
    feature: o.Inputs = None,
    weight: o.Weight = None,
    cluster: o.Cluster = None,
    time: o.FoldTime = None,
    task: o.FittedTask = None,
    positive: o.Positive = None,
    label: o.Labels = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    sheet: o.Sheet = None,
    date_order: o.DateOrder = None,
    metric: o.TunedMetric = None,
    threshold: o.Threshold = None,
    cost: o.Costs = None,
    folds: o.Folds = None,
    method: o.Method = "bayes",
    trials: o.Trials = None,
    seconds: o.Seconds = None,
    study: o.Study = None,
    estimate: o.Estimating = True,
    confidence: o.Confidence = 0.95,
    seed: o.Seed = 0,
    name: o.Name = None,
    predictions: o.Predictions = None,
    save_model: o.SavedModel = None,
    output: o.Outputs = None,
    as_json: o.Json = False,
) -> None:
    """Tune a model, and say what it will score on new data.

    \b
    Examples:
      scorewell tune data.csv --truth churned --model boosting --seconds 60
      scorewell tune data.csv --truth y --model forest --save-model m.joblib
    """
    arguments = fitting_arguments(locals())
    from scorewell.verbs.models.from_file import tune_file

    arguments["metric"] = arguments.pop("metrics", None)
    _finish(tune_file(**arguments), output, as_json)


@app.command(cls=StrictCommand)
def demo(out: o.DemoFolder = "scorewell-demo") -> None:
    """Evaluate real predictions that come with scorewell."""
    from scorewell.cli.demo import run

    run(out, deliver)
