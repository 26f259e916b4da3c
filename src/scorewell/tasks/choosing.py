"""Which task an input is, and which metrics to compute for it."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from scorewell.aliases import Array, Label, MetricLike
from scorewell.columns.classes import FEW_CLASSES, MOST_CLASSES, distinct_labels, usual_pair
from scorewell.columns.column import Column
from scorewell.columns.roles import Columns
from scorewell.columns.survey import ColumnFacts, Expect, Objection, Survey
from scorewell.errors import InputError, listing, option
from scorewell.metric_names import OTHER_NAMES, name_for, nearest_advice, usual_name
from scorewell.metrics.definition import Metric
from scorewell.metrics.registry import METRICS, named
from scorewell.metrics.risk_measures import AT_DEPTH
from scorewell.tasks import TASKS
from scorewell.tasks.base import Task
from scorewell.tasks.binary import Binary
from scorewell.tasks.classification import Classification
from scorewell.tasks.declared import Declared
from scorewell.tasks.graded import Graded
from scorewell.tasks.label_sets import ask_about_sets, holds_sets
from scorewell.tasks.labels import refuse_stray_words
from scorewell.tasks.multiclass import Multiclass
from scorewell.tasks.multilabel import Multilabel
from scorewell.tasks.multioutput import Multioutput, has_several_amounts
from scorewell.tasks.odd_truths import refuse_odd_truths
from scorewell.tasks.one_hot import is_one_hot, refuse_other_matrices
from scorewell.tasks.ordinal import Ordinal
from scorewell.tasks.quantile import Quantile, has_quantiles
from scorewell.tasks.regression import Regression
from scorewell.tasks.scale import Order
from scorewell.tasks.scores import are_one_distribution
from scorewell.tasks.vocabulary import Vocabulary

ONLY_RATINGS = frozenset({Ordinal.name})
MISSPELT = 0.85
"""How alike two names must be for one to be a slip for the other, and not another metric."""


def expected(declared: Declared) -> Expect:
    if declared.task is not None:
        return TASKS[declared.task].expects
    says_classes = declared.names_classes or declared.suitable == ONLY_RATINGS
    return Expect.CLASSES if says_classes else Expect.EITHER


def has_one_label(task: str) -> bool:
    """Whether each of its rows is of one class."""
    return issubclass(TASKS[task], Classification)


def one_hot_task(survey: Survey) -> type[Task] | None:
    """The task of one-hot true or predicted classes, unless a row could have several labels."""
    matrices = [facts for facts in survey.labelled.values() if facts.wide]
    if not matrices or not all(map(is_one_hot, matrices)) or matrices[0].wide is None:
        return None
    scores = survey.scores
    if scores and scores.width > 1 and not are_one_distribution(scores):
        return None
    return Binary if matrices[0].wide.row_shape == (2,) else Multiclass


def task_type(survey: Survey, declared: Declared) -> type[Task]:
    """The task that the caller names, or the one that the values leave no doubt about."""
    kind = _named_or_evident(survey, declared)
    too_wide = survey.scores is not None and survey.scores.width > MOST_CLASSES
    return Vocabulary if kind is Multiclass and too_wide else kind


def _named_or_evident(survey: Survey, declared: Declared) -> type[Task]:
    if survey.grades:
        return Graded
    if declared.task is not None:
        return TASKS[declared.task]
    truth, pred, scores = survey.truth, survey.pred, survey.scores
    if kind := one_hot_task(survey):
        return kind
    if scores and truth.wide and truth.fractional:
        refuse_other_matrices(survey)
    if holds_sets(survey):
        return Multilabel
    ask_about_sets(survey)
    if has_several_amounts(survey, declared):
        return Multioutput
    other_metrics = declared.suitable is not None and Quantile.name not in declared.suitable
    if has_quantiles(survey) and not (declared.names_classes or other_metrics):
        return Quantile
    if survey.from_files:
        refuse_stray_words(survey)
    if by_metrics := _settled_by_metrics(survey, declared):
        return by_metrics
    if declared.labels is None:
        refuse_odd_truths(truth, survey.from_files and not (scores and scores.width > 2))
    if scores and truth.fractional:
        raise InputError(
            f"{truth.name} holds fractions, so this is regression, but scores are for classes; "
            f"pass the predicted values as {option('y_pred')}"
        )
    if pred and not (scores or declared.names_classes) and _are_amounts(truth, pred):
        return Regression
    return _by_classes(survey, declared)


def _by_classes(survey: Survey, declared: Declared) -> type[Task]:
    true_classes, scores = len(distinct_labels(survey.truth.labels)), survey.scores
    count = max(true_classes, scores.width if scores else 0, len(declared.labels or ()))
    return Binary if count <= 2 else Multiclass


def _settled_by_metrics(survey: Survey, declared: Declared) -> type[Task] | None:
    """Of the tasks that the values allow, the only one that offers the named metrics.

    Ratings are classes and amounts at once, so they come last: `mae` alone means regression.
    """
    if declared.suitable is None:
        return None
    allowed = [] if survey.truth.fractional else [_by_classes(survey, declared)]
    all_numbers = all(facts.numeric for facts in survey.labelled.values())
    if all_numbers and not (survey.scores or declared.names_classes):
        allowed.append(Regression)
    offering = [task for task in allowed if task.name in declared.suitable]
    if offering:
        return offering[0] if len(offering) == 1 else None
    may_be_ratings = Multiclass in allowed or declared.suitable == ONLY_RATINGS
    return Ordinal if may_be_ratings and _calls_for_ratings(declared) else None


def _calls_for_ratings(declared: Declared) -> bool:
    """For an input of classes: whether its task or its metrics need them to be in order."""
    suitable = declared.suitable if declared.task is None else {declared.task}
    return suitable is not None and Ordinal.name in suitable and Multiclass.name not in suitable


def classes_in_order(classes: Sequence[Label], truth: Column, declared: Declared) -> list[Label]:
    """A fitted model's. It sorts words by the alphabet, which is no order for ratings."""
    if not _calls_for_ratings(declared):
        return list(classes)
    return Order(truth.order, truth.name).sorted(classes)


def check_so_far(survey: Survey, declared: Declared) -> None:
    """Refuse the start of a stream, if no further rows could make it fit its task."""
    if declared.task is not None:
        TASKS[declared.task].check_so_far(survey, declared)


def sure_labels(survey: Survey, declared: Declared) -> Array | None:
    """Whole numbers that `check_so_far` will accept in later batches; None if it accepts any."""
    if declared.task is None or expected(declared) is not Expect.CLASSES:
        return None
    if declared.labels is None and declared.task != Binary.name:
        lowest = min(0, _whole(survey.truth.labels).min(initial=0))
        return np.append(np.arange(lowest, MOST_CLASSES), _whole([declared.ignore]))
    return _whole([*(declared.labels or survey.truth.labels), declared.ignore])


def _whole(labels: Sequence[Label | None]) -> Array:
    return np.array([each for each in labels if isinstance(each, int) and abs(each) < 2**62], int)


def answers_by_top_score(batch: Columns, declared: Declared) -> bool:
    """Whether each row's predicted class is that of its highest score."""
    score = batch.score
    if score is None or score.ndim < 2 or batch.pred:
        return False
    if batch.truth.wide or batch.truth.holds_sets():
        return False
    if declared.task is not None:
        return declared.task == Multiclass.name
    is_ordered = batch.truth.order or Multiclass.name not in (declared.suitable or TASKS)
    return score.shape[1] > 2 and not is_ordered


def _are_amounts(truth: ColumnFacts, pred: ColumnFacts) -> bool:
    if truth.fractional:
        return True
    if not (truth.numeric and pred.numeric) or usual_pair(truth.labels):
        return False
    if pred.fractional:
        return True
    count = "very many"
    if truth.counts is not None and pred.counts is not None:
        classes = truth.counts.keys() | pred.counts.keys()
        known = sum(rows for label, rows in pred.counts.items() if label in truth.counts)
        numbered_classes = classes <= set(range(len(classes) + 1))
        if pred.counts and known <= sum(pred.counts.values()) / 2 and not numbered_classes:
            return True
        if len(classes) <= FEW_CLASSES:
            return False
        count = f"{len(classes):,}"
    raise InputError(
        f"{truth.name} and {pred.name} hold {count} different whole numbers, which could be "
        f"amounts or classes; pass {option('task', 'regression')} or {option('task', 'multiclass')}"
        f", or for ratings {option('task', 'ordinal')}"
    )


def task_to_fit(truth: Column, classifier: bool, declared: Declared) -> str:
    """The task of a classifier or a regressor that is fitted to a column."""
    if not classifier:
        if truth.wide:
            return Multioutput.name
        return Ordinal.name if declared.suitable == ONLY_RATINGS else Regression.name
    if truth.wide or truth.holds_sets():
        return Multilabel.name
    if truth.has_fractions():
        raise InputError(f"{truth.name} holds fractions, which are amounts; use a regressor")
    if len(truth.labels().classes) <= 2:
        return Binary.name
    return Ordinal.name if _calls_for_ratings(declared) else Multiclass.name


def check_training_truth(truth: Column, declared: Declared) -> None:
    """Refuse a few odd values in a file's column, before they decide what is fitted to it."""
    if declared.task is None and declared.labels is None and not truth.wide:
        try:
            refuse_odd_truths(ColumnFacts.of(truth, Expect.EITHER), from_files=True)
        except Objection as objection:
            objection.point_at(Columns({"y_true": [truth]}))


def needs_classifier(truth: Column, declared: Declared) -> bool:
    """Whether a column to be fitted holds classes, when there is no estimator yet to say."""
    task, suitable = declared.task, declared.suitable
    if task in TASKS:
        half_steps = task == Ordinal.name and truth.has_fractions()  # Classifiers refuse those.
        return TASKS[task].expects is not Expect.AMOUNTS and not half_steps
    labels = truth.labels()
    if labels.text or len(labels.classes) <= 2:
        return True
    if len(labels.classes) > FEW_CLASSES or truth.has_fractions():
        return False
    if suitable and not {Regression.name, Multiclass.name} <= suitable:
        return Regression.name not in suitable
    raise InputError(
        f"{truth.name} holds a few whole numbers, which could be amounts or classes; pass "
        f"{option('task', 'regression')} or {option('task', 'multiclass')}, or for ratings "
        f"{option('task', 'ordinal')}"
    )


def check_metrics(wanted: object, positive: Label | None = None) -> list[str | Metric]:
    """The metrics in an option, each once: by its usual name, unless it is the user's own."""
    items = wanted if isinstance(wanted, Sequence) and not isinstance(wanted, str) else [wanted]
    by_name: dict[str, str | Metric] = {}
    for given in items:
        item = given if isinstance(given, Metric) else name_for(given, positive=positive)
        if isinstance(item, str) and not named(item):
            raise InputError(f"there is no metric {given!r}; {_advice(item)}")
        if by_name.setdefault(name_of(item), item) != item:
            raise InputError(f"two metrics are called {name_of(item)!r}; give each its own name")
    if not by_name:
        raise InputError(f"{option('metrics')} is empty; name a metric, or leave it out")
    return list(by_name.values())


def _advice(unknown: str) -> str:
    if nearest := nearest_advice(unknown):
        return nearest
    if "@" in unknown or unknown in AT_DEPTH:
        return f"{listing(AT_DEPTH)} take a number of rows or a share, like 'lift@10%'"
    close = [name for name in METRICS if unknown in name]
    close = close or get_close_matches(unknown, [*METRICS, *OTHER_NAMES], cutoff=MISSPELT)
    if close:
        return f"did you mean {usual_name(close[0])!r}?"
    return f"choose from {listing(METRICS, 40)}, or define your own with scorewell.Metric"


def name_of(metric: str | Metric) -> str:
    return metric if isinstance(metric, str) else metric.name


def usual_metrics(task: Task) -> list[Metric]:
    """All that apply to the input."""
    by_name = task.named_metrics()
    usual = (by_name[metric.name] for metric in (*task.usual_metrics, *task.extra_metrics))
    return [metric for metric in usual if not task.lacks(metric)]


def metric_for(task: Task, wanted: MetricLike) -> Metric:
    """The metric that the caller asks for, if the input allows it."""
    (wanted,) = check_metrics([wanted], task.positive)
    offering = [name for name, kind in TASKS.items() if _offers(kind, wanted)]
    article = "an" if offering[:1] == [Ordinal.name] else "a"
    lack: str | None = f"{article} {' or '.join(offering)} task"
    if task.name in offering:
        metric = task.metric_named(wanted) if isinstance(wanted, str) else task.adopted(wanted)
        if not (lack := task.lacks(metric)):
            return metric
    name, macro = name_of(wanted), f"{name_of(wanted)}_macro"
    averaged = task.name not in offering and macro in task.named_metrics()
    cure = f"try {macro!r}" if averaged else "leave it out"
    raise InputError(f"{name!r} needs {lack}; supply that, or {cure}")


def suitable_tasks(named: Sequence[str | Metric], of_each_class: bool) -> frozenset[str] | None:
    """Those that offer all the metrics, and have classes if a requirement is `of_each_class`."""
    if not (named or of_each_class):
        return None
    tasks = [
        task for task in TASKS.values() if task.expects is not Expect.AMOUNTS or not of_each_class
    ]
    return frozenset(task.name for task in tasks if all(_offers(task, each) for each in named))


def _offers(kind: type[Task], wanted: str | Metric) -> bool:
    if isinstance(wanted, str):
        return kind.offers(wanted)
    return wanted.summary in kind.summaries and kind.name in (wanted.tasks or [kind.name])
