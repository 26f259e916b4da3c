"""A result's facts as tables of text, which every output draws in its own way."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import singledispatch

from scorewell.errors import plural
from scorewell.results.base import Result
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import ClassResult, Confusion, Evaluation
from scorewell.wording import amount, number, p_value, percent

BRIEF_ROWS = 6
"""The longest that a table of classes may be in a summary."""
FULL_ROWS = 100


@dataclass(frozen=True)
class Table:
    """`align` has `<` or `>` for each column. `marked` is a row to stress."""

    title: str
    header: list[str]
    rows: list[list[str]]
    align: str
    caption: str = ""
    marked: int | None = None


@singledispatch
def facts(result: Result) -> str:
    """One line on what was judged."""
    raise NotImplementedError


@singledispatch
def tables(result: Result, brief: bool) -> Iterator[Table]:
    """The tables, cut down to about a screen if `brief`."""
    raise NotImplementedError


@facts.register
def _evaluation_facts(result: Evaluation) -> str:
    parts = [plural(result.rows, "row"), result.task]
    parts += [] if result.positive is None else [f"positive class {result.positive!r}"]
    parts += [] if result.threshold is None else [f"threshold {result.threshold:g}"]
    return ", ".join(parts) + "."


@tables.register
def _evaluation_tables(result: Evaluation, brief: bool) -> Iterator[Table]:
    yield _metrics(result, brief)
    if result.confusion and (not brief or len(result.confusion.labels) <= BRIEF_ROWS):
        yield confusion_table(result.confusion)
    if result.per_class and not (brief and result.task == "binary"):
        yield _classes(result.per_class, brief)
    for column in dict.fromkeys(found.column for found in result.slices):
        yield _slices(result, column, brief)
    if result.residuals:
        spread = asdict(result.residuals)
        names = ["min", "q05", "median", "q95", "max", "std"] if brief else list(spread)
        cells = ["actual - predicted", *(number(spread[name]) for name in names)]
        yield Table("Residuals", ["", *names], [cells], "<" + ">" * len(names))


def _metrics(result: Evaluation, brief: bool) -> Table:
    names = sorted(result.metrics, key=lambda name: name != result.headline)
    if brief and "metrics" not in result.options:
        names = [name for name in names if not name.endswith(("_micro", "_weighted"))]
    rows = []
    for name in names:
        estimate = result[name]
        value, interval = estimate.texts()
        rows.append(
            [name, value, estimate.undefined or interval or "none", number(estimate.baseline)]
        )
    return Table(
        "Metrics", ["metric", "value", interval_heading(result), "baseline"], rows, "<><>", marked=0
    )


def interval_heading(result: Result) -> str:
    return f"{percent(result.confidence)} interval"


def _slices(result: Evaluation, column: str, brief: bool) -> Table:
    slices, caption = [found for found in result.slices if found.column == column], ""
    most = 2 * BRIEF_ROWS if brief else FULL_ROWS
    if len(slices) > most:
        caption = f"The {most} largest of {len(slices):,} groups. The JSON has them all."
        slices = sorted(slices, key=lambda found: -found.rows)[:most]
    usual = ("precision", "recall", "f1_macro", "mae", "bias", *result.metrics)
    names = [*dict.fromkeys(n for n in (result.headline, *usual) if n in result.metrics)][:3]
    rows = [
        [
            "(missing)" if s.value is None else str(s.value),
            f"{s.rows:,}",
            *(" ".join(s[n].texts()) for n in names),
        ]
        for s in slices
    ]
    return Table(f"By {column}", [column, "rows", *names], rows, "<>" + "<" * len(names), caption)


def confusion_table(confusion: Confusion) -> Table:
    cells = [[amount(cell) for cell in row] for row in confusion.matrix]
    header = [str(label) for label in confusion.labels]
    corner = "actual \\ predicted"
    if confusion.tp is not None:
        names = (("TN", "FP (type I)"), ("FN (type II)", "TP"))
        cells = [[f"{names[i][j]} {cells[i][j]}" for j in (0, 1)] for i in (0, 1)]
    rows = [[label, *row] for label, row in zip(header, cells, strict=True)]
    return Table("Confusion matrix", [corner, *header], rows, "<" + ">" * len(header))


def _classes(classes: list[ClassResult], brief: bool) -> Table:
    caption = ""
    if brief and len(classes) > BRIEF_ROWS:
        caption = f"The {BRIEF_ROWS} weakest of {len(classes):,} classes."
        present = (result for result in classes if result.rows)
        classes = sorted(present, key=lambda result: result["f1"].value)[:BRIEF_ROWS]
    names = list(classes[0].metrics)[: 3 if brief else None]
    rows = [
        [str(result.label), f"{result.rows:,}", *(" ".join(result[n].texts()) for n in names)]
        for result in classes
    ]
    return Table("Classes", ["class", "rows", *names], rows, "<>" + "<" * len(names), caption)


@facts.register
def _comparison_facts(result: Comparison) -> str:
    return f"{len(result.models)} models on " + facts(next(iter(result.models.values())))


@tables.register
def _comparison_tables(result: Comparison, brief: bool) -> Iterator[Table]:
    leader, rows = next(iter(result.models)), []
    for name, model in result.models.items():
        standing = (
            "winner"
            if name == result.winner
            else "contender"
            if name in result.contenders
            else "beaten"
        )
        gap = None if name == leader else result.difference(name, leader)
        against = [" ".join(gap.texts()), p_value(gap.p_adjusted)] if gap else ["", ""]
        rows.append([name, " ".join(model[result.metric].texts()), *against, standing])
    header = ["model", result.metric, "minus the leader", "p", ""]
    caption = f"Brackets hold the {interval_heading(result)}."
    caption += " P-values have Holm's correction." * (len(rows) > 2)
    yield Table("Leaderboard", header, rows, "<<<><", caption, marked=0)
    second, rows = list(result.models)[1], []
    for metric in dict.fromkeys(gap.metric for gap in result.differences):
        if not (brief and metric.endswith(("_micro", "_weighted"))):
            gap = result.difference(leader, second, metric)
            values = [result.models[name][metric].texts()[0] for name in (leader, second)]
            rows.append([metric, *values, " ".join(gap.texts()), p_value(gap.p_adjusted)])
    yield Table(
        "The best two, by every metric",
        ["metric", leader, second, "difference", "p"],
        rows,
        "<>><>",
    )
