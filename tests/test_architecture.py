"""Each decision has one home: a task knows what it needs, and a metric knows its methods."""

import ast
from pathlib import Path

import pytest

import scorewell
from scorewell.metrics import catalogue, formulas, registry
from scorewell.tasks import TASKS
from scorewell.tasks.base import Task

PACKAGE = Path(scorewell.__file__).parent
KNOW_THE_TASKS = ("tasks", "schema")

TASK_TYPES = {
    base.__name__
    for task in TASKS.values()
    for base in task.__mro__
    if issubclass(base, Task) and base is not Task
}
METRIC_CONSTANTS = {
    name for name, value in vars(catalogue).items() if isinstance(value, scorewell.Metric)
}
FORMULAS = {
    name
    for name, value in vars(formulas).items()
    if getattr(value, "__module__", None) == formulas.__name__
}


def conditions_in(source):
    """Each comparison, `match` case and test of type, as its line and the things that it tests."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare) and is_equality(node):
            yield node.lineno, [node.left, *node.comparators]
        elif isinstance(node, ast.Match):
            for case in node.cases:
                parts = [part for part in ast.walk(case.pattern) if isinstance(part, ast.expr)]
                yield case.pattern.lineno, [node.subject, *parts]
        elif isinstance(node, ast.Call) and name_of(node.func) in ("isinstance", "issubclass"):
            yield node.lineno, node.args


def is_equality(comparison):
    kinds = ast.Eq | ast.NotEq | ast.Is | ast.IsNot | ast.In | ast.NotIn
    return any(isinstance(operator, kinds) for operator in comparison.ops)


def name_of(node):
    """`b` for both `b` and `a.b`."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else None


def alternatives(nodes):
    """The nodes, with collections and unions opened, and `X.name` taken for `X` as well."""
    for node in nodes:
        yield node
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            yield from alternatives(node.elts)
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            yield from alternatives([node.left, node.right])
        elif isinstance(node, ast.Attribute) and node.attr == "name":
            yield node.value


def names_and_texts(operands):
    nodes = list(alternatives(operands))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    return {name_of(node) for node in nodes}, texts


def branches_on_task(operands):
    names, texts = names_and_texts(operands)
    if "average" in names:  # scikit-learn's `average="binary"` is not a task.
        return False
    return bool(names & TASK_TYPES or texts & TASKS.keys())


def identifies_metric(operands):
    names, texts = names_and_texts(operands)
    qualified = {ast.unparse(node) for node in alternatives(operands)}
    if names & METRIC_CONSTANTS or qualified & {f"formulas.{name}" for name in FORMULAS}:
        return True
    if "formula" in names:
        return True
    has_literal = any(isinstance(text, str) for text in texts)
    if has_literal and {"metric", "name"} <= names:
        return True
    return bool(names & {"name", "metric", "headline"} and texts & registry.METRICS.keys())


def offences(rule, exempt=()):
    found = []
    for path in sorted(PACKAGE.rglob("*.py")):
        relative = path.relative_to(PACKAGE)
        if relative.parts[0] not in exempt:
            source = path.read_text(encoding="utf-8")
            found += [
                f"{relative}:{line}" for line, tested in conditions_in(source) if rule(tested)
            ]
    return found


def test_only_tasks_and_the_schema_branch_on_the_task():
    assert offences(branches_on_task, exempt=KNOW_THE_TASKS) == []


def test_no_module_asks_which_metric_it_has():
    assert offences(identifies_metric) == []


@pytest.mark.parametrize(
    ("rule", "source"),
    [
        (branches_on_task, "result.task == 'binary'"),
        (branches_on_task, "task.name not in ('multiclass', 'regression')"),
        (branches_on_task, "task.name == Regression.name"),
        (branches_on_task, "isinstance(task, Classification)"),
        (branches_on_task, "isinstance(task, tasks.Binary | None)"),
        (branches_on_task, "type(task) is Multiclass"),
        (branches_on_task, "match task:\n case Binary(): pass"),
        (identifies_metric, "metric is catalogue.ROC_AUC"),
        (identifies_metric, "metric in (RMSE, MAE)"),
        (identifies_metric, "metric.formula is max_error"),
        (identifies_metric, "function == formulas.mean_loss"),
        (identifies_metric, "metric.name == 'anything'"),
        (identifies_metric, "each.name != 'accuracy'"),
        (identifies_metric, "match metric.name:\n case 'f1': pass"),
    ],
)
def test_the_rules_notice_an_offence(rule, source):
    assert any(rule(tested) for _, tested in conditions_in(source))
