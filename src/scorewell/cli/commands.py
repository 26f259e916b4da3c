"""Each command passes its options to the verb of the same name. Nothing heavy loads before then."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import scorewell as sw
from scorewell.cli import options as o

if TYPE_CHECKING:
    from scorewell.results.base import Result

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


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
    """Is the model any good? Honest answers, in plain words."""


def deliver(result: "Result", outputs: Sequence[str] | None = None, as_json: bool = False) -> None:
    """Save and print a result."""
    from rich.console import Console

    from scorewell.report.terminal import show

    for path in outputs or ():
        result.save(path)
    if as_json:
        print(result.to_json())
        return
    cast(Any, sys.stdout).reconfigure(errors="backslashreplace")
    show(result, Console(width=None if sys.stdout.isatty() else 100))


@app.command()
def evaluate(
    files: o.Files,
    truth: o.Truth = None,
    pred: o.Pred = None,
    score: o.Scores = None,
    weight: o.Weight = None,
    task: o.TaskName = None,
    positive: o.Positive = None,
    label: o.Labels = None,
    missing: o.Missing = "error",
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    metric: o.Metrics = None,
    threshold: o.Threshold = None,
    n_features: o.FeatureCount = None,
    output: o.Outputs = None,
    as_json: o.Json = False,
) -> None:
    """Say how good the predictions in a file are."""
    result = sw.evaluate(
        truth,
        pred,
        y_score=score,
        data=files,
        sample_weight=weight,
        task=cast(Any, task),
        positive=positive,
        labels=label,
        missing=cast(Any, missing),
        encoding=encoding,
        sheet=sheet,
        metrics=metric,
        threshold=threshold,
        n_features=n_features,
    )
    deliver(result, output, as_json)


@app.command()
def demo(
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Also write the data and results here.")
    ] = None,
) -> None:
    """Evaluate real predictions that come with scorewell."""
    from scorewell.cli.demo import run

    run(out, deliver)
